"""Commands that start the workspace's flows. Only flows/ imports Prefect."""

import os
import sys
from typing import Annotated

import typer

from modsift.cli.options import workspace
from modsift.core.errors import ModsiftError, needs_extra, require
from modsift.workspace.alerts import Alerts
from modsift.workspace.runner.process import environment


def become(module: str, *arguments: str, purpose: str = "Retraining") -> None:
    from modsift.workspace.upgrade import check_flows, current_params

    params = current_params()
    if not (params.datasets or params.policies or params.starts):
        raise ModsiftError("There are no datasets or policies yet. See: modsift dataset add --help")
    with needs_extra("flows", purpose):
        require("prefect")
        from modsift.workspace.runner.watchdog import start_watchdog
    check_flows(module)
    Alerts()  # a slip in its variables should not wait for the first failure
    start_watchdog()
    os.execve(sys.executable, [sys.executable, "-m", f"flows.{module}", *arguments], environment())


def retrain() -> None:
    """Rerun what is stale, and promote each dataset's best model if it beats the live one."""
    become("once")


def schedule(
    cron: Annotated[str, typer.Option(help="When to retrain.")] = "0 3 * * *",
    timezone: Annotated[str, typer.Option(help="An IANA name, such as Europe/Lisbon.")] = "UTC",
    port: Annotated[int, typer.Option(min=1, max=65535, help="Of the Prefect server that it starts.")] = 4200,
) -> None:
    """Retrain on a schedule on this machine, until stopped."""
    become("schedule", cron, timezone, str(port))


def rescore(
    dataset: str,
    again: Annotated[
        bool, typer.Option("--again", help="Score it even if the live version has, as after it has grown.")
    ] = False,
    no_prefect: Annotated[
        bool, typer.Option("--no-prefect", help="Only score and compare, with no artifact and no alert.")
    ] = False,
    shrunk: Annotated[
        bool,
        typer.Option("--shrunk", help="Accept a much smaller history. It implies --again and --no-prefect."),
    ] = False,
) -> None:
    """Score a dataset's history with the live version, and list the rows that changed."""
    from modsift.batch.history.report import describe
    from modsift.workspace.history import history_of

    history = history_of(workspace().params, dataset)
    if not (no_prefect or shrunk):
        history.registry.index().resolve(dataset, "live")  # a slip should not wait for Prefect to start
        return become("rescore", dataset, str(again), purpose="Rescoring without --no-prefect")
    if not history.rescore(again or shrunk, shrunk):
        print("The live version has scored the history already. To score it anew, add --again.")
    if summary := history.summary():
        print(*describe(summary, history.scores), sep="\n")
