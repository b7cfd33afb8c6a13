"""Sources that give rows and not files: a function of the user's, as FILE.py:FUNCTION, and a query."""

import json
import os
import re
import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from modsift.core.errors import ModsiftError, NetworkError, needs_extra, quoted
from modsift.core.urls import PASSWORD, split_password

if TYPE_CHECKING:
    from sqlalchemy import URL


_BATCH_ROWS = 2000


def function_of(source: str) -> tuple[Path, str] | None:
    found = re.fullmatch(r"(.+\.py)(?::(\w+))?", source)
    return (Path(found[1]), found[2] or "rows") if found else None


def _plain(value: Any) -> Any:
    """Return a value that JSON lacks: a time, bytes, or one of NumPy's numbers."""
    if isinstance(value, bytes):
        return value.decode()
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def write_rows(rows: Iterable[Mapping[str, object]], target: Path) -> None:
    """Write the rows as JSON Lines."""
    with target.open("w", encoding="utf-8") as file:
        for number, row in enumerate(rows, start=1):
            try:
                file.write(json.dumps(dict(row), default=_plain) + "\n")
            except UnicodeDecodeError:
                raise ModsiftError(
                    f"Row {number} of the source holds bytes that are not UTF-8 text. "
                    "Convert that column in the query or the function, or leave it out."
                ) from None


def function_rows(path: Path, name: str) -> Iterator[Mapping[str, object]]:
    """Call the function, and yield the mappings that it gives."""
    path.stat()
    sys.path.insert(0, str(path.parent))  # as for a script, so that it can import its neighbours
    try:
        function = runpy.run_path(str(path)).get(name)
        if not callable(function):
            raise ModsiftError(f"{path} has no function '{name}'.")
        for row in function():
            if not isinstance(row, Mapping):
                raise ModsiftError(
                    f"{path}: {name}() gave a {type(row).__name__}. It must give one dict for each row; "
                    "from a DataFrame, return frame.to_dict('records')."
                )
            yield {str(key): value for key, value in row.items()}
    except ModsiftError:
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise ModsiftError(f"{where}: {type(error).__name__}: {quoted(str(error), 500)}") from error
    finally:
        sys.path.remove(str(path.parent))


def _to_connect(address: "URL", password: str | None) -> "URL":
    if address.get_backend_name() == "sqlite":
        Path(address.database or "").stat()  # or connecting would create the file
        return address
    driver = "postgresql" if address.drivername == "postgres" else address.drivername
    return address.set(drivername=driver, password=password)


def query_rows(url: str, query: str) -> Iterator[dict[str, object]]:
    """Yield the query's rows, from a transaction that is never committed. No message holds the password."""
    with needs_extra("database", "A source in a database"):
        from sqlalchemy import NullPool, create_engine, exc, make_url
    url, password = split_password(url)
    password, connected = password or os.environ.get(PASSWORD), False
    try:
        with create_engine(_to_connect(make_url(url), password), poolclass=NullPool).connect() as connection:
            connected = True
            connection.execution_options(yield_per=_BATCH_ROWS, no_parameters=True, postgresql_readonly=True)
            result = connection.exec_driver_sql(query)
            names = list(result.keys())
            if len(set(names)) < len(names):
                raise ModsiftError(f"{url}: the query gives two columns one name. Rename one with AS.")
            yield from (dict(zip(names, row, strict=True)) for row in result)
    except ImportError as error:
        raise ModsiftError(
            f"{url} needs the driver {error.name}. Install it, or name another, as mysql+pymysql:// does."
        ) from None
    except (exc.SQLAlchemyError, ValueError) as error:
        cause = str(error.orig if isinstance(error, exc.DBAPIError) else error).strip().partition("\n")[0]
        cause = cause.replace(password, "…") if password else cause
        if connected:
            raise ModsiftError(f"{url}: the query failed: {quoted(cause, 300)}. Correct --query.") from None
        refused = any(word in cause for word in ("password", "denied", "does not exist"))
        kind = NetworkError if isinstance(error, exc.OperationalError) and not refused else ModsiftError
        raise kind(
            f"Cannot connect to {url} ({cause}). Check the URL, and the password in ${PASSWORD}."
        ) from None
