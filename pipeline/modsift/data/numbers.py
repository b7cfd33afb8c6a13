"""A column of numbers, as the spreadsheets of any country write them.

45,123 and 45.123 may each be thousands or a fraction. Only the rest of their column can say which.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, Self

import regex

from modsift.core.errors import quoted
from modsift.data.cells import is_empty, number

Mark = Literal[".", ","]
_OTHER: dict[str, Mark] = {".": ",", ",": "."}
_MOSTLY = 0.9
_NO_ACCIDENT = 50
"""So many different fractions do not all have exactly three digits, unless a format pads them."""
_SPELLINGS = str.maketrans("−–’٬٫٪", "--''.%", "\u200e\u200f\u061c")
_CURRENCY = regex.compile(
    r"(?:\b\p{Lu}{1,2}(?=\$))?\p{Sc}|(?<!\pL)(?:USD|EUR|GBP|CHF|kr|zł|Kč|Ft|lei|Rp|Rs|руб|грн)(?!\pL)\.?"
)
_NEGATIVE = re.compile(r"\((.*)\)|(.*\d) ?-|- (.*)")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]\d*)? ?%?")
"""India groups by two digits, but for the last three."""
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3} ?%?")


def _bare(cell: str) -> str:
    """Return the cell without its currency, and with any minus in front."""
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", cell).translate(_SPELLINGS)).strip()
    negative = _NEGATIVE.fullmatch(text)
    return "-" + "".join(negative.groups("")).strip() if negative else text


def open_mark(cell: str) -> str | None:
    """Return the point or comma of a number that can be read in two ways."""
    found = _AMBIGUOUS.fullmatch(_bare(cell))
    return found[1] if found else None


def _parts(text: str) -> tuple[str, str]:
    """Return what groups a bare number's digits, if anything may, and the number without that."""
    grouped = _GROUPED.fullmatch(text)
    return (grouped[1], text.replace(grouped[1], "")) if grouped else ("", text)


def _is_number(cell: str) -> bool:
    return number(_parts(_bare(cell))[1]) is not None


def _marks_shown(cells: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield the thousands' mark and the decimal mark of each number with one reading. Either may be ''."""
    for cell in cells:
        if _is_number(cell) and not open_mark(cell):
            thousands, rest = _parts(_bare(cell))
            yield thousands, next((mark for mark in _OTHER if mark in rest), "")


def shown_mark(cells: Iterable[str]) -> Mark | None:
    """Return the decimal mark that a column's own numbers show."""
    cells = set(cells)
    shown = Counter(decimal or _OTHER.get(thousands) for thousands, decimal in _marks_shown(cells))
    if shown["."] or shown[","]:
        return "." if shown["."] >= shown[","] else ","
    # A format of three decimals would write 950 as 950.000, and one without would write 1.200 as 1.2.
    unclear = [_bare(cell) for cell in cells if open_mark(cell)]
    marks = set(map(open_mark, unclear))
    is_padded = len(unclear) >= _NO_ACCIDENT or any(each.endswith("0") for each in unclear)
    if shown[None] and is_padded and len(marks) == 1:
        return _OTHER[str(marks.pop())]
    return None


class Notation(NamedTuple):
    """How a column reads a number such as 45,123. With a mark that is neither of these, it has no reading."""

    thousands: str = ""
    decimal: str = "."

    @classmethod
    def of(cls, cells: Iterable[str], decimal_mark: Mark | None = None) -> Self | None:
        """Return None for a column of categories."""
        filled = Counter(cell for cell in cells if not is_empty(cell))
        numbers = [cell for cell in filled if _is_number(cell)]
        if not numbers or sum(map(filled.__getitem__, numbers)) < _MOSTLY * filled.total():
            return None
        mark = decimal_mark or shown_mark(numbers) or "."
        shown, unclear = list(_marks_shown(numbers)), set(map(open_mark, numbers))
        has_fractions = mark in unclear or any(decimal for _, decimal in shown)
        other = _OTHER[mark]
        if not has_fractions:
            return cls(other, "")
        is_grouped = other in unclear or any(thousands == other for thousands, _ in shown)
        # Programs write a point wherever they run.
        return cls(other, mark) if is_grouped else cls("", mark if mark == "." else ",.")

    def read(self, cell: str) -> float | None:
        text, mark = _bare(cell), open_mark(cell)
        if not mark or mark == self.thousands:
            return number(_parts(text)[1])
        return number(text.replace(mark, ".")) if mark in self.decimal else None


def unmistakable(value: object) -> object:
    """Return a program's 45.123 as 45.1230, which no column can take for thousands."""
    return f"{value:.4f}" if isinstance(value, float) and open_mark(str(value)) else value


def _shown(value: float | None) -> str:
    return f"{value:.12g}"


def describe_feature(name: str, cells: Counter[str], decimal_mark: Mark | None) -> str:
    """Return a sentence on how a model reads a column."""
    filled = Counter({cell: count for cell, count in cells.items() if not is_empty(cell)})
    empty = cells.total() - filled.total()
    start, end = f"The feature {name!r} is read as", f" Empty cells: {empty:,}." if empty else ""
    notation = Notation.of(filled.elements(), decimal_mark)
    if notation:
        values = [value for value in map(notation.read, filled) if value is not None]
        unclear = next(filter(open_mark, filled), None)
        if unclear:
            value = _shown(notation.read(unclear))
            end += (
                f" {quoted(unclear)} is {value}; --decimal-mark {_OTHER[decimal_mark or '.']} changes that."
            )
        return f"{start} numbers from {_shown(min(values))} to {_shown(max(values))}.{end}"
    lone = sum(count == 1 for count in filled.values())
    if lone:
        end = f" Those on one row alone teach nothing: {lone:,}.{end}"
    words = Counter({cell: count for cell, count in filled.items() if not _is_number(cell)})
    if 2 * words.total() < filled.total():
        example = quoted(words.most_common(1)[0][0])
        end += f" To read it as numbers, empty the {words.total():,} cells that hold none, such as {example}."
    commonest = ", ".join(quoted(cell) for cell, _ in filled.most_common(3)) or "none"
    return f"{start} {len(filled):,} categories, such as {commonest}.{end}"
