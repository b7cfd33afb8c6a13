"""Bringing a history's scores to the live version, and finding the rows that changed.

Each row's outcome is kept under a hash of the row, in SQLite, since they need not fit in memory.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import blake2b
from itertools import repeat
from pathlib import Path

import pyarrow as pa

from modsift.batch.comments import Part, local_sources
from modsift.batch.history.folder import (
    CHANGES,
    INDEX,
    SUMMARY,
    Count,
    HistoryFolder,
    Outcome,
    Summary,
    Version,
    change,
)
from modsift.batch.history.settings import HistorySettings
from modsift.batch.outputs import Output, distinct
from modsift.batch.predict import Watch, score_files
from modsift.bundle.rule import DecisionRule
from modsift.core.errors import ModsiftError
from modsift.core.fetch import local_files
from modsift.core.files import write_json
from modsift.data.cells import plain
from modsift.data.records import as_id
from modsift.registry.models import ModelRegistry

_SCHEMA = """
pragma journal_mode = off;
pragma temp_store = file;
create table outcomes (code integer primary key, label text, action text, flagged integer);
create table rows (key blob primary key, code integer) without rowid;
create temp table arrivals (key blob, code integer);
"""
Find = Callable[[Sequence[bytes]], list[Outcome | None]]
Add = Callable[[Sequence[bytes], Sequence[Outcome]], None]
_COLUMNS = ["change", "previous_prediction", "previous_action"]
LEAST_KEPT = 0.75
"""A history with less than this share of its last size is taken for an export that went wrong."""


def _hash(cells: Sequence[str]) -> bytes:
    # No UTF-8 holds the byte 0xff, so different cells never give the same bytes.
    joined = b"\xff".join([cell.encode() for cell in cells])
    return blake2b(joined, digest_size=16).digest()


def row_keys(part: Part, header: Sequence[str]) -> list[bytes]:
    """Return what each row is known by, wherever it stands: its id and text, or with no id, all its cells."""
    names, keys = [f"{plain(name)}\0" for name in header], []
    for id, text, cells in zip(
        map(as_id, part.extra), part.texts, zip(*part.columns, strict=True), strict=True
    ):
        if id:
            keys.append(_hash([id, text]))
        else:
            # Another file may add columns, which are empty in this row, or put them in another order.
            filled = sorted(name + cell for name, cell in zip(names, cells, strict=True) if cell)
            keys.append(_hash(["", text, *filled]))
    return keys


@contextmanager
def _explained(message: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise ModsiftError(message.replace("{error}", str(error))) from error


@contextmanager
def _read_index(path: Path) -> Iterator[Find]:
    """Yield what gives each key's outcome, or None for a row that is not in the index."""

    def find(keys: Sequence[bytes]) -> list[Outcome | None]:
        query = f"select key, code from rows where key in ({','.join('?' * len(keys))})"
        with _explained(damaged):
            found = {key: outcomes[code] for key, code in database.execute(query, keys)}
        return list(map(found.get, keys))

    damaged = f"Cannot read {path} ({{error}}). Delete {path.parent} to go on without its scores."
    address = f"{path.absolute().as_uri()}?immutable=1&mode=ro"
    with _explained(damaged), closing(sqlite3.connect(address, uri=True)) as database:
        outcomes = {
            code: Outcome(label, action, None if flagged is None else bool(flagged))
            for code, label, action, flagged in database.execute("select * from outcomes")
        }
        yield find


@contextmanager
def _write_index(path: Path) -> Iterator[Add]:
    """Yield what adds rows to a new index. Of rows with one key, which are one comment, the last counts."""
    codes: dict[Outcome, int] = {}

    def add(keys: Sequence[bytes], outcomes: Sequence[Outcome]) -> None:
        coded = [codes.setdefault(each, len(codes)) for each in outcomes]
        database.executemany("insert into arrivals values (?, ?)", zip(keys, coded, strict=True))

    failed = f"Cannot write {path} ({{error}}). It needs room there and in TMPDIR."
    with _explained(failed), closing(sqlite3.connect(path)) as database:
        database.executescript(_SCHEMA)
        yield add
        # One sort on disk is much quicker than putting each key in its place as it comes.
        database.execute("insert or replace into rows select * from arrivals order by key, rowid")
        database.executemany(
            "insert into outcomes values (?, ?, ?, ?)", [(code, *each) for each, code in codes.items()]
        )
        database.commit()


