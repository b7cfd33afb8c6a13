"""Excel workbooks."""

import re
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from modsift.core.errors import ModsiftError, quoted
from modsift.data.readers.archives import check_zip
from modsift.data.readers.sheet import HEADER_LINES, Rows, Sheet, as_text, header_among, plain


def _shown(cell: Any) -> str:
    if isinstance(cell.value, str):
        return as_text(unescape(cell.value))
    # Excel keeps 007 as the number 7 with the format 000.
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return as_text(cell.value)


def _formula(cell: Any, result: Any) -> str:
    """A comment that starts with '=' is often stored as a formula, which then has no result."""
    failed = result.data_type == "e" or (result.value is None and result.data_type != "str")
    return _shown(cell if failed else result)


class Workbook(Sheet):
    """The one visible sheet that holds `columns`, or the one named `sheet`."""

    def __init__(self, path: Path, name: str, columns: Sequence[str], sheet: str | None) -> None:
        self.path, self.name = path, name
        with self._open() as book:
            titles = [each.title for each in book.worksheets]
            chosen = [
                each for each in book.worksheets
                if (plain(each.title) == plain(sheet) if sheet else each.sheet_state == "visible")
            ]  # fmt: skip
            if not chosen:
                raise ModsiftError(
                    f"{name} has no sheet '{sheet}'. It has: {', '.join(map(quoted, titles))}."
                )
            tops = {each.title: list(islice(self._rows(each), HEADER_LINES)) for each in chosen}
        headers = {title: rows[header_among(rows, columns)] for title, rows in tops.items() if rows}
        if not headers:
            raise ModsiftError(f"{name} is empty.")
        wanted = set(map(plain, columns))
        absent = {title: len(wanted - set(map(plain, cells))) for title, (_, cells) in headers.items()}
        if len(whole := [title for title, count in absent.items() if not count]) > 1:
            raise ModsiftError(
                f"{name} has these columns on several sheets: {', '.join(map(quoted, whole))}. "
                "Name one with --sheet."
            )
        self.title = min(absent, key=lambda title: (absent[title], -len(headers[title][1])))
        self._header_line, header = headers[self.title]
        super().__init__(name, header, columns, f"Row {self._header_line} of the sheet {quoted(self.title)}")

    @contextmanager
    def _open(self, results: bool = False) -> Iterator[Any]:
        # What openpyxl warns of is styles and extensions, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        with self.path.open("rb") as file:
            try:
                check_zip(ZipFile(file), self.name, self.path.stat().st_size)
                with closing(load_workbook(file, read_only=True, data_only=results)) as book:
                    yield book
            except (BadZipFile, zlib.error, ParseError, OSError, LookupError, ValueError, TypeError) as error:
                raise ModsiftError(
                    f"{self.name} is not a whole xlsx file, or has a password. Save it again."
                ) from error

    def _results(self, title: str) -> Iterator[tuple[int, Any]]:
        with self._open(results=True) as book:
            book[title].reset_dimensions()
            yield from enumerate(book[title].iter_rows(), start=1)

    def _rows(self, sheet: Any) -> Rows:
        sheet.reset_dimensions()  # many programs declare a wrong size
        results = self._results(sheet.title)  # read only if there is a formula
        for number, row in enumerate(sheet.iter_rows(), start=1):
            cells = list(map(_shown, row))
            if formulas := [position for position, cell in enumerate(row) if cell.data_type == "f"]:
                stored = next(each for line, each in results if line == number)
                for position in formulas:
                    cells[position] = _formula(row[position], stored[position])
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield number, cells

    def __iter__(self) -> Rows:
        width = len(self.header)
        with self._open() as book:
            for number, cells in self._rows(book[self.title]):
                # A note to the right of the table belongs to no column.
                if number > self._header_line and cells != self.header and any(cells[:width]):
                    yield self._checked(number, (cells + [""] * width)[:width])
