"""The error that users see."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path

NETWORK_STATUS = 75
PRIVATE = "MODSIFT_PRIVATE"
"""Set where messages are sent on to Prefect: they then quote nothing from the data."""


class ModsiftError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


class NetworkError(ModsiftError):
    """A fault that may pass. The command line exits with NETWORK_STATUS, so that a flow knows to retry."""


def quoted(cell: str, most: int = 40) -> str:
    """Return a cell of the user's data for a message. In a broken file, any cell may be a comment."""
    return "'…'" if os.environ.get(PRIVATE) else repr(cell[:most])


def nearest(name: str, valid: Iterable[str]) -> str:
    """Return the valid name that is most like `name`."""
    return get_close_matches(name, list(valid), n=1, cutoff=0)[0]


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModsiftError(
            f"{purpose} needs the package {error.name}. Install modsift with its '{extra}' extra: "
            f"modsift[{extra}]."
        ) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in the error of a full disk, which a failed write reports with no file's name."""
    try:
        yield
    except OSError as error:
        drafted = ".tmp-" in str(error.filename)
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and (not error.filename or drafted):
            advice = f"{os.strerror(error.errno)}. Free some space there, and try again."
            raise OSError(error.errno, advice, str(path)) from error
        raise


def message_of(error: ModsiftError | OSError) -> str:
    """Return the error as a user reads it, with the path of a file that could not be read or written."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def require(package: str) -> None:
    """Fail as an import would if a package that another process needs is not installed."""
    if not find_spec(package):
        raise ModuleNotFoundError(name=package)
