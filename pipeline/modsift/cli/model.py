"""`modsift model`."""

import shutil
from typing import Annotated

import typer

from modsift.cli.options import Changes, settings_of
from modsift.config.errors import ModsiftError
from modsift.config.layout import Layout
from modsift.config.params import load_params
from modsift.models.registry import FAMILIES
from modsift.models.teachers import note_of
from modsift.workspace.edit import add_run, editing, remove_checks

app = typer.Typer(no_args_is_help=True, help="Add and remove a dataset's models.", rich_markup_mode=None)


@app.command()
def add(
    dataset: str,
    family: Annotated[str, typer.Argument(help=", ".join(FAMILIES))],
    name: Annotated[str | None, typer.Option(help="The model's name. Default: the family's.")] = None,
    changes: Changes = None,
) -> None:
    """Add a model to a dataset."""
    load_params().dataset(dataset)
    with editing() as document:
        add_run(document, dataset, family, name or family, settings_of(changes))
    print(f"Added {Layout(dataset).models / (name or family)}. Next: dvc repro")


@app.command()
def remove(dataset: str, name: str) -> None:
    """Remove a model from params.yaml and from the results. Its bundle stays."""
    params = load_params()
    params.dataset(dataset)
    keys = {run.model: key for key, run in params.runs_of(dataset).items()}
    if name not in keys:
        raise ModsiftError(f"The dataset {dataset} has no model '{name}'; it has {', '.join(keys)}.")
    if len(keys) == 1:
        raise ModsiftError(
            f"{name} is the only model of {dataset}. Add another first, or remove the dataset."
        )
    with editing() as document:
        del document["runs"][keys[name]]
        remove_checks(document, lambda check: check["bundle"] == f"models/{dataset}/{name}")
    # This is what makes the report stage and the students stale.
    note_of(params.run(keys[name])).unlink(missing_ok=True)
    shutil.rmtree(Layout(dataset).run_report(name), ignore_errors=True)
    print(f"Removed {name}. Next: dvc repro")
