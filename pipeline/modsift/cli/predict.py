"""`modsift predict`."""

from pathlib import Path
from typing import Annotated

import typer

import modsift
from modsift.cli.options import Encoding, ModelName, NoQuotes, SheetName
from modsift.data.readers.sheet import Reading


def predict(
    model: ModelName,
    file: Annotated[list[Path], typer.Argument(help="Files, folders or a quoted glob.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The CSV file to write.")],
    text: Annotated[str, typer.Option(metavar="COL", help="The column of comments.")] = "text",
    encoding: Encoding = "utf-8",
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Copy cells exactly, even those that a spreadsheet would run.")
    ] = False,
    band: Annotated[
        bool, typer.Option("--band", help="Add the column action: allow, review or remove.")
    ] = False,
    sheet: SheetName = None,
    no_quotes: NoQuotes = False,
) -> None:
    """Score a file: its columns, plus prediction and score_<label>."""
    from modsift.batch.predict import score_files

    reading = Reading(encoding, sheet, not no_quotes)
    rows, actions, escaped = score_files(modsift.load(model), file, output, text, reading, band, verbatim)
    print(f"Scored {rows:,} rows into {output}.")
    if actions:
        review, remove = actions["review"] / rows, actions["remove"] / rows
        print(f"The band sends {review:.1%} to people, and removes {remove:.1%}.")
    if escaped:
        print(
            f"{escaped:,} cells that a spreadsheet would run as formulas now start with '. --verbatim "
            "leaves them."
        )
