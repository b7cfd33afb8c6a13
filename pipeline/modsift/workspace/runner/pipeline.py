"""`modsift run`: the whole pipeline, with one line for each stage."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from modsift.core.errors import ModsiftError
from modsift.workspace.code import link_code
from modsift.workspace.layout import STARTED
from modsift.workspace.params import Params
from modsift.workspace.plan import write_plan, write_stage_settings
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.events import Event, Listener
from modsift.workspace.upgrade import check_stages, current_params

if TYPE_CHECKING:
    from modsift.workspace.runner.repro import Repro

_PATIENCE_SECONDS = 10


def is_started() -> bool:
    """Return whether `modsift start` is running in this workspace, and so retrains by itself."""
    if not STARTED.exists():
        return False
    try:
        with FileLock(STARTED, blocking=False):
            return False
    except Timeout:
        return True


def prepare() -> Params:
    """Write what DVC reads of params.yaml, so that a stage that was added by hand is seen at once."""
    params = current_params()
    check_stages(params)
    link_code()
    write_plan(params)
    write_stage_settings(params)
    Dvc().repair()
    return params


def _run_stage(repro: "Repro", name: str) -> str | None:
    """Return the stage's lines for the terminal, if it was stale."""
    events = list[Event]()
    listener = Listener(watch=events.append)
    try:
        if not repro.stage(name, listener):
            return None
    except ModsiftError as error:
        if str(error).startswith(f"{name} failed. "):
            raise
        raise type(error)(f"{name} failed. {error}") from None
    if not (events and events[-1].kind == "done"):  # DVC restored it, or it is a stage of the user's
        return f"{name:<30} {'done' if listener.has_run else 'cached':>8}"
    said = [each.text for each in events if each.kind == "log" and not each.text.startswith(" ")]
    summary, *warnings = said or [""]
    return "\n    ".join([f"{name:<30} {events[-1].text:>6} s  {summary}", *warnings])


def _side_by_side(repro: "Repro", pool: Executor, parallel: int) -> Iterator[tuple[str, str | None]]:
    """Yield each stage as it ends. After a failure, those that are under way may finish, as in make."""
    sorter, order = TopologicalSorter(repro.graph), {name: k for k, name in enumerate(repro.graph)}
    sorter.prepare()
    ready, running, failure = list[str](), dict[Future[str | None], str](), None
    while running or (sorter.is_active() and not failure):
        ready = sorted([*ready, *sorter.get_ready()], key=order.__getitem__)
        while ready and len(running) < parallel and not failure:
            name = ready.pop(0)
            running[pool.submit(_run_stage, repro, name)] = name
        ended, _ = wait(running, _PATIENCE_SECONDS if failure else None, FIRST_COMPLETED)
        if not ended:
            names = ", ".join(running.values())
            print(f"A stage has failed. Waiting for {names}, unless you press Ctrl-C.", file=sys.stderr)
            ended, _ = wait(running)
        for future in ended:
            name = running.pop(future)
            if error := future.exception():
                failure = failure or error
            else:
                sorter.done(name)
                yield name, future.result()
    if failure:
        raise failure


def run_pipeline(targets: Sequence[str] = (), quiet: bool = False) -> list[str]:
    """Run what is stale, and return the names of the stages that ran or came from DVC's run cache."""
    parallel, ran = prepare().retrain.parallel, list[str]()
    from modsift.workspace.runner.repro import reproducing  # `prepare` has named the extra, if DVC is missing

    with reproducing(targets, shows_progress=True) as repro, ThreadPoolExecutor(parallel) as pool:
        try:
            for name, lines in _side_by_side(repro, pool, parallel):
                if lines and name != "link":
                    ran.append(name)
                    if not quiet:
                        print(lines, flush=True)
        finally:
            repro.stop()
    return ran
