"""A source that is a query on a database, through SQLAlchemy."""

import os
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import URL, NullPool, create_engine, exc, make_url

from modsift.core.errors import ModsiftError, NetworkError, quoted
from modsift.core.urls import PASSWORD, split_password

_BATCH_ROWS = 2000


def _address(url: str, password: str | None) -> URL:
    address = make_url(url)
    if address.get_backend_name() == "sqlite":
        Path(address.database or "").stat()  # or connecting would create the file
        return address
    driver = "postgresql" if address.drivername == "postgres" else address.drivername
    return address.set(drivername=driver, password=password)


def query_rows(url: str, query: str) -> Iterator[dict[str, object]]:
    """Yield the query's rows, from a transaction that is never committed. No message holds the password."""
    url, password = split_password(url)
    password, connected = password or os.environ.get(PASSWORD), False
    try:
        with create_engine(_address(url, password), poolclass=NullPool).connect() as connection:
            connected = True
            connection.execution_options(yield_per=_BATCH_ROWS, no_parameters=True, postgresql_readonly=True)
            result = connection.exec_driver_sql(query)
            if len(set(names := list(result.keys()))) < len(names):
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
