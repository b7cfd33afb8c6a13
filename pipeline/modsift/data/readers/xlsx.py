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
from modsift.core.limits import EMPTY_PER_FILLED, MAX_EMPTY_CELLS, check_zip
from modsift.data.cells import as_text, plain
from modsift.data.readers.sheet import HEADER_LINES, Rows, Sheet, header_among

_MAX_COLUMNS = 16_384  # Excel's
_ROW, _CELL = re.compile(rb"<(?:\w+:)?row[\s/>]"), re.compile(rb"<(?:\w+:)?c[\s/>]")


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
        super().__init__(name, columns)
        self.path = path
        self._check_cells()
        with self._open() as book:
            titles = [each.title for each in book.worksheets]
            candidates = [
                each for each in book.worksheets
                if (plain(each.title) == plain(sheet) if sheet else each.sheet_state == "visible")
            ]  # fmt: skip
            if not candidates:
                raise ModsiftError(
                    f"{name} has no sheet '{sheet}'. It has: {', '.join(map(quoted, titles))}."
                )
            tops = {each.title: list(islice(self._rows(each), HEADER_LINES)) for each in candidates}
        headers = {title: rows[header_among(rows, columns)] for title, rows in tops.items() if rows}
        if not headers:
            raise ModsiftError(f"{name} is empty.")
        wanted = set(map(plain, columns))
        absent = {title: len(wanted - set(map(plain, cells))) for title, (_, cells) in headers.items()}
        whole = [title for title, count in absent.items() if not count]
        if len(whole) > 1:
            raise ModsiftError(
                f"{name} has these columns on several sheets: {', '.join(map(quoted, whole))}. "
                "Name one with --sheet."
            )
        self.title = min(absent, key=lambda title: (absent[title], -len(headers[title][1])))
        self._header_line, self.header = headers[self.title]
        self.heading = f"Row {self._header_line} of the sheet {quoted(self.title)}"

    def _check_cells(self) -> None:
        """openpyxl holds a whole row in memory and expands entities, so both are ruled out first."""
        with self._errors(), ZipFile(self.path) as archive:
            check_zip(archive, self.name, self.path.stat().st_size)
            for member in archive.infolist():
                with archive.open(member) as file:
                    cells = 0
                    while block := file.read(1 << 20):
                        cells = 0 if _ROW.search(block) else cells + len(_CELL.findall(block))
                        if cells > _MAX_COLUMNS or b"<!ENTITY" in block:
                            raise ModsiftError(
                                f"{self.name} has a row over the limit of {_MAX_COLUMNS:,} cells, or "
                                "declares XML entities. Save it again, or as CSV."
                            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (
            BadZipFile,
            zlib.error,
            ParseError,
            LookupError,
            ValueError,
            TypeError,
            RuntimeError,
            OSError,
        ) as error:
            raise ModsiftError(
                f"{self.name} is not a whole xlsx file, or has a password. Save it again."
            ) from error

    @contextmanager
    def _open(self, results: bool = False) -> Iterator[Any]:
        # What openpyxl warns of is styles and extensions, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        with (
            self.path.open("rb") as file,
            self._errors(),
            closing(load_workbook(file, read_only=True, data_only=results)) as book,
        ):
            yield book

    def _results(self, title: str) -> Iterator[tuple[int, Any]]:
        with self._open(results=True) as book:
            book[title].reset_dimensions()
            yield from enumerate(book[title].iter_rows(), start=1)

    def _rows(self, sheet: Any) -> Rows:
        sheet.reset_dimensions()  # many programs declare a wrong size
        results = self._results(sheet.title)  # read only if there is a formula
        spare = MAX_EMPTY_CELLS
        for number, row in enumerate(sheet.iter_rows(), start=1):
            filled = [position for position, cell in enumerate(row) if cell.value is not None]
            spare += (EMPTY_PER_FILLED + 1) * len(filled) - max(len(row), 1)
            if spare < 0:
                raise ModsiftError(
                    f"{self.name}, row {number}: the sheet is over the limit of {MAX_EMPTY_CELLS:,} "
                    "empty cells. Delete the unused rows and columns, or save it as CSV."
                )
            row = row[: filled[-1] + 1] if filled else ()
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
