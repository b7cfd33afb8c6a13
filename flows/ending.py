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
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.exceptions import ObjectNotFound, TerminationSignal
from prefect.runtime import flow_run
from prefect.states import Cancelled, Cancelling, Completed, Crashed

from flows.alerting import report_failure
from modsift.core.files import read_json, write_json
from modsift.workspace.layout import SCRATCH

LAST_RUN = SCRATCH / "last-run.json"
_UNFINISHED = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}
_STARTED = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}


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


def end_run(run: UUID, state: State[Any]) -> bool:
    """End a run with its tasks and the stages that it sent to workers. Return whether it was unfinished."""
    jobs = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [run]}, "state": _UNFINISHED})
    tasks = TaskRunFilter.model_validate({"flow_run_id": {"any_": [run]}, "state": _UNFINISHED})
    # The run may be in another server's history.
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        for job in client.read_flow_runs(flow_run_filter=jobs):
            cancel(client, job.id)
        last = client.read_flow_run(run).state
        assert last
        # Prefect ends no task of a run that crashes, and an outage loses the news that a task has ended.
        for task in client.read_task_runs(task_run_filter=tasks):
            if task.state_name != "NotReady":  # a step above it failed
                client.set_task_run_state(task.id, Completed() if last.is_completed() else state, force=True)
        if not last.is_final():
            client.set_flow_run_state(run, state, force=True)
            return True
    return False


def _end_dead(run: UUID, stopped: bool) -> None:
    if stopped:
        end_run(run, Cancelled(message="It was stopped."))
    elif end_run(run, Crashed(message="It was killed, or lost the Prefect server.")):
        report_failure("The previous retraining never ended: it was killed, or lost the Prefect server.")


def _recorded() -> dict[str, bool]:
    """Return the runs that Prefect may show as unfinished, and whether each was stopped on purpose."""
    try:
        record = read_json(LAST_RUN)
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        return {}
    return record.get("earlier", {}) | {record["id"]: record["stopped"]}


def end_dead_runs(deployment: UUID) -> None:
    """End a deployment's runs and free its slot. The caller alone starts them, and has none going."""
    started = FlowRunFilter.model_validate({"deployment_id": {"any_": [deployment]}, "state": _STARTED})
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=started):
            _end_dead(run.id, _recorded().get(str(run.id), False))
        limit = client.read_deployment(deployment).global_concurrency_limit
        # A server that fails between deleting a lease and saving that would keep the slot for ever.
        if limit and limit.active_slots:
            client.update_global_concurrency_limit(limit.name, GlobalConcurrencyLimitUpdate(active_slots=0))


@contextmanager
def sole_run() -> Iterator[None]:
    """End what the workspace's earlier runs left, and this run on a signal. The caller holds the lock."""
    this, earlier = UUID(flow_run.id), _recorded()
    earlier.pop(str(this), None)  # Prefect's retry keeps the id
    # It is recorded first, since it too may lose the server while it ends the others.
    write_json(LAST_RUN, {"id": str(this), "stopped": False, "earlier": earlier})
    for run, stopped in earlier.items():
        _end_dead(UUID(run), stopped)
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
            end_run(this, state)
        os._exit(1)  # Prefect would wait for every stage that is running
