"""Commands that start the workspace's flows. Only flows/ imports Prefect."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.params import load_params
from modsift.runner.process import environment


def _become(module: str, *arguments: str) -> None:
    if not load_params().datasets:
        raise ModsiftError("There are no datasets yet. See: modsift dataset add --help")
    with needs_extra("flows", "Retraining"):
        if not find_spec("prefect"):
            raise ModuleNotFoundError(name="prefect")
    if not Path("flows", f"{module}.py").is_file():
        raise ModsiftError(f"flows/{module}.py is missing. Run: modsift init .")
    os.execve(sys.executable, [sys.executable, "-m", f"flows.{module}", *arguments], environment())


def retrain() -> None:
    """Rerun what is stale, and promote each dataset's best model if it beats the live one."""
    _become("once")


def schedule(
    cron: Annotated[str, typer.Option(help="When to retrain.")] = "0 3 * * *",
    timezone: Annotated[str, typer.Option(help="An IANA name, such as Europe/Lisbon.")] = "UTC",
    port: Annotated[int, typer.Option(min=1, max=65535, help="Of the Prefect server that it starts.")] = 4200,
) -> None:
    """Retrain on a schedule on this machine, until stopped."""
    _become("schedule", cron, timezone, str(port))
