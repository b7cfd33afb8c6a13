"""`modsift predict`."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from modsift.cli.options import Encoding, Format, ModelName, NoQuotes, Query, SheetName, local, option
from modsift.core.errors import ModsiftError
from modsift.data.readers.sheet import Reading

if TYPE_CHECKING:
    from modsift.batch.predict import Scored

_AUTHOR_OPTIONS = {"name": "--author", "trust": "--trust", "age_days": "--age-days"}


def _is_stdout(path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False


def _summary(scored: "Scored", output: Path, version: str, has_rules: bool) -> Iterator[str]:
    if scored.export:
        yield f"Read as {scored.export}."
    yield f"Scored {scored.rows:,} rows into {output}."
    yield f"The model's version is {version}."
    if scored.resumed:
        yield f"Resumed: an earlier run had scored {scored.resumed:,} of them."
    if scored.skipped:
        kinds = "placeholders, notices, staff's notes, or attachments alone"
        yield f"Left out {scored.skipped:,} that are no comments: {kinds}."
    yield from scored.notes
    if scored.unreadable:
        cause = "are in a script or language that the model cannot read"
        yield f"{scored.unreadable:,} {cause}, and so are not judged."
    if scored.actions:
        review, remove = (scored.actions[each] / scored.rows for each in ("review", "remove"))
        subject = "With the rules, it" if has_rules else "The band"
        yield f"{subject} sends {review:.1%} to people, and removes {remove:.1%}."
    for key in scored.unknown:
        yield f"No rule about an author's {key} applied. Name its column with {_AUTHOR_OPTIONS[key]}."
    if scored.escaped:
        yield (
            f"{scored.escaped:,} cells that a spreadsheet would run as formulas now start with '. "
            "--verbatim leaves them."
        )


def predict(
    invocation: typer.Context,
    model: ModelName,
    file: Annotated[
        list[str], typer.Argument(help="Files, folders or a quoted glob; URLs; or FILE.py:FUNCTION.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="The file to write: .csv, .tsv, .jsonl or .parquet.",
            callback=local,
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
    rules: Annotated[
        Path | None, option("FILE", "Apply a rules file, and add action, reason and rule.")
    ] = None,
    author: Annotated[str | None, option("COL", "For --rules: the authors' names.")] = None,
    trust: Annotated[str | None, option("COL", "For --rules: the authors' trust levels.")] = None,
    age_days: Annotated[str | None, option("COL", "For --rules: the accounts' ages in days.")] = None,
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
    from modsift.rules.book import RuleBook, Rules
    from modsift.workspace.outputs import check_not_own

    check_not_own(output)
    columns = {"name": author, "trust": trust, "age_days": age_days}
    if not rules and any(columns.values()):
        raise ModsiftError(
            "--author, --trust and --age-days are for rules. Name a file of them with --rules."
        )
    book = RuleBook(Rules.read(rules)) if rules else None
    messages = sys.stderr if _is_stdout(output) else sys.stdout
    reading = Reading(encoding, sheet, not no_quotes, format, query)
    origin = invocation.get_parameter_source("text")
    named = text if origin and origin.name != "DEFAULT" else []
    name, _, load = locate(model)
    version = name if version_column else None
    scored = score_files(
        load(), file, output, named, reading, band, verbatim, version, jobs, ray, book=book, author=columns
    )
    print(*_summary(scored, output, name, bool(rules)), sep="\n", file=messages)
