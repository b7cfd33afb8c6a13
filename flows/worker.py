"""The flow that a GPU worker runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event, Thread
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import State, flow, get_client
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from flows.tasks import log, step
from modsift.workspace.params import RetrainSettings
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.jobs import Job, execute
from modsift.workspace.runner.watchdog import start_watchdog

PULSE = "modsift.pulse"


@contextmanager
def _pulse(run: UUID, seconds: float) -> Iterator[None]:
    """Keep changing a label of the run. Prefect itself shows a killed run as running."""
    stop = Event()

    def beat() -> None:
        with get_client(sync_client=True) as client:
            for number in count():
                with suppress(HTTPError):
                    client.update_flow_run_labels(run, {PULSE: number})
                if stop.wait(seconds):
                    return

    Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _execute_trial(checkout: Dvc, job: Job) -> str:
    from modsift.workspace.tuning import execute_trial  # every retraining would wait for its imports

    return execute_trial(checkout, job)


@flow(name="train-stage", persist_result=False)
def train_stage(job: Job, settings: RetrainSettings) -> State[Any]:
    start_watchdog()
    work = _execute_trial if job.trial else execute
    with _pulse(UUID(flow_run.id), settings.worker_wait_seconds / 10):
        state = step(job.stage, lambda: work(Dvc(log()), job), settings)(return_state=True)
    if not state.is_completed():
        return Failed(message=str(state.result(raise_on_failure=False)))
    return Completed(message=str(state.result()) if job.trial else None)
