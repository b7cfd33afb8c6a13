"""A SQLite file, which is opened read-only."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from modsift.core.errors import ModsiftError, quoted
from modsift.data.cells import plain
from modsift.data.readers.sheet import Reading, TypedSheet, table_among

_COLUMNS = """
select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c
where (t.type = 'table' and t.sql not like 'create virtual%' or t.type = 'view' and t.name = ? collate nocase)
and t.name not like 'sqlite%'
"""


def _decoded(text: bytes) -> str | bytes:
    """SQLite stores any bytes as text. Those that are none stay bytes, for an error that names their row."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text


class SqliteFile(TypedSheet):
    """The rows of the query, of the table that is named, or of the one table that holds `columns`."""

    def __init__(self, path: Path, name: str, columns: Sequence[str], reading: Reading) -> None:
        super().__init__(name, columns)
        self.path = path
        with self._open() as database:
            self._query = reading.query or self._whole_table(database, reading.sheet)
            self.header = [column[0] for column in database.execute(self._query).description or ()]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", uri=True)) as database:
                database.text_factory = _decoded
                yield database
        except sqlite3.Error as error:
            raise ModsiftError(f"{self.name}: SQLite answers {quoted(str(error), 200)}.") from error

    def _whole_table(self, database: sqlite3.Connection, named: str | None) -> str:
        tables: dict[str, set[str]] = {}
        for table, column in database.execute(_COLUMNS, [named]):
            tables.setdefault(table, set()).add(plain(column))
        table = table_among(tables, self.columns, named, self.name)
        self.heading = f"Its table {quoted(table)}"
        return 'select * from "{}"'.format(table.replace('"', '""'))

    def values(self) -> Iterator[tuple[int, Sequence[Any]]]:
        with self._open() as database:
            yield from enumerate(database.execute(self._query), start=1)
