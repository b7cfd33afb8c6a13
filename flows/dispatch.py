"""Sending a stage to the GPU pool, and waiting for as long as someone there is alive."""

import time
from contextlib import suppress
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from flows.ending import cancel
from flows.tasks import log
from flows.worker import PULSE
from modsift.core.errors import ModsiftError, NetworkError
from modsift.workspace.params import RetrainSettings
from modsift.workspace.runner.jobs import Job

POLL_SECONDS, STOP_SECONDS = 1, 15


def _signs_of_life(client: SyncPrefectClient, run: FlowRun) -> Any:
    """Return something that keeps changing while the run can still finish."""
    if run.state and run.state.is_scheduled() and run.work_pool_name:
        # It may be queued behind another run, so the pool's workers count.
        if client.read_work_pool(run.work_pool_name).is_paused:
            return None
        workers = client.read_workers_for_work_pool(run.work_pool_name)
        return max((each.last_heartbeat_time for each in workers if each.last_heartbeat_time), default=None)
    return run.state_name, run.labels.get(PULSE)


def _wait(client: SyncPrefectClient, run: FlowRun, patience: float) -> FlowRun:
    seen, since = None, time.monotonic()
    while not (run.state and run.state.is_final()):
        if time.monotonic() - since > patience:
            queued = run.state and run.state.is_scheduled()
            cause = "No live worker took the stage" if queued else "The worker stopped responding"
            raise ModsiftError(
                f"{cause} (waited {patience:g} s: retrain.worker_wait_seconds). "
                "In the GPU host's workspace, run: "
                f"prefect worker start --pool {run.work_pool_name} --type process --install-policy never"
            )
        time.sleep(POLL_SECONDS)
        run = client.read_flow_run(run.id)
        signs = _signs_of_life(client, run)
        if signs != seen:
            seen, since = signs, time.monotonic()
    return run


def _give_up(client: SyncPrefectClient, run: UUID) -> None:
    cancel(client, run)
    for _ in range(STOP_SECONDS // POLL_SECONDS):
        state = client.read_flow_run(run).state
        if state and state.is_final():
            return
        time.sleep(POLL_SECONDS)
    # A dead worker's run would keep its place in the deployment's concurrency limit.
    client.set_flow_run_state(run, Crashed(message="The worker did not confirm that it stopped."), force=True)


def _dispatch(job: Job, settings: RetrainSettings) -> Any:
    assert settings.gpu_deployment
    parameters = {"job": job.model_dump(), "settings": settings.model_dump()}
    try:
        run: Any = run_deployment(
            settings.gpu_deployment, parameters=parameters, flow_run_name=job.stage, timeout=0
        )
    except ObjectNotFound as error:
        raise ModsiftError(
            f"The Prefect server has no deployment {settings.gpu_deployment}. Set PREFECT_API_URL and run "
            "`prefect deploy --all`, or set retrain.gpu_deployment to null to train here."
        ) from error
    log()(f"Sent to the pool {run.work_pool_name}; the log is in the flow run {run.id}.")
    with get_client(sync_client=True) as client:
        try:
            return _wait(client, run, settings.worker_wait_seconds)
        except BaseException:
            # Otherwise a worker would train on inputs that nobody waits for. In an outage it still may,
            # and the retry then finds its result in the run cache.
            with suppress(HTTPError, ObjectNotFound):
                _give_up(client, run.id)
            raise


def run_on_worker(job: Job, settings: RetrainSettings) -> str:
    """Return the message with which the worker ended: for a trial, the hash of its result."""
    try:
        state = _dispatch(job, settings).state
    except HTTPError as error:
        raise NetworkError(f"Cannot reach the Prefect server ({type(error).__name__}).") from error
    if not state.is_completed():
        raise ModsiftError(f"On the worker: {state.message or state.name}")
    return state.message or ""
