"""The commands that DVC calls. Each stage is a function that takes the settings and the stage's key.

A stage prints one line that sums it up, then any warnings, and indents all other lines.
"""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module
from queue import SimpleQueue

from modsift.core.cores import keep_to_quota
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.settings import PARAMS
from modsift.workspace.code import check_code, link_code
from modsift.workspace.layout import PLAN, STAGES
from modsift.workspace.plan import check_stage_settings, write_plan, write_stage_settings
from modsift.workspace.runner.events import CACHED_ONLY, READY, NotCachedError, reporting
from modsift.workspace.runner.process import kill_descendants
from modsift.workspace.upgrade import check_stages, current_params

_LONG_SECONDS = 30


def link() -> None:
    current_params()
    link_code()


def configure() -> None:
    with reporting("configure"):
        params = current_params()
        check_stages(params)
        write_stage_settings(params)
        if write_plan(params):
            raise ModsiftError(
                f"{PARAMS} has stages or files that {PLAN} lacked, and DVC had read that already. "
                "It is up to date now, so run the same command again. `modsift run` never needs that."
            )
        print(
            f"Datasets: {len(params.datasets)}. Models: {len(params.runs)}. Policies: {len(params.policies)}."
        )


def run_stage(name: str, key: str) -> None:
    with reporting(f"{name}@{key}"):
        if name not in STAGES:
            raise ModsiftError(f"There is no stage '{name}'. To update dvc.yaml, run: modsift upgrade")
        params = current_params()
        if os.environ.get(CACHED_ONLY):
            raise NotCachedError(f"The run cache has no result of {name}@{key}.")
        check_code()
        keep_to_quota()
        if os.environ.get("DVC_STAGE"):
            check_stage_settings(params, name, key)
        with needs_extra("train", f"The {name} stage"):
            module = import_module(f"modsift.workspace.stages.{STAGES[name]}")
            getattr(module, name)(params, key)


def _read_requests(requests: SimpleQueue[str], is_busy: threading.Event, descriptor: int) -> None:
    with os.fdopen(descriptor, encoding="utf-8") as lines:
        for line in lines:
            is_busy.set()
            requests.put(line)
    if is_busy.is_set():  # the caller was killed, and the next run must not find this stage still writing
        kill_descendants(os.getpid())
        os._exit(1)
    requests.put("")


def run_stages() -> None:
    """Run the commands that come on standard input, for as long as this process is as good as a new one."""
    requests, is_busy, descriptor = SimpleQueue[str](), threading.Event(), os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_read_requests, args=[requests, is_busy, descriptor], daemon=True).start()
    commands: dict[str, Callable[..., None]] = {"link": link, "configure": configure, "stage": run_stage}
    while request := requests.get():
        arguments, variables = json.loads(request)
        command, *rest = sys.argv[1:] = arguments  # DDP starts copies of the program with these
        os.environ.update(variables)
        start = time.process_time()
        commands[command](*rest)
        is_busy.clear()
        # A fetch may have run the user's code, and DDP stays set up. After a long stage, a new start costs
        # little, and gives back the memory.
        is_long = time.process_time() - start > _LONG_SECONDS
        if rest[:1] == ["fetch"] or "WORLD_SIZE" in os.environ or is_long:
            return
        print(f"\n{READY}", flush=True)
