"""Score each dataset's history with its live version, and publish what changed. `modsift rescore` runs it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from filelock import FileLock, Timeout
from prefect import State, flow
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Crashed, Failed

from flows.alerting import report_failure
from flows.ending import end_run
from flows.publish import publish_history
from flows.tasks import log, step, without_data
from modsift.batch.history import report
from modsift.workspace.history import history_of, rescore_privately, with_history
from modsift.workspace.layout import SCRATCH
from modsift.workspace.params import Params, load_params
from modsift.workspace.runner.watchdog import start_watchdog

RUNS = SCRATCH / "rescorings"


@contextmanager
def _recorded(in_retraining: bool) -> Iterator[None]:
    """End the runs that were killed, which Prefect would show as unfinished for ever.

    A run has a file for as long as it lasts, and its lock for as long as it lives.
    """
    RUNS.mkdir(parents=True, exist_ok=True)
    for path in [*RUNS.glob("*.alone"), *RUNS.glob("*.inner")]:
        with suppress(Timeout), FileLock(path, blocking=False):
            if end_run(UUID(path.stem), Crashed(message="It was killed.")) and path.suffix == ".alone":
                report_failure("The previous rescoring never ended: it was killed.")
            path.unlink(missing_ok=True)
    own = RUNS / f"{flow_run.id}.{'inner' if in_retraining else 'alone'}"
    with FileLock(own):
        try:
            yield
        finally:
            own.unlink(missing_ok=True)


def _rescore(params: Params, dataset: str, again: bool) -> str | None:
    """Return the page of the last rescoring, so that one that was killed before it published is shown."""
    history = history_of(params, dataset)
    if again or history.is_due():
        log()("Scoring the history.")
        rescore_privately(dataset, again)
    elif history.summary():
        log()("Up to date.")
    summary = history.summary()
    if not summary:
        log()("No version is live yet.")
        return None
    log()("\n".join(report.describe(summary, history.scores)))
    return report.page(summary, history.scores)


def _rescore_each(params: Params, datasets: list[str], again: bool) -> list[str]:
    """Return the message of each step that failed."""
    errors = []
    for dataset in datasets:
        name = f"rescore@{dataset}"
        state = step(name, _rescore, params.retrain)(params, dataset, again, return_state=True)
        page = state.result(raise_on_failure=False)
        if not state.is_completed():
            errors.append(f"{name}: {page}")
            page = report.failure_page(dataset, str(page))
        if page:
            name = f"publish_history@{dataset}"
            state = step(name, publish_history, params.retrain)(dataset, page, return_state=True)
            if not state.is_completed():
                errors.append(f"{name}: {state.result(raise_on_failure=False)}")
    return errors


def _crashed(flow: Any, flow_run: Any, state: State[Any]) -> None:
    if not flow_run.parameters.get("in_retraining"):
        report_failure(f"The rescoring crashed. {state.message}")


@flow(name="rescore", persist_result=False, on_crashed=[_crashed])
def rescore(dataset: str | None = None, again: bool = False, in_retraining: bool = False) -> State[Any]:
    """Bring the scores of a dataset's history to its live version.

    Args:
        dataset: By default, each that has a history.
        again: Score it even if the live version has.
        in_retraining: The retraining that calls this has the watchdog, and sends the alert.
    """
    if deployment.id and not in_retraining:  # `modsift rescore` has started its own
        start_watchdog()
    try:
        params = load_params()
        with _recorded(in_retraining):
            failure = "\n".join(_rescore_each(params, [dataset] if dataset else with_history(params), again))
    except Exception as error:
        failure = str(without_data("rescore", error))
    if failure and not in_retraining:
        report_failure(failure)
    return Failed(message=failure) if failure else Completed()


def main(dataset: str, again: str) -> None:
    try:
        state = rescore(dataset, again == "True", return_state=True)
    except RuntimeError as error:  # how Prefect reports a server that it cannot reach or start
        message = f"{error}. Check PREFECT_API_URL, or rescore with --no-prefect."
        report_failure(message)
        sys.exit(f"error: {message}")
    sys.exit(None if state.is_completed() else f"error: rescoring failed.\n{state.message}")


if __name__ == "__main__":
    main(*sys.argv[1:])
