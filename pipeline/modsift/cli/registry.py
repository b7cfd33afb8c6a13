"""`modsift registry`."""

from typing import Annotated

import typer

from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.params import load_params

app = typer.Typer(
    no_args_is_help=True, help="List, promote and roll back model versions.", rich_markup_mode=None
)

Reason = Annotated[str, typer.Option(help="Recorded with the change.")]


@app.command("list")
def list_(
    dataset: Annotated[str | None, typer.Argument(help="Default: all of the workspace's.")] = None,
) -> None:
    """List the versions, and the decisions about each."""
    from modsift.registry.shelf import Shelf

    for name in [dataset] if dataset else [*(params := load_params()).datasets, *params.policies]:
        shelf = Shelf(name)
        index = shelf.index()
        if not index.versions:
            print(f"{name} has no version in {shelf.location}. Run: modsift retrain")
        for number, version in enumerate(index.versions, start=1):
            live = " (live)" if number == index.live else ""
            figure = f"  validation macro-F1 {score:.3f}" if (score := version.validation_macro_f1) else ""
            print(f"{name}@{number}{live}  {version.model}{figure}")
            for decision in index.decisions:
                if decision.version == number:
                    print(f"  {decision.time}  {decision.outcome}: {decision.reason}")


@app.command()
def submit(dataset: str) -> None:
    """Register a dataset's best model, and promote it if it passes the gate. Or register a policy."""
    with needs_extra("train", "The gate"):
        from modsift.registry.submit import submit
        from modsift.runner.dvc import Dvc
        from modsift.runner.summary import describe_drift, git_commit

    params = load_params()
    if dataset not in params.policies:
        params.dataset(dataset)
    last = f"{'adapt' if dataset in params.policies else 'report'}@{dataset}"
    if stale := sorted(each for each in Dvc().stale("--with-deps", last) if not each.startswith("fetch@")):
        raise ModsiftError(f"{stale[0]} is stale. Run: dvc repro")
    decision = submit(params, dataset, git_commit())
    print(decision.describe(dataset), *describe_drift(decision.drift), sep="\n")


@app.command()
def promote(
    reference: Annotated[str, typer.Argument(metavar="DATASET@VERSION")], reason: Reason = "no reason given"
) -> None:
    """Make a version live, whatever the gate said."""
    from modsift.registry.shelf import Shelf

    dataset, _, version = reference.partition("@")
    print(Shelf(dataset).promote(version, reason).describe(dataset))


@app.command()
def rollback(dataset: str, reason: Reason = "no reason given") -> None:
    """Return to the version that was live before."""
    from modsift.registry.shelf import Shelf

    print(Shelf(dataset).roll_back(reason).describe(dataset))
