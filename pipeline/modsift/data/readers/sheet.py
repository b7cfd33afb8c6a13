"""What every format provides: a header, and rows of strings."""

import json
import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from modsift.core.errors import ModsiftError, quoted
from modsift.core.limits import MAX_LINE, MAX_TEXT

HEADER_LINES = 50
"""The header is looked for this far down."""
_TITLE_LINES = 3
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")

Rows = Iterator[tuple[int, list[str]]]
"""Each row's line, or its number in a format without lines, and its cells."""


class Reading(NamedTuple):
    """What the user has said about the files."""

    encoding: str = "utf-8"
    sheet: str | None = None
    quotes: bool = True


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


def as_text(value: Any) -> str:
    """Return a typed cell as it would be typed."""
    match value:
        case str():
            # Exports that cut a text in the middle of an emoji leave half of it, which has no UTF-8.
            return value if value.isascii() else _HALF_CHARACTER.sub("\ufffd", value)
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case date():
            return value.isoformat()
        case np.generic() | np.ndarray():
            return as_text(value.tolist())
        case bytes():
            return value.decode(errors="backslashreplace")
        case list() | dict():
            return as_text(json.dumps(value, ensure_ascii=False, default=as_text))
    return str(value)


def header_among(candidates: Sequence[tuple[int, list[str]]], columns: Sequence[str]) -> int:
    """Return which of these numbered rows is the header: the first that holds most of `columns`."""
    wanted = set(map(plain, columns))
    matches = [len(wanted & set(map(plain, cells))) for _, cells in candidates]
    best = [position for position, count in enumerate(matches) if count == max(matches)]
    # A lone cell just above a wider match is a title, even if it spells a column's name.
    nearby = (each for each in best if candidates[each][0] <= candidates[best[0]][0] + _TITLE_LINES)
    return next((each for each in nearby if sum(map(bool, candidates[each][1])) > 1), best[0])


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[TextIO]:
    try:
        marked = "\ufeff".encode(encoding, "ignore") == b"\xef\xbb\xbf"
    except LookupError:
        raise ModsiftError(f"There is no text encoding '{encoding}'; try utf-8, cp1252 or utf-16.") from None
    try:
        with path.open(encoding="utf-8-sig" if marked else encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise ModsiftError(
            f"{name} is not {encoding} text. Save it as UTF-8, or name its encoding "
            "with --encoding (Windows programs often write cp1252 or utf-16)."
        ) from error


def lines_of(file: TextIO, name: str) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise ModsiftError(f"{name} has a line over the limit of {MAX_LINE:,} characters.")
        yield line


class Sheet(ABC):
    """One table, in which `columns` have been found whatever their case and spacing."""

    def __init__(self, name: str, header: list[str], columns: Sequence[str], heading: str = "It") -> None:
        self.name, self.header = name, header
        self.positions = {column: self._position(column, heading) for column in columns}

    def _position(self, column: str, heading: str) -> int:
        alike = [index for index, name in enumerate(self.header) if plain(name) == plain(column)]
        exact = [index for index in alike if self.header[index] == column]
        if not alike:
            shown = ", ".join(map(quoted, self.header[:100]))
            raise ModsiftError(f"{self.name} has no column '{column}'. {heading} has: {shown}.")
        if len(exact or alike) > 1:
            raise ModsiftError(f"{self.name} has {len(alike)} columns named '{column}'. Rename all but one.")
        return (exact or alike)[0]

    def _checked(self, line: int, cells: list[str]) -> tuple[int, list[str]]:
        if max(map(len, cells)) > MAX_TEXT:
            raise ModsiftError(f"{self.name}, row {line}: a text may have at most {MAX_TEXT:,} characters.")
        return line, cells

    @abstractmethod
    def __iter__(self) -> Rows:
        """Yield the rows that are not blank, each as wide as the header."""
