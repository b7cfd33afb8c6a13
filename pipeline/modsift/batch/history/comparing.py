"""Comparing rows, as they are scored, with what an earlier version made of them.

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

from modsift.batch.comments import Part
from modsift.batch.history.folder import CHANGES, INDEX, Count, Outcome, change
from modsift.batch.outputs import Output, distinct
from modsift.batch.predict import Watch
from modsift.bundle.rule import DecisionRule
from modsift.core.errors import ModsiftError
from modsift.data.cells import plain
from modsift.data.context import as_id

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
def read_index(path: Path) -> Iterator[Find]:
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
def write_index(path: Path) -> Iterator[Add]:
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
            find = stack.enter_context(read_index(self.earlier / INDEX)) if self.earlier else None
            add = stack.enter_context(write_index(self.draft / INDEX))
            path = self.draft / CHANGES
            write = stack.enter_context(Output(path).open(path, changes_schema))
            yield watch
            self.check_rows(self._pairs.total())
