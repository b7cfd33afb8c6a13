"""`modsift model`."""

from typing import Annotated

import typer

from modsift.cli.options import Changes, changed, settings_of, workspace
from modsift.models.families import FAMILIES

app = typer.Typer(no_args_is_help=True, help="Add and remove a dataset's models.", rich_markup_mode=None)


@app.command()
def add(
    dataset: str,
    family: Annotated[str, typer.Argument(help=", ".join(FAMILIES))],
    name: Annotated[str | None, typer.Option(help="The model's name. Default: the family's.")] = None,
    changes: Changes = None,
) -> None:
    """Add a model to a dataset."""
    workspace().add_model(dataset, family, **settings_of(changes) | {"name": name})
    changed(f"Added models/{dataset}/{name or family}.")


@app.command()
def remove(dataset: str, name: str) -> None:
    """Remove a model from params.yaml and from the results. Its bundle stays."""
    workspace().remove_model(dataset, name)
    changed(f"Removed {name}.")
