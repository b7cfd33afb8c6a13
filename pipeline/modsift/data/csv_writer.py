"""Writing CSV that a spreadsheet shows as text."""

import csv
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from operator import ne
from pathlib import Path
from typing import TextIO

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic

OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".zip"}
# '=' always starts a formula. '+', '-' and '@' also start ordinary comments and numbers, so they
# count only with a function call, an external link or arithmetic behind them. Excel in East Asian
# locales takes the full-width signs too.
_FORMULA = re.compile(r"\s*(?:[=＝]|[+\-@＋－＠](?:.*[\w.][(（]|[^|]*\|.*!|[\d.]+[-+*/^&]))", re.DOTALL)
_SIGN = re.compile(r"(?:^|[,;\t\r\n])[\s\"]{0,100}[=＝+\-@＋－＠]")
# Every formula holds a match of this, and few comments do. It starts with a set of characters, which `re`
# skips to many times as fast as it searches for _SIGN.
_SUSPECT = re.compile(
    r"""[=＝+\-@＋－＠(（|] (?:
        (?<=\|) | (?<=[\w.][(（])  # a link or a call
      | (?<![^\s",;].) (?: (?<=[=＝]) | [\d.]+[-+*/^&] )  # where a cell may start, '=' or arithmetic
    )""",
    re.VERBOSE,
)


def escaped(cell: str, separator: str = ",") -> str:
    """Return the cell with an apostrophe before each formula.

    A spreadsheet that expects another separator ignores the quotes around the cell, so a formula may also
    start after that separator or after a line break.
    """
    if not _SIGN.search(cell):
        return cell
    first, *parts = re.split("([" + ",;\t".replace(separator, "") + "\r\n])", cell)
    inner = (
        "'" * bool(_FORMULA.match(part.lstrip(' "')) and re.search(r"\w", part)) + part for part in parts
    )
    return "'" * bool(_FORMULA.match(cell)) + first + "".join(inner)


def _suspects(cells: Sequence[str], joined: str) -> list[int]:
    """Return the positions of the cells that may hold a formula. `joined` has a space between cells."""
    places = [found.start() for found in _SUSPECT.finditer(joined)]
    ends = list(accumulate([len(cell) + 1 for cell in cells])) if places else []
    return [bisect(ends, place) for place in places]


def _quoted(cells: Sequence[str], joined: str, separator: str) -> Sequence[str]:
    """Quote as the csv module does, in a fraction of its time."""
    if not any(mark in joined for mark in separator + '"\r\n'):
        return cells
    return [
        '"' + cell.replace('"', '""') + '"'
        if separator in cell or '"' in cell or "\n" in cell or "\r" in cell
        else cell
        for cell in cells
    ]


class CsvWriter:
    """Writes rows in which a spreadsheet finds no formula to run, unless they are `verbatim`."""

    def __init__(self, file: TextIO, separator: str, verbatim: bool) -> None:
        self._writer = csv.writer(file, delimiter=separator)
        self._quoting = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
        self._file, self._separator, self._verbatim = file, separator, verbatim
        self.escaped = 0

    def write(self, cells: Sequence[str]) -> None:
        if not _SIGN.search("\n".join(cells)):
            self._writer.writerow(cells)
            return
        safe = [escaped(cell, self._separator) for cell in cells]
        changed = sum(map(ne, safe, cells))
        self.escaped += changed * (not self._verbatim)
        (self._quoting if changed else self._writer).writerow(cells if self._verbatim else safe)

    def write_columns(self, columns: Sequence[Sequence[str]]) -> None:
        """Write the same as `write` does for each row of two or more columns."""
        suspects, quoted, start = set[int](), [], 0
        for cells in columns:
            suspects.update(_suspects(cells, joined := " ".join(cells)))
            quoted.append(_quoted(cells, joined, self._separator))
        lines = list(map(self._separator.join, zip(*quoted, strict=True)))
        for row in sorted(suspects):
            self._file.write("\r\n".join([*lines[start:row], ""]))
            self.write([cells[row] for cells in columns])
            start = row + 1
        self._file.write("\r\n".join([*lines[start:], ""]))


def separator_for(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


@contextmanager
def write_csv(path: Path, verbatim: bool = False) -> Iterator[CsvWriter]:
    """Write UTF-8 with commas, or with tabs if the name ends in .tsv."""
    if path.is_dir() or path.suffix.lower() in OTHER_FORMATS:
        raise ModsiftError(f"Cannot write CSV to {path}. Give a file name that ends in .csv or .tsv.")
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield CsvWriter(file, separator_for(path), verbatim)
