"""Scoring files, some rows at a time."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import pyarrow as pa
from tqdm import tqdm

from modsift.batch.checkpoint import Checkpoint, checkpointed
from modsift.batch.comments import Comments, Part, local_sources, open_sources
from modsift.batch.outputs import Output
from modsift.batch.scoring import Job, Submit, local_scorers, result_schema, without_removals
from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.fetch import local_files
from modsift.core.files import StrPath, local_path
from modsift.data.readers.sheet import Reading
from modsift.data.source import Source
from modsift.rules.book import RuleBook

CHUNK_ROWS, CHUNK_CHARACTERS = 4096, 5_000_000
LOGGED_SECONDS = 10
"""Between reports of progress, when they go to a log and not to a terminal."""

T = TypeVar("T")
Watch = Callable[[Part, pa.Table, pa.Table], None]
"""Takes a part, its results, and its rows as they are written."""
Watcher = Callable[[list[str], pa.Schema], AbstractContextManager[Watch]]
"""Takes the source's header, and the schema of the output."""


class Scored(NamedTuple):
    rows: int
    actions: Counter[str]
    escaped: int
    """The cells that a spreadsheet would have run as formulas."""
    export: str | None
    """What the source was read as, unless it is a plain table."""
    skipped: int
    """The export's entries that are no comments."""
    unreadable: int
    """The rows that are mostly in a script or a language that the model cannot read."""
    resumed: int
    """The rows that an earlier run had scored."""
    unknown: list[str]
    """The fields of `Author` that some rule reads, and for which the source has no column."""
    notes: list[str]
    """What the source lacks, and what kinds of files and entries were left out."""


def _check_output(output: Path, source: Source) -> None:
    local = local_sources(source)
    if local and output.is_file() and any(map(output.samefile, local_files(local).values())):
        raise ModsiftError(
            f"{output} is the input file, or one of them. Give the output another name or folder."
        )


def _output_schema(header: Sequence[str], results: pa.Schema, version: str | None) -> pa.Schema:
    added = list(results)
    if version:
        added.append(pa.field("model_version", pa.string()))
    own = {"reason", "rule"}.intersection(header)  # a source may well say why a comment was reported
    added = [each.with_name(f"action_{each.name}") if each.name in own else each for each in added]
    for each in added:
        if each.name in header:
            raise ModsiftError(f"The input has a column '{each.name}' already. Rename or remove it.")
    return pa.schema([*(pa.field(name, pa.string()) for name in header), *added])


def _output_rows(part: Part, results: pa.Table, version: str | None, schema: pa.Schema) -> pa.Table:
    columns = [*part.columns, *results.drop_columns("unreadable").columns]
    if version:
        columns.append(pa.repeat(version, len(results)))
    return pa.table(columns, schema=schema)


def _progress() -> tqdm:
    pause = 0.1 if sys.stderr.isatty() else LOGGED_SECONDS
    return tqdm(unit=" rows", unit_scale=True, mininterval=pause, delay=pause / 10)


def parts_of(comments: Comments) -> Iterator[Part]:
    return comments.parts(CHUNK_ROWS, CHUNK_CHARACTERS)


def _scorers(
    comments: Comments, job: Job, checkpoint: Checkpoint, jobs: int, ray: str | None
) -> AbstractContextManager[Submit]:
    if ray is None:
        return local_scorers(job, checkpoint, jobs)
    with needs_extra("ray", "--ray"):
        from modsift.batch.cluster import ray_scorers
    keyed = ((checkpoint.key(part), part) for part in parts_of(comments))
    return ray_scorers(job, checkpoint, ray, keyed)


def _started(
    comments: Comments, checkpoint: Checkpoint, submit: Submit
) -> Iterator[tuple[Part, Callable[[], pa.Table], bool]]:
    """Yield each part, what waits for its results, and whether an earlier run saved them."""
    earlier = checkpoint.keys()
    for part in parts_of(comments):
        key = checkpoint.key(part)
        saved = checkpoint.load(key)
        if saved is None:
            yield part, submit(key, part), False
        else:
            yield part, partial(pa.table, saved), key in earlier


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
    book: RuleBook | None = None,
    author: Mapping[str, str | None] | None = None,
) -> Scored:
    """Write the source's rows to the file `output`, with the prediction and each label's score.

    This process reads and writes every row, whoever scores it. So `jobs` and `ray` cannot change the output.
    `watcher` sees every row too, with its cell in the column `extra`. If it fails, the job can be resumed.
    The rules of `book` imply `band`. `author` has the columns of the fields of `Author` that they read.
    """
    if jobs > 1 and ray is not None:
        raise ModsiftError("Give --jobs or --ray, not both. Ray uses every CPU of its cluster.")
    output = local_path(output)
    _check_output(output, source)
    band = band or book is not None
    job = Job(model if band else without_removals(model), band, book)
    needs = [key for rule in book.rules.rules if rule.author for key in rule.author.needs] if book else []
    wanted = {key: (author or {}).get(key) for key in needs}
    target, actions = Output(output, verbatim), Counter[str]()
    count = unreadable = resumed = 0
    with open_sources(source, reading.query) as files:
        texts = [text] if isinstance(text, str) else text
        comments = Comments(files, model.inputs, texts, reading, extra, wanted)
        schema = _output_schema(comments.header, result_schema(job), version)
        with (
            checkpointed(output, job.model, band, book) as checkpoint,
            _scorers(comments, job, checkpoint, jobs, ray) as submit,
            target.open(checkpoint.draft, schema) as write,
            watcher(comments.header, schema) if watcher else nullcontext() as watch,
            _progress() as progress,
        ):
            for part, wait, is_resumed in _ahead(_started(comments, checkpoint, submit), 3 * (jobs - 1)):
                results = wait()
                rows = _output_rows(part, results, version, schema)
                write(rows)
                if watch:
                    watch(part, results, rows)
                if band:
                    actions.update(results["action"].to_pylist())
                count += len(rows)
                unreadable += int(results["unreadable"].to_numpy().sum())
                resumed += len(rows) if is_resumed else 0
                progress.update(len(rows))
    export = comments.export.title if comments.export else None
    unknown = [key for key in wanted if key not in comments.author]
    skipped, notes = comments.skipped, comments.notes()
    return Scored(count, actions, target.escaped, export, skipped, unreadable, resumed, unknown, notes)
