"""`modsift predict`."""

from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import Encoding, Format, ModelName, NoQuotes, Query, SheetName
from modsift.data.readers.sheet import Reading


def predict(
    invocation: typer.Context,
    model: ModelName,
    file: Annotated[
        list[str], typer.Argument(help="Files, folders or a quoted glob; URLs; or FILE.py:FUNCTION.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="OUT", help="The file to write: .csv, .tsv, .jsonl or .parquet."
        ),
    ],
    text: Annotated[
        list[str],
        typer.Option(
            metavar="COL", help="The comments. The model's or the export's columns precede the default."
        ),
    ] = ["text"],  # noqa: B006 (never changed)
    encoding: Encoding = "utf-8",
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Copy cells exactly, even those that a spreadsheet would run.")
    ] = False,
    band: Annotated[
        bool, typer.Option("--band", help="Add the column action: allow, review or remove.")
    ] = False,
    version_column: Annotated[
        bool, typer.Option("--version-column", help="Add the column model_version, such as forum@3.")
    ] = False,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="Score in this many processes.")] = 1,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score on this Ray cluster: HOST:PORT, or auto.")
    ] = None,
    format: Format = None,
    query: Query = None,
    sheet: SheetName = None,
    no_quotes: NoQuotes = False,
) -> None:
    """Score files: their columns, plus prediction and score_<label>. A job that was stopped resumes."""
    from modsift.batch.predict import score_files
    from modsift.registry.models import locate

    reading = Reading(encoding, sheet, not no_quotes, format, query)
    origin = invocation.get_parameter_source("text")
    named = text if origin and origin.name != "DEFAULT" else []
    name, _, load = locate(model)
    scored = score_files(
        load(), file, output, named, reading, band, verbatim, name if version_column else None, jobs, ray
    )
    rows, actions, escaped = scored.rows, scored.actions, scored.escaped
    if scored.export:
        print(f"Read as {scored.export}.")
    print(f"Scored {rows:,} rows into {output}.", f"The model's version is {name}.", sep="\n")
    if scored.resumed:
        print(f"Resumed: an earlier run had scored {scored.resumed:,} of them.")
    if scored.skipped:
        print(
            f"Left out {scored.skipped:,} that nobody wrote: placeholders, service entries, or "
            "attachments alone."
        )
    if scored.unreadable:
        cause = "are in a script or language that the model cannot read"
        print(f"{scored.unreadable:,} {cause}, and so are not judged.")
    if actions:
        review, remove = actions["review"] / rows, actions["remove"] / rows
        print(f"The band sends {review:.1%} to people, and removes {remove:.1%}.")
    if escaped:
        print(
            f"{escaped:,} cells that a spreadsheet would run as formulas now start with '. --verbatim "
            "leaves them."
        )
