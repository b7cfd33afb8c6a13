"""`modsift tune`."""

import json
from typing import Annotated

import typer

from modsift.cli.options import option, settings_of, workspace
from modsift.cli.retrain import become
from modsift.core.errors import needs_extra


def tune(
    dataset: str,
    model: str,
    trials: Annotated[int, option("N", "How many in all, with any from an earlier run.")] = 20,
    minutes: Annotated[float, option("N", "The time limit, which also stops a running trial.")] = 60,
    grid: Annotated[
        list[str] | None, typer.Option(metavar="KEY=[A,B]", help="Values to try, in place of the family's.")
    ] = None,
) -> None:
    """Search a model's settings on validation data, and write the best to params.yaml."""
    with needs_extra("train", "Tuning"):
        from modsift.workspace.runner.jobs import uses_lightning
        from modsift.workspace.tuning import Tuning
    values = settings_of(grid, "--grid")
    tuning = Tuning.of(dataset, model, trials, minutes, values)  # a slip should not wait for Prefect
    if tuning.params.retrain.gpu_deployment and uses_lightning(tuning.params, tuning.stage):
        arguments = [dataset, model, trials, minutes, tuning.space if values else None]
        return become("tune", json.dumps(arguments), purpose="Tuning on the GPU workers")
    workspace().tune(dataset, model, trials=trials, minutes=minutes, grid=values)
