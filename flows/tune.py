"""Search a model's settings, with the trials of a Lightning family on the GPU workers."""

import json
import os
import sys
from contextlib import nullcontext
from typing import Any

from prefect import State, flow
from prefect.runtime import deployment
from prefect.states import Completed, Failed

from flows.dispatch import run_on_worker
from flows.tasks import log, step, without_data
from modsift.api.searching import Outcome, Train
from modsift.api.trials import Request, Trial, in_time
from modsift.core.errors import PRIVATE
from modsift.workspace.runner import jobs
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.events import Listener
from modsift.workspace.runner.repro import reproducing
from modsift.workspace.runner.watchdog import start_watchdog
from modsift.workspace.tuning import Tuning, training_here


def _on_workers(tuning: Tuning, parents: list[str]) -> Train:
    settings = tuning.params.retrain
    job = step("push", lambda: jobs.send(Dvc(log()), tuning.stage, parents), settings)()

    def train(request: Request) -> Trial:
        sent = job.model_copy(update={"trial": request.model_dump()})
        # The worker keeps the time too, but not while the trial waits for it.
        return in_time(request, lambda: Trial.model_validate_json(jobs.get(run_on_worker(sent, settings))))

    return step(f"trial@{tuning.key}", train, settings)


def _tune(tuning: Tuning) -> Outcome:
    params, parents = tuning.params, tuning.needs()
    with reproducing(parents) as repro:
        for stage in repro.graph:
            step(stage, lambda name: repro.stage(name, Listener(log())), params.retrain)(stage)
    is_remote = params.retrain.gpu_deployment and jobs.uses_lightning(params, tuning.stage)
    place = nullcontext(_on_workers(tuning, parents)) if is_remote else training_here(params, tuning.run)
    with place as train:
        return tuning.search(train, log())


@flow(name="tune", persist_result=False)
def tune(
    dataset: str, model: str, trials: int = 20, minutes: float = 60, grid: dict[str, Any] | None = None
) -> State[Any]:
    if deployment.id:  # `modsift tune` has started its own
        start_watchdog()
    os.environ[PRIVATE] = "1"  # the error of a trial that fails goes to the log
    try:
        outcome = _tune(Tuning.of(dataset, model, trials, minutes, grid))
    except Exception as error:
        return Failed(message=str(without_data("tune", error)))
    return Completed(message=outcome.verdict)


if __name__ == "__main__":
    try:
        state = tune(*json.loads(sys.argv[1]), return_state=True)
    except RuntimeError as error:  # how Prefect reports a server that it cannot reach or start
        sys.exit(f"error: {error}. Check PREFECT_API_URL.")
    sys.exit(None if state.is_completed() else f"error: {state.message}")
