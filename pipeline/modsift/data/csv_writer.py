"""Writing CSV that a spreadsheet shows as text."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic

_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".zip"}
# '=' always starts a formula. '+', '-' and '@' also start ordinary comments and numbers, so they
# count only with a function call, an external link or arithmetic behind them.
_FORMULA = re.compile(r"\s*(?:=|[+\-@](?:.*[\w.]\(|[^|]*\|.*!|[\d.]+[-+*/^&]))", re.DOTALL)


class CsvWriter:
    """Writes rows, putting an apostrophe before each cell that a spreadsheet would run as a formula."""

    def __init__(self, file: TextIO, separator: str, verbatim: bool) -> None:
        self._writer = csv.writer(file, delimiter=separator)
        self._verbatim = verbatim
        self.escaped = 0

    def write(self, cells: Sequence[str]) -> None:
        if not self._verbatim and any(map(_FORMULA.match, cells)):
            risky = [bool(_FORMULA.match(cell)) for cell in cells]
            self.escaped += sum(risky)
            cells = ["'" * escape + cell for escape, cell in zip(risky, cells, strict=True)]
        self._writer.writerow(cells)


@contextmanager
def write_csv(path: Path, verbatim: bool = False) -> Iterator[CsvWriter]:
    """Write UTF-8 with commas, or with tabs if the name ends in .tsv."""
    if path.is_dir() or path.suffix.lower() in _OTHER_FORMATS:
        raise ModsiftError(f"Cannot write CSV to {path}. Give a file name that ends in .csv or .tsv.")
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield CsvWriter(file, "\t" if path.suffix.lower() == ".tsv" else ",", verbatim)
