"""Writing CSV that a spreadsheet shows as text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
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
MAY_HOLD_FORMULA = r'(?s)(^|[,;\t\r\n])[\pZ\pC"]*([=＝]|[-+@＋－＠](.*(\S[(（]|\|)|[\pN.]+[-+*/^&]))'
"""In Arrow's dialect of patterns: every cell that `escaped` changes, and few others."""


def escaped(cell: str, separator: str = ",") -> str:
    """Return the cell with an apostrophe before each formula.

    A spreadsheet that expects another separator ignores the quotes around the cell, so a formula may also
    start after that separator or after a line break.
    """
    if not _SIGN.search(cell):
        return cell
    breaks = ",;\t\r\n".replace(separator, "")
    first, *others = re.split(f"([{breaks}])", cell)
    pieces = ["'" + first if _FORMULA.match(cell) else first]
    for piece in others:
        is_formula = _FORMULA.match(piece.lstrip(' "')) and re.search(r"\w", piece)
        pieces.append("'" + piece if is_formula else piece)
    return "".join(pieces)


class CsvWriter:
    """Writes rows in which a spreadsheet finds no formula to run, unless they are `verbatim`."""

    def __init__(self, file: TextIO, separator: str, verbatim: bool) -> None:
        self._writer = csv.writer(file, delimiter=separator)
        self._quoting = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
        self._separator, self._verbatim = separator, verbatim
        self.escaped = 0
        """The cells that a spreadsheet would have run as formulas."""

    def write(self, cells: Sequence[str]) -> None:
        safe = [escaped(cell, self._separator) for cell in cells]
        changed = sum(map(ne, safe, cells))
        if self._verbatim or not changed:
            self._writer.writerow(cells)
        else:
            self._quoting.writerow(safe)
            self.escaped += changed

    def write_rows(self, rows: Sequence[Sequence[str]], suspects: Iterable[int]) -> None:
        """Write many rows, of which only those at these positions, in order, match MAY_HOLD_FORMULA."""
        start = 0
        for suspect in suspects:
            self._writer.writerows(rows[start:suspect])
            self.write(rows[suspect])
            start = suspect + 1
        self._writer.writerows(rows[start:])


def separator_for(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


@contextmanager
def write_csv(path: Path, verbatim: bool = False) -> Iterator[CsvWriter]:
    """Write UTF-8 with commas, or with tabs if the name ends in .tsv."""
    if path.is_dir() or path.suffix.lower() in OTHER_FORMATS:
        raise ModsiftError(f"Cannot write CSV to {path}. Give a file name that ends in .csv or .tsv.")
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield CsvWriter(file, separator_for(path), verbatim)
