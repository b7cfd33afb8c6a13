"""`modsift run`: the whole pipeline, with one line for each stage."""

from collections import defaultdict
from collections.abc import Sequence

from filelock import FileLock, Timeout

from modsift.workspace.code import link_code
from modsift.workspace.layout import STARTED
from modsift.workspace.params import Params
from modsift.workspace.plan import write_plan, write_stage_settings
from modsift.workspace.runner.dvc import Dvc, read_lock
from modsift.workspace.runner.events import Event
from modsift.workspace.upgrade import check_stages, current_params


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


def run_pipeline(targets: Sequence[str] = (), quiet: bool = False) -> list[str]:
    """Run what is stale, and return the names of the stages that ran or came from DVC's run cache."""
    ran, said = list[str](), defaultdict[str, list[str]](list)

    def watch(event: Event) -> None:
        if event.kind == "log":
            said[event.stage].append(event.text)
            return
        ran.append(event.stage)
        summary, *warnings = [line for line in said[event.stage] if not line.startswith(" ")] or [""]
        if not quiet:
            print(f"{event.stage:<30} {event.text:>6} s  {summary}", *warnings, sep="\n    ", flush=True)

    prepare()
    before = read_lock()["stages"]
    Dvc(watch=watch)("repro", *targets)
    for name, stage in read_lock()["stages"].items():
        if name not in (*ran, "link") and stage != before.get(name):
            # DVC restored it, or it is a stage of the user's, which sends no events.
            ran.append(name)
            if not quiet:
                print(f"{name:<30} {'cached' if str(stage['cmd']).startswith('modsift ') else 'done':>8}")
    return ran
