"""Copying a whole queue as it is at one moment. The copy is a SQLite file, wherever the queue is."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, MetaData, Table, Text, cast, func, inspect, select

from modsift.core.errors import ModsiftError
from modsift.core.urls import SQLITE
from modsift.queue.store.database import VERSION_TABLE, WAIT_SECONDS, Database
from modsift.queue.store.schema import events, items, metadata

_HEADER, _PREFIX, _ROWS = b"SQLite format 3\0", "modsift_", 1000


def is_sqlite(head: bytes) -> bool:
    """Return whether a file that starts with these bytes is a database."""
    return head.startswith(_HEADER)


def _damaged(database: object) -> ModsiftError:
    return ModsiftError(f"The database {database} is damaged. Restore it from an earlier backup.")


@contextmanager
def _opened(file: Path, original: str | None = None) -> Iterator[sqlite3.Connection]:
    try:
        address = f"{file.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(address, WAIT_SECONDS, uri=True)) as connection, connection:
            yield connection
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT:
            raise _damaged(original or file) from None
        raise ModsiftError(f"Cannot copy the database {file} ({error}).") from None


def is_queue(file: Path) -> bool:
    with _opened(file) as connection:
        found = connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [VERSION_TABLE])
        return bool(found.fetchone())


def copy_sqlite(source: Path, target: Path) -> None:
    """The copy has what is still in the write-ahead log, and the source's writers do not wait for it."""
    with _opened(source) as old, closing(sqlite3.connect(target)) as new:
        old.execute("BEGIN")
        old.execute("SELECT count(*) FROM sqlite_master")  # `backup` would wait for a lock without end
        new.execute("PRAGMA synchronous=OFF")
        old.backup(new)


def _copy_postgresql(database: Database, target: Path) -> None:
    with database.connected() as old, Database(f"{SQLITE}{target}", create=True) as copy:
        old.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        with copy.connected() as new:
            copy.upgrade(new, database.format_of(old))
            tables = MetaData()
            tables.reflect(new, only=lambda name, _: name != VERSION_TABLE)
            for table in tables.sorted_tables:
                columns = [cast(each, Text) if isinstance(each.type, JSON) else each for each in table.c]
                query = select(*columns).execution_options(yield_per=_ROWS)
                insert = f"INSERT INTO {table.name} VALUES ({','.join('?' * len(columns))})"
                with old.execute(query) as rows:
                    for some in rows.partitions():
                        new.exec_driver_sql(insert, list(map(tuple, some)))
            new.commit()


def snapshot(url: str, target: Path) -> int:
    """Copy a queue, and return how many items it has. It is not migrated: an older server may use it."""
    with Database(url) as database:
        if database.is_sqlite:
            with database.connected() as connection:
                database.format_of(connection)
            copy_sqlite(Path(database.url.removeprefix(SQLITE)), target)
        else:
            _copy_postgresql(database, target)
    with _opened(target, database.url) as copy:
        # Damage would otherwise pass into every backup, until no sound one is left.
        if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise _damaged(database.url)
        return copy.execute(f"SELECT count(*) FROM {items.name}").fetchone()[0]


def _next_event() -> int:
    """A webhook's receiver orders events by their numbers, and has seen some that the copy lacks.

    The clock's milliseconds are past those, and past those of an earlier restore of the same copy.
    """
    return time.time_ns() // 1_000_000


def resume(file: Path) -> None:
    """Make a copy fit to take its original's place."""
    with Database(f"{SQLITE}{file}") as database, database.writing() as connection:
        last = connection.scalar(select(func.max(events.c.seq))) or 0
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (events.name,))
        counter = events.name, max(last, _next_event())
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", counter)


def _fill(cursor: Any, table: Table, source: sqlite3.Connection) -> None:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    with cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as stream:
        for row in source.execute(f"SELECT {names} FROM {table.name}"):
            stream.write_row(row)
    if (serial := table.autoincrement_column) is not None:
        used = f"SELECT max({serial.name}) FROM {table.name}"
        if table is events:
            used = f"SELECT seq FROM sqlite_sequence WHERE name = '{table.name}'"
        counter = table.name, serial.name, source.execute(used).fetchone()[0]
        cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s::bigint)", counter)
    cursor.execute(f"ANALYZE {table.name}")


@contextmanager
def loaded(file: Path, url: str) -> Iterator[None]:
    """Put a resumed copy into an empty PostgreSQL database, which stays empty unless the block succeeds."""
    import psycopg

    with Database(url, create=True) as database, database.connected() as connection, _opened(file) as source:
        if any(name.startswith(_PREFIX) for name in inspect(connection).get_table_names()):
            raise ModsiftError(f"{database.url} holds a queue already. Name an empty database with --queue.")
        database.upgrade(connection)
        try:
            for table in metadata.sorted_tables:
                _fill(connection.connection.cursor(), table, source)
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0]  # the other lines may quote a row
            raise ModsiftError(f"Cannot fill {database.url} ({cause}). Nothing was restored.") from None
        yield
        connection.commit()
