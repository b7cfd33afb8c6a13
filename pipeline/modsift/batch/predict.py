"""Scoring files, some rows at a time."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from modsift.batch.comments import Comment, Comments
from modsift.bundle.model import Model
from modsift.bundle.verdicts import Verdicts
from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath
from modsift.core.storage.function import function_of
from modsift.core.storage.local import local_files
from modsift.core.urls import scheme
from modsift.data.csv_writer import write_csv
from modsift.data.readers.sheet import Reading
from modsift.data.source import Source, open_files, paths_of

CHUNK_ROWS, CHUNK_CHARACTERS = 4096, 5_000_000
LOGGED_SECONDS = 10
"""Between reports of progress, when they go to a log and not to a terminal."""


def chunks(comments: Iterable[Comment]) -> Iterator[list[Comment]]:
    chunk, size = [], 0
    for comment in comments:
        chunk.append(comment)
        size += sum(map(len, comment.cells))
        if len(chunk) == CHUNK_ROWS or size > CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def result_columns(model: Model, band: bool) -> list[str]:
    names = [
        "prediction",
        *(f"score_{label}" for label in model.labels),
    ]
    return names + ["action"] * band + ["policy_sentence"] * model.is_policy + ["reason"] * band


def judged(model: Model, chunk: Sequence[Comment]) -> Verdicts:
    inputs = model.inputs
    return model.judge(
        [each.text for each in chunk],
        [each.context for each in chunk] if inputs.context else None,
        {name: [each.features[k] for each in chunk] for k, name in enumerate(inputs.features)} or None,
    )


def results(model: Model, chunk: Sequence[Comment], band: bool) -> tuple[dict[str, list[str]], int]:
    """Return the cells of each of `result_columns` for these comments, and how many were unreadable."""
    verdicts = judged(model, chunk)
    columns = [verdicts.labels, *([f"{score:.6f}" for score in each] for each in verdicts.scores.T.tolist())]
    if band:
        columns.append(verdicts.actions())
    if model.is_policy:
        columns.append(model.match([each.text for each in chunk]))
    if band:
        columns.append([each or "" for each in verdicts.reasons()])
    return dict(zip(result_columns(model, band), columns, strict=True)), int(verdicts.unreadable.sum())


class Scored(NamedTuple):
    rows: int
    actions: Counter[str]
    escaped: int
    """The cells that a spreadsheet would have run as formulas."""
    export: str | None
    """What the source was read as, unless it is a plain table."""
    skipped: int
    """The export's entries that nobody wrote."""
    unreadable: int
    """The rows that are mostly in a script that the model cannot read."""


def _check_output(output: Path, source: Source) -> None:
    local = [path for path in paths_of(source) if not (scheme(path) or function_of(path))]
    if local and output.exists() and any(map(output.samefile, local_files(local).values())):
        raise ModsiftError(
            f"{output} is the input file, or one of them. Give the output another name or folder."
        )


def score_files(
    model: Model,
    source: Source,
    output: StrPath,
    text: str | Sequence[str] = (),
    reading: Reading = Reading(),  # noqa: B008 (a tuple)
    band: bool = False,
    verbatim: bool = False,
    version: str | None = None,
) -> Scored:
    """Write the source's rows to the CSV file `output`, with the prediction and each label's score."""
    _check_output(output := Path(output), source)
    count, unreadable, actions, added = 0, 0, Counter[str](), result_columns(model, band)
    added += ["model_version"] * bool(version)
    with open_files(source, reading.query) as files:
        comments = Comments(files, model.inputs, [text] if isinstance(text, str) else text, reading)
        # A source may well have its own reason, such as why a comment was reported.
        added = ["action_reason" if name == "reason" and name in comments.header else name for name in added]
        if taken := [name for name in added if name in comments.header]:
            raise ModsiftError(f"The input has a column '{taken[0]}' already. Rename or remove it.")
        pause = 0.1 if sys.stderr.isatty() else LOGGED_SECONDS
        progress = tqdm(unit=" rows", unit_scale=True, mininterval=pause, delay=pause / 10)
        with progress, write_csv(output, verbatim) as writer:
            writer.write(comments.header + added)
            for chunk in chunks(comments):
                columns, unread = results(model, chunk, band)
                actions.update(columns.get("action", ()))
                for comment, *cells in zip(chunk, *columns.values(), strict=True):
                    writer.write(comment.cells + cells + ([version] if version else []))
                count, unreadable = count + len(chunk), unreadable + unread
                progress.update(len(chunk))
    export = comments.export.title if comments.export else None
    return Scored(count, actions, writer.escaped, export, comments.skipped, unreadable)
