"""Scoring files, some rows at a time."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath
from modsift.core.storage.local import local_files
from modsift.data.csv_writer import write_csv
from modsift.data.readers.sheet import Reading, Sheet, plain
from modsift.data.readers.source import open_source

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


class Scored(NamedTuple):
    rows: int
    actions: Counter[str]
    escaped: int
    """The cells that a spreadsheet would have run as formulas."""


def score_files(
    model: Model,
    files: Sequence[StrPath],
    output: StrPath,
    text: str = "text",
    reading: Reading = Reading(),  # noqa: B008 (a tuple)
    band: bool = False,
    verbatim: bool = False,
) -> Scored:
    """Write the files' rows to the CSV file `output`, with the prediction and each label's score."""
    output, sources = Path(output), [os.fspath(file) for file in files]
    if output.exists() and any(map(output.samefile, local_files(sources).values())):
        raise ModsiftError(
            f"{output} is the input file, or one of them. Give the output another name or folder."
        )
    count, actions = 0, Counter[str]()
    added = ["prediction", *(f"score_{label}" for label in model.labels), *["action"] * band]
    added += ["policy_sentence"] * model.is_policy
    with open_source(sources, [text], reading) as sheets:
        header, rows = _joined(sheets.values(), text)
        if taken := [name for name in added if name in header]:
            raise ModsiftError(f"The input has a column '{taken[0]}' already. Rename or remove it.")
        pause = 0.1 if sys.stderr.isatty() else LOGGED_SECONDS
        progress = tqdm(unit=" rows", unit_scale=True, mininterval=pause, delay=pause / 10)
        with progress, write_csv(output, verbatim) as writer:
            writer.write(header + added)
            for chunk in _chunks(rows):
                scores = model.predict_proba(comment for comment, _ in chunk)
                columns = [
                    model.name(model.decide(scores)),
                    *([f"{score:.6f}" for score in each] for each in scores.T.tolist()),
                ]
                if band:
                    columns.append(model.act(scores))
                    actions.update(columns[-1])
                if model.is_policy:
                    columns.append(model.match(comment for comment, _ in chunk))
                for (_, cells), *results in zip(chunk, *columns, strict=True):
                    writer.write(cells + results)
                count += len(chunk)
                progress.update(len(chunk))
    return Scored(count, actions, writer.escaped)
