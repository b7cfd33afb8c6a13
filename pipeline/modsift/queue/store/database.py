"""A connection to the queue, on SQLite or PostgreSQL. All that differs between the two is here."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, Insert, Row, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from modsift.core.errors import ModsiftError
from modsift.core.urls import PASSWORD, check_queue, split_password
from modsift.queue.records import UnavailableError
from modsift.queue.store.schema import CONVERSIONS, storable_json

VERSION_TABLE = "modsift_format"
WAIT_SECONDS, _ROWS, _LOCKS = 5, 500, 64
_MIGRATING = threading.RLock()
"""Alembic keeps its context in a module."""
_LASTING = ("password", "denied", "does not exist", "not a database", "malformed")
"""Words of the errors that waiting does not cure."""


def _alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "modsift:migrations/queue")
    return config


@cache
def _formats() -> list[str]:
    """Return the queue's formats, today's first."""
    return [each.revision for each in ScriptDirectory.from_config(_alembic_config()).walk_revisions()]


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _sqlite(address: URL, create: bool) -> Engine:
    path = Path(address.database or "")
    if not path.is_file():
        if not create:
            raise ModsiftError(f"There is no queue at {path}. `modsift serve --queue` makes one.")
        path.touch(0o600)
    options = {"timeout": WAIT_SECONDS, "isolation_level": None}
    # A connection loses its cached pages when another writes, so the one that was used last goes first.
    engine = create_engine(
        address, connect_args=options, hide_parameters=True, max_overflow=-1, pool_use_lifo=True
    )
    event.listen(engine, "connect", _set_up_sqlite)
    return engine


def _postgresql(address: URL) -> Engine:
    options = {"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": 6000 * WAIT_SECONDS}
    return create_engine(
        address.set(drivername="postgresql+psycopg"),
        connect_args=options,
        hide_parameters=True,
        pool_timeout=WAIT_SECONDS,
    )


class Database:
    """The queue at a URL. Its first use makes its tables, or migrates them."""

    def __init__(self, url: str, create: bool = False) -> None:
        self.url, password = split_password(url)
        self._password, self._create, self._ready = password or os.environ.get(PASSWORD), create, False
        try:
            address = make_url(check_queue(self.url))
        except (exc.ArgumentError, ValueError) as error:
            raise ModsiftError(f"The queue: {error}.") from None
        self.is_sqlite = address.get_backend_name() == "sqlite"
        self._engine = (
            _sqlite(address, create) if self.is_sqlite else _postgresql(address.set(password=self._password))
        )
        self._file = Path(address.database or "").resolve() if self.is_sqlite else None
        self._identity = self._file and self._file.stat()
        self._writer = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    def _check_file(self) -> None:
        """SQLite goes on using a file that was deleted or replaced, and nobody would ever read it."""
        if not (self._file and self._identity):
            return
        with suppress(OSError):
            if os.path.samestat(self._file.stat(), self._identity):
                return
        raise UnavailableError(f"The file of {self.url} was deleted or replaced. Start the server again.")

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """SQLite has one writer at a time, and its own way to wait is to sleep and try again."""
        if not self.is_sqlite:
            yield
            return
        if not self._writer.acquire(timeout=WAIT_SECONDS):
            raise UnavailableError(f"The queue {self.url} is unavailable (database is locked).")
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        """Yield a connection to the tables as they are, in whatever format."""
        self._check_file()
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            # Only the first line: the others may quote a row.
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            cause = cause.replace(self._password, "…") if self._password else cause
            if not self._ready and any(words in cause for words in _LASTING):
                advice = "Check the URL" + ("" if self.is_sqlite else f", and the password in ${PASSWORD}")
                raise ModsiftError(f"Cannot open the queue {self.url} ({cause}). {advice}.") from None
            raise UnavailableError(f"The queue {self.url} is unavailable ({cause}).") from None

    def format_of(self, connection: Connection) -> str | None:
        """Return the format of the tables, or None if they may yet be made."""
        options = {"version_table": VERSION_TABLE}
        found = MigrationContext.configure(connection, opts=options).get_current_revision()
        if found is None and not self._create:
            raise ModsiftError(f"{self.url} holds no queue. `modsift serve --queue` makes one.")
        if found not in (None, *_formats()):
            raise ModsiftError(f"{self.url} has queue format {found}. Upgrade modsift.")
        return found

    def upgrade(self, connection: Connection, format: str | None = None) -> None:
        """Bring the tables to a format, by default today's. The caller commits."""
        config = _alembic_config()
        config.attributes = {"version_table": VERSION_TABLE, "connection": connection}
        with _MIGRATING:
            # Two servers may start at once.
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if self.is_sqlite else "SELECT pg_advisory_xact_lock(hashtext('modsift'))"
            )
            command.upgrade(config, format or "head")

    def migrate(self) -> None:
        """Bring the tables to today's format, in one transaction."""
        with _MIGRATING, self.connected() as connection:
            if self.format_of(connection) != _formats()[0]:
                self.upgrade(connection)
                connection.commit()
        self._ready = True

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if not self._ready:
            self.migrate()
        with self.connected() as connection:
            yield connection

    @contextmanager
    def writing(self, flush: bool = True) -> Iterator[Connection]:
        """Yield a transaction, which is on disk when the block ends.

        Without `flush`, SQLite only hands it to the operating system, so it outlives a kill but no power cut.
        """
        with self.reading() as connection, self._alone(), connection.begin():
            if self.is_sqlite:
                if connection.info.get("flush", True) != flush:
                    connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if flush else 'NORMAL'}")
                    connection.info["flush"] = flush
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
        self._check_file()

    def take_turns(self, connection: Connection, names: Iterable[str]) -> None:
        """Wait for other transactions that have any of these names. A row that is new cannot be locked."""
        if self.is_sqlite:
            return
        locks = sorted({zlib.crc32(each.encode()) % _LOCKS for each in names})
        if locks:
            statement = "SELECT pg_advisory_xact_lock(hashtext('modsift'), k) FROM unnest(%s::int[]) k"
            connection.exec_driver_sql(statement, (locks,))

    def insert_new(self, table: Table) -> Insert:
        """Return an INSERT that passes over a row whose key is taken."""
        return (sqlite.insert if self.is_sqlite else postgresql.insert)(table).on_conflict_do_nothing()

    def insert_many(self, connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """Do the same for rows with the same keys, in a third of the time that executemany takes."""
        names = ", ".join(rows[0])
        statement = f"INSERT INTO {table.name} ({names}) {{}} ON CONFLICT DO NOTHING"
        if not self.is_sqlite:
            records = f"SELECT {names} FROM json_populate_recordset(NULL::{table.name}, %s::json)"
            connection.exec_driver_sql(statement.format(records), (storable_json(rows),))
            return
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        for name, cells in columns.items():
            if convert := CONVERSIONS.get(type(table.c[name].type)):
                cells[:] = [None if each is None else convert(each) for each in cells]
        places = f"({','.join('?' * len(columns))})"
        ordered = zip(*columns.values(), strict=True)
        while some := list(islice(ordered, _ROWS)):
            values = f"VALUES {','.join([places] * len(some))}"
            connection.exec_driver_sql(statement.format(values), tuple(chain.from_iterable(some)))

    def latest_by_key(
        self, connection: Connection, table: Table, keys: Collection[int]
    ) -> dict[int, Row[Any]]:
        """Return the last row that has each key, by one step in the index of the table's keys."""
        if not keys:
            return {}
        latest = f"SELECT seq FROM {table.name}_keys WHERE key = k.value ORDER BY seq DESC LIMIT 1"
        listed = ",".join(map(str, sorted(keys)))
        if self.is_sqlite:
            source, given = "json_each(?) k", f"[{listed}]"
        else:
            source, given = "unnest(%s::bigint[]) k(value)", f"{{{listed}}}"
        statement = f"SELECT k.value, t.* FROM {source} CROSS JOIN {table.name} t WHERE t.seq = ({latest})"
        return {row[0]: row for row in connection.exec_driver_sql(statement, (given,)).all()}

    def scrub(self) -> None:
        """Drop the copies of deleted text that SQLite's write-ahead log still holds."""
        if self.is_sqlite:
            with self.reading() as connection, self._alone():
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise UnavailableError(f"Another program is reading {self.url}. Try again.")
