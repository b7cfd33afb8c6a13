"""`modsift import`."""

from typing import Annotated, Literal

import typer

from modsift.cli.options import ExportFolder, check_unused, option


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
    print(*describe_import(model.manifest), f"Wrote {output}. Next: modsift serve {output}", sep="\n")
