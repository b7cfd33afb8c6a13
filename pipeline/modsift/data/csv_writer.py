"""Writing CSV that a spreadsheet shows as text."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import ne
from pathlib import Path
from typing import TextIO

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic

_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".zip"}
# '=' always starts a formula. '+', '-' and '@' also start ordinary comments and numbers, so they
# count only with a function call, an external link or arithmetic behind them. Excel in East Asian
# locales takes the full-width signs too.
_FORMULA = re.compile(r"\s*(?:[=＝]|[+\-@＋－＠](?:.*[\w.][(（]|[^|]*\|.*!|[\d.]+[-+*/^&]))", re.DOTALL)
_SIGN = re.compile(r"(?:^|[,;\t\r\n])[\s\"]{0,100}[=＝+\-@＋－＠]")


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


class CsvWriter:
    """Writes rows in which a spreadsheet finds no formula to run, unless they are `verbatim`."""

    def __init__(self, file: TextIO, separator: str, verbatim: bool) -> None:
        self._writer = csv.writer(file, delimiter=separator)
        self._quoting = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
        self._separator, self._verbatim = separator, verbatim
        self.escaped = 0

    def write(self, cells: Sequence[str]) -> None:
        if not _SIGN.search("\n".join(cells)):
            self._writer.writerow(cells)
            return
        safe = [escaped(cell, self._separator) for cell in cells]
        changed = sum(map(ne, safe, cells))
        self.escaped += changed * (not self._verbatim)
        (self._quoting if changed else self._writer).writerow(cells if self._verbatim else safe)


@contextmanager
def write_csv(path: Path, verbatim: bool = False) -> Iterator[CsvWriter]:
    """Write UTF-8 with commas, or with tabs if the name ends in .tsv."""
    if path.is_dir() or path.suffix.lower() in _OTHER_FORMATS:
        raise ModsiftError(f"Cannot write CSV to {path}. Give a file name that ends in .csv or .tsv.")
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield CsvWriter(file, "\t" if path.suffix.lower() == ".tsv" else ",", verbatim)
