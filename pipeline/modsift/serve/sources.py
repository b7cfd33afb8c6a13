"""The models that a command line names."""

import re
from collections.abc import Sequence
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.core.settings import check_name


def split_name(given: str) -> tuple[str, str]:
    """Return the two sides of NAME=MODEL, or an empty name. A folder's own name may hold '='."""
    found = re.fullmatch(r"([^=/]*)=(.+)", given)
    return (check_name(found[1]), found[2]) if found and not Path(given).exists() else ("", given)


def named_sources(given: Sequence[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for name, source in map(split_name, given):
        if not name and given[1:]:
            raise ModsiftError(f"Each of several models needs a name, as in forum={source}.")
        if name in sources:
            raise ModsiftError(f"Two models are named {name}.")
        sources[name] = source
    return sources
