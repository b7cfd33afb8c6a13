"""The error that users see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class ModsiftError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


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
