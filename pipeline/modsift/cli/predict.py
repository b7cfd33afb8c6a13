"""`modsift predict`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from modsift.cli.options import Encoding, ModelName, NoQuotes, SheetName
from modsift.config.errors import ModsiftError
from modsift.datasets.csvfile import write_csv
from modsift.datasets.formats.sheet import Reading, Sheet, plain

CHUNK_ROWS, CHUNK_CHARACTERS = 4096, 5_000_000
LOGGED_SECONDS = 10
"""Between reports of progress, when they go to a log and not to a terminal."""

Row = tuple[str, list[str]]
"""The comment, and all the cells."""


def _joined(sheets: Iterable[Sheet], text: str) -> tuple[list[str], Iterator[Row]]:
    """Return the columns of all the sheets, and each row's text with its cells under those."""
    header: dict[tuple[str, int], str] = {}
    layouts = []
    for sheet in sheets:
        seen: Counter[str] = Counter()
        layout = {}
        for position, name in enumerate(sheet.header):
            seen[plain(name)] += 1
            header.setdefault(key := (plain(name), seen[plain(name)]), name)
            layout[key] = position
        layouts.append((sheet, layout))
    rows = (
        (cells[sheet.positions[text]], [cells[layout[key]] if key in layout else "" for key in header])
        for sheet, layout in layouts
        for _, cells in sheet
    )
    return list(header.values()), rows


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += sum(map(len, row[1]))
        if len(chunk) == CHUNK_ROWS or size > CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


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
    from tqdm import tqdm

    from modsift.datasets.formats.source import open_source
    from modsift.registry.shelf import load_model
    from modsift.storage.local import local_files

    if output.exists() and any(map(output.samefile, local_files(list(map(str, file))).values())):
        raise ModsiftError(
            f"{output} is the input file, or one of them. Give the output another name or folder."
        )
    scorer, count, actions = load_model(model), 0, Counter[str]()
    added = ["prediction", *(f"score_{label}" for label in scorer.labels), *["action"] * band]
    added += ["policy_sentence"] * scorer.is_policy
    with open_source(file, [text], Reading(encoding, sheet, not no_quotes)) as sheets:
        header, rows = _joined(sheets.values(), text)
        if taken := [name for name in added if name in header]:
            raise ModsiftError(f"The input has a column '{taken[0]}' already. Rename or remove it.")
        pause = 0.1 if sys.stderr.isatty() else LOGGED_SECONDS
        progress = tqdm(unit=" rows", unit_scale=True, mininterval=pause, delay=pause / 10)
        with progress, write_csv(output, verbatim) as writer:
            writer.write(header + added)
            for chunk in _chunks(rows):
                scores = scorer.predict_proba(comment for comment, _ in chunk)
                columns = [
                    scorer.name(scorer.decide(scores)),
                    *([f"{score:.6f}" for score in each] for each in scores.T.tolist()),
                ]
                if band:
                    columns.append(scorer.act(scores))
                    actions.update(columns[-1])
                if scorer.is_policy:
                    columns.append(scorer.match(comment for comment, _ in chunk))
                for (_, cells), *results in zip(chunk, *columns, strict=True):
                    writer.write(cells + results)
                count += len(chunk)
                progress.update(len(chunk))
    print(f"Scored {count:,} rows into {output}.")
    if actions:
        print(
            f"The band sends {actions['review'] / count:.1%} to people, and removes "
            f"{actions['remove'] / count:.1%}."
        )
    if writer.escaped:
        print(
            f"{writer.escaped:,} cells that a spreadsheet would run as formulas now start with '. "
            "--verbatim leaves them."
        )
