"""`modsift review`."""

from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import Encoding, SheetName, local, workspace
from modsift.core.errors import ModsiftError

MAX_ROWS = 2000


def review(
    dataset: str,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="SHEET",
            help="xlsx, CSV or TSV. Default: review-DATASET.xlsx.",
            callback=local,
        ),
    ] = None,
    rows: Annotated[int, typer.Option(min=0, max=MAX_ROWS, help="Unlabelled rows to offer.")] = 100,
    suspects: Annotated[
        int, typer.Option(min=0, max=MAX_ROWS, help="Training labels to offer for checking.")
    ] = 50,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose doubts count. Default: the best on validation.")
    ] = None,
    completed: Annotated[
        Path | None, typer.Option("--import", metavar="SHEET", help="Read a completed sheet.")
    ] = None,
    queue: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Offer the rows on a review queue's page, not in a sheet."),
    ] = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
) -> None:
    """Export the rows most worth labelling, or import their labels."""
    if completed and output:
        raise ModsiftError("Give -o to write a sheet, or --import to read one, and not both.")
    if queue and (completed or output):
        raise ModsiftError("With --queue there is no sheet to write or read.")
    if queue:
        lines = workspace().queue_review(dataset, queue, rows, suspects, model)
    elif completed:
        lines = workspace().import_review(dataset, completed, encoding, sheet)
    else:
        lines = workspace().export_review(dataset, output or f"review-{dataset}.xlsx", rows, suspects, model)
    print(*lines, sep="\n")
