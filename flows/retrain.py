"""Run DVC's graph with one task for each stage, then gate, report and rescore each dataset."""

from contextlib import ExitStack
from threading import Semaphore
from typing import Any

from filelock import FileLock, Timeout
from prefect import State, Task, flow
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.runtime import deployment
from prefect.states import Completed, Failed

from flows.alerting import report_failure
from flows.dispatch import run_on_worker
from flows.ending import sole_run
from flows.publish import publish, publish_trial
from flows.rescore import rescore
from flows.tasks import log, step, without_data
from modsift.registry.index import Decision
from modsift.registry.models import ModelRegistry
from modsift.workspace.alerts import Alerts
from modsift.workspace.history import with_history
from modsift.workspace.layout import SCRATCH
from modsift.workspace.params import Params, load_params
from modsift.workspace.promotion import submit
from modsift.workspace.runner import jobs
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.events import Listener
from modsift.workspace.runner.owed import OWED
from modsift.workspace.runner.pipeline import prepare
from modsift.workspace.runner.purge import purge
from modsift.workspace.runner.repro import Repro, reproducing
from modsift.workspace.runner.summary import decision_page, git_commit
from modsift.workspace.runner.watchdog import start_watchdog


class Stages:
    def __init__(self, params: Params, repro: Repro) -> None:
        self.params, self.repro, self.graph = params, repro, repro.graph
        self.slots = Semaphore(params.retrain.parallel)

    def run(self, stage: str) -> None:
        dvc, settings = Dvc(log()), self.params.retrain
        is_remote = settings.gpu_deployment and jobs.uses_lightning(self.params, stage)
        with self.slots:
            if not is_remote:
                if not self.repro.stage(stage, Listener(dvc.log)):
                    dvc.log("Up to date.")
                return
            if not (self.repro.is_stale(stage) and dvc.would_run(stage)):
                dvc.log("Up to date.")
                return
            self.repro.record()
            job = jobs.send(dvc, stage, self.graph[stage])
        run_on_worker(job, settings)
        with self.slots:
            jobs.collect(dvc, stage)

    def gate(self, dataset: str, commit: str | None) -> tuple[Decision, str]:
        """Return the decision, and its page."""
        with self.slots:
            decision = submit(self.params, dataset, commit)
        log()(decision.describe(dataset))
        return decision, decision_page(dataset, decision, ModelRegistry(dataset).index().versions)

    def above(self, stage: str) -> set[str]:
        return {stage}.union(*map(self.above, self.graph[stage]))


def _retrain(params: Params, alerts: Alerts, closing: ExitStack) -> dict[str, str]:
    """Return the message of each step that failed."""
    settings = params.retrain
    states = {"erasure": step("erasure", purge, settings)(return_state=True)} if OWED.exists() else {}
    stages, commit = Stages(params, closing.enter_context(reproducing())), git_commit()
    futures: dict[str, PrefectFuture[Any]] = {}

    def announce(dataset: str, gated: tuple[Decision, str]) -> None:
        alerts.decided(dataset, gated[0])

    for stage, parents in stages.graph.items():
        above = [futures[each] for each in parents]
        futures[stage] = step(stage, stages.run, settings).submit(stage, wait_for=above)
    # A policy is registered and published as a dataset is.
    last = {name: f"report@{name}" for name in params.datasets} | {
        name: f"adapt@{name}" for name in params.policies
    }
    for dataset, stage in last.items():
        name = f"gate@{dataset}"
        futures[name] = step(name, stages.gate, settings).submit(dataset, commit, wait_for=[futures[stage]])
        futures[f"alert@{dataset}"] = step(f"alert@{dataset}", announce, settings).submit(
            dataset, futures[name]
        )
    for start in params.starts:
        name, trial = f"publish_trial@{start}", futures[f"meta_evaluate@{start}"]
        futures[name] = step(name, publish_trial, settings).submit(start, wait_for=[trial])
    for future in futures.values():
        future.wait()
    stages.repro.record()

    states |= {name: future.state for name, future in futures.items()}
    states["push"] = step("push", lambda: Dvc(log()).push(), settings)(return_state=True)
    errors = {
        name: str(state.result(raise_on_failure=False))
        for name, state in states.items()
        if state.is_final() and not state.is_completed()
    }
    for dataset, stage in last.items():
        own = {name: states[name] for name in (*stages.above(stage), f"gate@{dataset}")}
        report_task = Task(publish, name="publish", task_run_name=f"publish@{dataset}", cache_policy=NO_CACHE)
        outcome = report_task(
            dataset,
            commit,
            validated=dataset in params.datasets and own[f"validate@{dataset}"].is_final(),
            evaluated=dataset in params.datasets and own[stage].is_completed(),
            decision=futures[f"gate@{dataset}"].result()[1]
            if own[f"gate@{dataset}"].is_completed()
            else None,
            errors={name: message for name, message in errors.items() if name in own},
            return_state=True,
        )
        if not outcome.is_completed():
            errors[f"publish@{dataset}"] = str(outcome.message)
    return errors


def _crashed(flow: Any, flow_run: Any, state: State[Any]) -> None:
    report_failure(f"The retraining crashed. {state.message}")


@flow(name="retrain", persist_result=False, on_crashed=[_crashed])
def retrain() -> State[Any]:
    if deployment.id:  # `modsift retrain` has started its own
        start_watchdog()
    try:
        load_params()
        SCRATCH.mkdir(exist_ok=True)
        with FileLock(SCRATCH / "retrain.lock", blocking=False), sole_run():
            params = prepare()
            with ExitStack() as closing:
                errors = _retrain(params, Alerts(), closing)
            lines = [f"{name}: {message}" for name, message in errors.items()]
            # Whatever this run decided: a promotion may have been by hand, or its rescoring cut short.
            if with_history(params):
                state = rescore(in_retraining=True, return_state=True)
                lines += [] if state.is_completed() else [str(state.message)]
        failure = "\n".join(lines)
    except Timeout:
        failure = "Another retraining is running in this workspace."
    except Exception as error:
        failure = str(without_data("retrain", error))
    if not failure:
        return Completed()
    report_failure(failure)
    return Failed(message=failure)
