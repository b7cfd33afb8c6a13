"""Ending runs that cannot end by themselves. Prefect shows a killed run as running for ever."""

import logging
import os
import sys
from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Timer
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import State, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.exceptions import ObjectNotFound, TerminationSignal
from prefect.runtime import flow_run
from prefect.states import Cancelled, Cancelling, Crashed

from flows.alerting import report_failure
from modsift.core.files import read_json, write_json
from modsift.workspace.layout import SCRATCH

LAST_RUN = SCRATCH / "last-run.json"
_UNFINISHED = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}


def exit_within(seconds: float, status: int) -> None:
    """Stop quietly and in time. The watchdog kills what this leaves.

    A service manager signals the server too, and Prefect's client would log tracebacks for minutes.
    """
    logging.disable()
    timer = Timer(seconds, os._exit, [status])
    timer.daemon = True
    timer.start()


def cancel(client: SyncPrefectClient, run: UUID) -> None:
    """Prefect stops a process only on Cancelling, and cancels at once a run that has none."""
    client.set_flow_run_state(run, Cancelling(message="The caller gave up."))


def _end(run: UUID, state: State[Any]) -> bool:
    """End a run with its tasks and the stages that it sent to workers. Return whether it was unfinished."""
    jobs = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [run]}, "state": _UNFINISHED})
    tasks = TaskRunFilter.model_validate({"flow_run_id": {"any_": [run]}, "state": _UNFINISHED})
    # The run may be in another server's history.
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        for job in client.read_flow_runs(flow_run_filter=jobs):
            cancel(client, job.id)
        if (last := client.read_flow_run(run).state) and not last.is_final():
            client.set_flow_run_state(run, state, force=True)
            for task in client.read_task_runs(task_run_filter=tasks):
                client.set_task_run_state(task.id, state, force=True)
            return True
    return False


def _end_last_run(this: UUID) -> None:
    try:
        record = read_json(LAST_RUN)
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        return
    if (last := UUID(record["id"])) == this:  # Prefect's retry keeps the id
        return
    if record["stopped"]:
        _end(last, Cancelled(message="It was stopped."))
    elif _end(last, Crashed(message="It was killed, or lost the Prefect server.")):
        report_failure("The previous retraining never ended: it was killed, or lost the Prefect server.")


@contextmanager
def sole_run() -> Iterator[None]:
    """End what the workspace's last run left, and this run on a signal. The caller holds the lock."""
    _end_last_run(this := UUID(flow_run.id))
    write_json(LAST_RUN, {"id": str(this), "stopped": False})
    try:
        yield
    except (TerminationSignal, KeyboardInterrupt, CancelledError) as cause:
        if isinstance(cause, CancelledError):  # how Prefect stops a run whose lease it cannot renew
            state: State[Any] = Crashed(message="The retraining lost the Prefect server.")
            report_failure(str(state.message))
        else:
            state = Cancelled(message="The retraining was stopped.")
        exit_within(5, 1)
        print(state.message, file=sys.stderr, flush=True)
        with suppress(HTTPError, OSError):
            write_json(LAST_RUN, {"id": str(this), "stopped": True})
            _end(this, state)
        os._exit(1)  # Prefect would wait for every stage that is running