@dataclass(frozen=True)
class Comparison:
    rule: DecisionRule
    draft: Path
    """The folder for the changed rows and the new index."""
    earlier: Path | None
    """The folder of the earlier version's index."""
    same_labels: bool
    check_rows: Callable[[int], None]
    """Takes the number of rows at the end, while a failure still leaves the scored parts for the next run."""
    _pairs: Counter[tuple[Outcome | None, Outcome]] = field(default_factory=Counter)

    def _change(self, before: Outcome | None, after: Outcome) -> str | None:
        return change(before, after, self.same_labels) if before else None

    def counts(self) -> list[Count]:
        return [
            Count(before=before, after=after, change=self._change(before, after), rows=rows)
            for (before, after), rows in self._pairs.most_common()
        ]

    @contextmanager
    def watching(self, header: list[str], schema: pa.Schema) -> Iterator[Watch]:
        """Yield what takes each scored part. `header` is the source's, and `schema` that of the scores."""
        outcome_of, change_of = cache(partial(Outcome.of, self.rule)), cache(self._change)
        names = distinct([*_COLUMNS, *schema.names])
        changes_schema = pa.schema(zip(names, [pa.string()] * len(_COLUMNS) + schema.types, strict=True))

        def watch(part: Part, results: pa.Table, rows: pa.Table) -> None:
            keys = row_keys(part, header)
            actions = results["action"].to_pylist() if "action" in results.column_names else repeat("")
            now = list(map(outcome_of, results["prediction"].to_pylist(), actions))
            add(keys, now)
            pairs = list(zip(find(keys) if find else [None] * len(now), now, strict=True))
            self._pairs.update(pairs)
            changed = {
                row: (kind, before.label, before.action)
                for row, (before, after) in enumerate(pairs)
                if before and (kind := change_of(before, after))
            }
            if changed:
                columns = [*zip(*changed.values(), strict=True), *rows.take(list(changed)).columns]
                write(pa.table(columns, schema=changes_schema))

        with ExitStack() as stack:
            find = stack.enter_context(_read_index(self.earlier / INDEX)) if self.earlier else None
            add = stack.enter_context(_write_index(self.draft / INDEX))
            path = self.draft / CHANGES
            write = stack.enter_context(Output(path).open(path, changes_schema))
            yield watch
            self.check_rows(self._pairs.total())


@dataclass(frozen=True)
class History:
    registry: ModelRegistry
    settings: HistorySettings
    folder: HistoryFolder

    @property
    def scores(self) -> Path:
        return self.folder.scores(self.settings.output_format)

    def summary(self) -> Summary | None:
        """Return that of the last rescoring that finished."""
        return self.folder.summary(self.folder.current)

    def is_due(self) -> bool:
        """Return whether a version is live whose scores are not here. This opens no model and no source."""
        index, last = self.registry.index(), self.summary()
        if index.live is None:
            return False
        if last is None or not self.scores.is_file():
            return True
        live = index.versions[index.live - 1]
        return last.version.digest != live.digest or last.settings != self.settings.digest

    def _check_apart(self) -> None:
        output, local = self.folder.path.resolve(), local_sources(self.settings.source)
        files = local_files(local).values() if local else ()
        ours = (output / self.folder.current.name, output / self.folder.previous.name)
        if any(output.is_relative_to(Path(each).resolve()) for each in local) or any(
            path.resolve().parent in ours for path in files
        ):
            raise ModsiftError(
                f"history.source takes in {self.folder.path}, so the scores would be read as history. "
                "Narrow it, or name another history.output."
            )

    def _check_rows(self, rows: int, before: int) -> None:
        if not rows:
            raise ModsiftError("The history has no rows. Check history.source.")
        if rows < LEAST_KEPT * before:
            raise ModsiftError(
                f"The history has {rows:,} rows, and had {before:,}, so its scores are kept as they were. "
                "Check that history.source is whole. If it is, run: "
                f"modsift rescore {self.registry.dataset} --shrunk"
            )

    def rescore(self, again: bool = False, shrunk: bool = False) -> bool:
        """Score the history with the live version if that is due, or `again`. Return whether it was done.

        Unless the user knows that it has `shrunk`, a much smaller history replaces no scores.
        """
        folder, settings, dataset = self.folder, self.settings, self.registry.dataset
        with folder.locked():
            index = self.registry.index()
            number = index.resolve(dataset, "live")
            live = index.versions[number - 1]
            if not (again or self.is_due()):
                return False
            self._check_apart()
            last, earlier = self.summary(), folder.summary(folder.previous)
            before = last.rows if last else 0
            # A version that scores again is compared once more with the one before it.
            is_new = last is not None and last.version.digest != live.digest
            if is_new:
                earlier = last
            compared = (folder.current if is_new else folder.previous) if earlier else None
            model = self.registry.load(live)
            with folder.drafting(live.digest, keep_current=is_new) as draft:
                same_labels = earlier is not None and earlier.version.has_labels(model.labels)
                check_rows = partial(self._check_rows, before=0 if shrunk else before)
                comparison = Comparison(model.rule, draft, compared, same_labels, check_rows)
                scored = score_files(
                    model,
                    settings.source,
                    draft / self.scores.name,
                    settings.text,
                    settings.reading,
                    band=settings.band and model.rule.band is not None,
                    version=f"{dataset}@{number}",
                    jobs=settings.jobs,
                    ray=settings.ray,
                    extra=settings.id,
                    watcher=comparison.watching,
                )
                summary = Summary(
                    dataset=dataset,
                    version=Version(number=number, digest=live.digest, labels=model.labels),
                    earlier=earlier.version if earlier else None,
                    settings=settings.digest,
                    counts=comparison.counts(),
                    fewer=max(before - scored.rows, 0),
                )
                write_json(draft / SUMMARY, summary.model_dump())
        return True
