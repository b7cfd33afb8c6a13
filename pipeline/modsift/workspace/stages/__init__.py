"""The commands that DVC calls. Each stage is a function that takes the settings and the stage's key.

A stage prints one line that sums it up, then any warnings, and indents all other lines.
"""

import os
from importlib import import_module

from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.settings import PARAMS
from modsift.workspace.code import check_code
from modsift.workspace.layout import PLAN, STAGES
from modsift.workspace.plan import check_stage_settings, write_plan, write_stage_settings
from modsift.workspace.runner.events import CACHED_ONLY, NotCachedError, reporting
from modsift.workspace.upgrade import check_stages, current_params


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
        if os.environ.get("DVC_STAGE"):
            check_stage_settings(params, name, key)
        with needs_extra("train", f"The {name} stage"):
            module = import_module(f"modsift.workspace.stages.{STAGES[name]}")
            getattr(module, name)(params, key)
