"""`modsift model`, and the commands that import and export one."""

from typing import Annotated, Literal

import typer

import modsift
from modsift.cli.options import (
    Changes,
    ExportFolder,
    ModelName,
    changed,
    check_unused,
    option,
    settings_of,
    workspace,
)
from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError
from modsift.models.families import FAMILIES

app = typer.Typer(
    no_args_is_help=True,
    help="Add and remove a dataset's models, and set their thresholds.",
    rich_markup_mode=None,
)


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


def _scores(kind: str, given: list[str] | None) -> str | dict[str, str] | None:
    """Return one score, or a score for each label. A label may hold '=' itself."""
    if not given:
        return None
    parts = [each.rpartition("=") for each in given]
    if all(equals for _, equals, _ in parts):
        return {label: score for label, _, score in parts}
    if len(given) > 1:
        raise ModsiftError(f"--{kind} takes one score, or LABEL=SCORE once for each label.")
    return given[0]


@app.command()
def thresholds(
    dataset: str,
    name: Annotated[str | None, typer.Argument(help="The model, which becomes the dataset's best.")] = None,
    flag: Annotated[list[str] | None, option("[LABEL=]SCORE", "Give the harmful label from here.")] = None,
    review: Annotated[list[str] | None, option("[LABEL=]SCORE", "Send to people from here.")] = None,
    remove: Annotated[list[str] | None, option("[LABEL=]SCORE", "Remove from here, or 'never'.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Let the dataset's aims choose again.")] = False,
) -> None:
    """Set one model's thresholds by hand, in place of any that were set before."""
    if clear and not (flag or review or remove):
        workspace().clear_thresholds(dataset)
        changed(f"The aims of {dataset} choose its thresholds.")
    elif name and not clear:
        given = {"flag": flag, "review": review, "remove": remove}
        workspace().set_thresholds(
            dataset, name, **{kind: _scores(kind, each) for kind, each in given.items()}
        )
        changed(f"Set the thresholds of {name}, which will be the best model of {dataset}.")
    else:
        raise ModsiftError("Name a model with its thresholds, or give --clear alone.")


def export(model: ModelName, output: ExportFolder) -> None:
    """Copy a model to a bundle that the base install scores, with lstm and gcn as ONNX."""
    check_unused(output)
    modsift.load(model).exported().save(output)
    print(f"Wrote {output}: {', '.join(sorted(path.name for path in output.iterdir()))}")


def import_(
    source: Annotated[
        str, typer.Argument(help="A name on the Hugging Face hub, NAME@REVISION, or a folder.")
    ],
    output: ExportFolder,
    exact: Annotated[
        bool, typer.Option("--exact", help="Give the source's own scores: no int8, and no reading of markup.")
    ] = False,
    harmless: Annotated[str | None, option("LABEL", "The class that calls for no action.")] = None,
    harmful: Annotated[
        list[str] | None, option("LABEL", "A label that calls for action. Repeat it for each.")
    ] = None,
    activation: Annotated[
        Literal["sigmoid", "softmax"] | None,
        typer.Option(help="softmax if a text has exactly one of the labels, sigmoid if it may have any."),
    ] = None,
) -> None:
    """Make a bundle of a Hugging Face text classifier, such as unitary/toxic-bert."""
    from modsift.api.importing import describe_import, import_model

    check_unused(output)
    model = import_model(source, exact=exact, harmless=harmless, harmful=harmful or (), activation=activation)
    model.save(output)
    folder = f"./{output}" if str(output) == BUILTIN else output
    print(*describe_import(model.manifest), f"Wrote {folder}. Next: modsift serve {folder}", sep="\n")
