"""Scoring files, some rows at a time."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple, TypeVar

from tqdm import tqdm

from modsift.batch.checkpoint import Checkpoint, checkpointed
from modsift.batch.comments import Comment, Comments, local_sources, open_sources
from modsift.batch.outputs import Columns, Output
from modsift.batch.pool import Submit, local_scorers
from modsift.batch.scoring import Part, Results, result_columns, score_columns
from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import StrPath, local_path
from modsift.core.storage.local import local_files
from modsift.data.readers.sheet import Reading
from modsift.data.source import Source

CHUNK_ROWS, CHUNK_CHARACTERS = 4096, 5_000_000
LOGGED_SECONDS = 10
"""Between reports of progress, when they go to a log and not to a terminal."""

T = TypeVar("T")
Watch = Callable[[list[Comment], Columns], None]
"""Takes a part's rows, and the columns that are added to them."""
Watcher = Callable[[list[str], list[str]], AbstractContextManager[Watch]]
"""Takes the names of the source's columns, and of those that are added."""


def chunks(comments: Iterable[Comment]) -> Iterator[list[Comment]]:
    chunk, size = [], 0
    for comment in comments:
        chunk.append(comment)
        size += len("".join(comment.cells))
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
    export: str | None
    """What the source was read as, unless it is a plain table."""
    skipped: int
    """The export's entries that nobody wrote."""
    unreadable: int
    """The rows that are mostly in a script or a language that the model cannot read."""
    resumed: int
    """The rows that an earlier run had scored."""


def _check_output(output: Path, source: Source) -> None:
    local = local_sources(source)
    if local and output.is_file() and any(map(output.samefile, local_files(local).values())):
        raise ModsiftError(
            f"{output} is the input file, or one of them. Give the output another name or folder."
        )


def _added_columns(model: Model, band: bool, version: str | None, header: Sequence[str]) -> list[str]:
    added = result_columns(model, band) + ["model_version"] * bool(version)
    # A source may well have its own reason, such as why a comment was reported.
    added = ["action_reason" if name == "reason" and name in header else name for name in added]
    if taken := [name for name in added if name in header]:
        raise ModsiftError(f"The input has a column '{taken[0]}' already. Rename or remove it.")
    return added


def _progress() -> tqdm:
    pause = 0.1 if sys.stderr.isatty() else LOGGED_SECONDS
    return tqdm(unit=" rows", unit_scale=True, mininterval=pause, delay=pause / 10)


def _parts(
    comments: Comments, model: Model, checkpoint: Checkpoint
) -> Iterator[tuple[list[Comment], str, Part]]:
    for chunk in chunks(comments):
        yield chunk, checkpoint.key(part := Part.of(chunk, model.inputs)), part


def _scorers(
    comments: Comments, model: Model, band: bool, checkpoint: Checkpoint, jobs: int, ray: str | None
) -> AbstractContextManager[Submit]:
    if ray is None:
        return local_scorers(model, band, checkpoint, jobs)
    with needs_extra("ray", "--ray"):
        from modsift.batch.cluster import ray_scorers
    return ray_scorers(
        model, band, checkpoint, ray, (each[1:] for each in _parts(comments, model, checkpoint))
    )


def _started(
    comments: Comments, model: Model, checkpoint: Checkpoint, submit: Submit
) -> Iterator[tuple[list[Comment], str | None, Results | Callable[[], Results]]]:
    """Yield each chunk with its key and its saved results, or else with what waits for new ones."""
    for chunk, key, part in _parts(comments, model, checkpoint):
        saved = checkpoint.load(key)
        yield chunk, saved and key, saved or submit(key, part)


def _ahead(items: Iterable[T], count: int) -> Iterator[T]:
    """Yield each item once `count` later ones have been made."""
    made = deque[T]()
    for item in items:
        made.append(item)
        if len(made) > count:
            yield made.popleft()
    yield from made


def score_files(
    model: Model,
    source: Source,
    output: StrPath,
    text: str | Sequence[str] = (),
    reading: Reading = Reading(),  # noqa: B008 (a tuple)
    band: bool = False,
    verbatim: bool = False,
    version: str | None = None,
    jobs: int = 1,
    ray: str | None = None,
    extra: str | None = None,
    watcher: Watcher | None = None,
) -> Scored:
    """Write the source's rows to the file `output`, with the prediction and each label's score.

    This process reads and writes every row, whoever scores it. So `jobs` and `ray` cannot change the output.
    `watcher` sees every row too, with its cell in the column `extra`. If it fails, the job can be resumed.
    """
    if jobs > 1 and ray is not None:
        raise ModsiftError("Give --jobs or --ray, not both. Ray uses every CPU of its cluster.")
    _check_output(output := local_path(output), source)
    target, actions = Output(output, verbatim), Counter[str]()
    count = unreadable = resumed = 0
    with open_sources(source, reading.query) as files:
        comments = Comments(files, model.inputs, [text] if isinstance(text, str) else text, reading, extra)
        added = _added_columns(model, band, version, comments.header)
        with (
            checkpointed(output, model, band) as checkpoint,
            _scorers(comments, model, band, checkpoint, jobs, ray) as submit,
            target.open(checkpoint.draft, comments.header + added, score_columns(model)) as write,
            watcher(comments.header, added) if watcher else nullcontext() as watch,
            _progress() as progress,
        ):
            earlier = checkpoint.keys()
            for chunk, key, part in _ahead(_started(comments, model, checkpoint, submit), 3 * (jobs - 1)):
                columns, unread = part() if callable(part) else part
                given = zip(*[each.cells for each in chunk], strict=True)
                cells = [*columns.values(), *([[version] * len(chunk)] if version else [])]
                write([*given, *cells])
                if watch:
                    watch(chunk, cells)
                actions.update(columns.get("action", ()))
                count, unreadable = count + len(chunk), unreadable + unread
                resumed += len(chunk) * (key in earlier)
                progress.update(len(chunk))
    export = comments.export.title if comments.export else None
    return Scored(count, actions, target.escaped, export, comments.skipped, unreadable, resumed)
