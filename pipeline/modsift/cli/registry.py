"""`modsift registry`."""

from typing import Annotated

import typer

from modsift.cli.options import workspace

app = typer.Typer(
    no_args_is_help=True, help="List, promote and roll back model versions.", rich_markup_mode=None
)

Reason = Annotated[str, typer.Option(help="Recorded with the change.")]


@app.command("list")
def list_(
    dataset: Annotated[str | None, typer.Argument(help="Default: all of the workspace's.")] = None,
) -> None:
    """List the versions, and the decisions about each."""
    for name in [dataset] if dataset else [*(params := workspace().params).datasets, *params.policies]:
        print(*workspace().registry(name).describe(), sep="\n")


@app.command()
def submit(
    dataset: str,
    model: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="builtin, or a bundle's folder, to register under that name."),
    ] = None,
    promote: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Make it live even if the gate holds it, and say why."),
    ] = None,
) -> None:
    """Register a dataset's best model, and promote it if it passes the gate. Or register a policy."""
    decision = workspace().submit(dataset, model, promote=promote)
    print(decision.describe(dataset), *(decision.drift.describe() if decision.drift else []), sep="\n")


@app.command()
def promote(
    reference: Annotated[str, typer.Argument(metavar="DATASET@VERSION")], reason: Reason = "no reason given"
) -> None:
    """Make a version live, whatever the gate said."""
    dataset, _, version = reference.partition("@")
    print(workspace().registry(dataset).promote(version, reason).describe(dataset))


@app.command()
def rollback(dataset: str, reason: Reason = "no reason given") -> None:
    """Return to the version that was live before."""
    print(workspace().registry(dataset).roll_back(reason).describe(dataset))
