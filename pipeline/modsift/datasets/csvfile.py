"""Delimited text files as people save them: the one reader and the one writer."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from modsift.config.errors import ModsiftError, quoted
from modsift.config.files import atomic, is_data

SEPARATORS = ",;\t|"
HEADER_LINES = 50
"""The header is looked for this far down."""
MAX_CELL = 1_000_000
"""Characters in one cell. A quote that is never closed runs into this limit too."""

_TITLE_LINES = 3
_NO_SEPARATOR = "\x1f"
_NOT_CSV = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".gz", ".zip"}
# '=' always starts a formula. '+', '-' and '@' also start ordinary comments and numbers, so they
# count only with a function call, an external link or arithmetic behind them.
_FORMULA = re.compile(r"\s*(?:=|[+\-@](?:.*[\w.]\(|[^|]*\|.*!|[\d.]+[-+*/^&]))", re.DOTALL)


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split()).casefold()


class CsvFile:
    """A table whose header is the first line that holds all of `columns`, whatever the separator."""

    def __init__(self, path: Path, columns: Sequence[str], encoding: str = "utf-8") -> None:
        if path.suffix.lower() in _NOT_CSV:
            raise ModsiftError(f"{path} is not a CSV file. Export or unpack it as CSV first.")
        try:
            "".encode(encoding)
        except LookupError:
            raise ModsiftError(
                f"There is no text encoding '{encoding}'; try utf-8, cp1252 or utf-16."
            ) from None
        self.path, self.encoding = path, encoding
        self.separator, self._header_line, self.header = self._find_header(columns)
        self.positions = {column: self._position(column) for column in columns}

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        csv.field_size_limit(MAX_CELL)
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        try:
            with self.path.open(encoding=encoding, newline="") as file:
                yield file
        except UnicodeError as error:
            raise ModsiftError(
                f"{self.path} is not {self.encoding} text. Save it as UTF-8, or name its encoding "
                "with --encoding (Windows programs often write cp1252 or utf-16)."
            ) from error

    def _find_header(self, columns: Sequence[str]) -> tuple[str, int, list[str]]:
        wanted = set(map(_plain, columns))
        with self._open() as file:
            lines = list(islice(iter(lambda: file.readline(MAX_CELL), ""), HEADER_LINES))
        candidates = [
            (separator, number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            for number, line in enumerate(lines, start=1)
            for separator in SEPARATORS
            if line.strip()
        ]
        if not candidates:
            raise ModsiftError(f"{self.path} is empty.")
        if "\0" in lines[0]:
            raise ModsiftError(
                f"{self.path} is not {self.encoding} text. If it is UTF-16, add --encoding utf-16-le."
            )
        matches = [len(wanted & set(map(_plain, cells))) for *_, cells in candidates]
        best = [each for each, count in zip(candidates, matches, strict=True) if count == max(matches)]
        # A lone cell just above a wider match is a title, even if it spells a column's name.
        nearby = (each for each in best if each[1] <= best[0][1] + _TITLE_LINES)
        separator, number, header = next((each for each in nearby if sum(map(bool, each[2])) > 1), best[0])
        missing = [column for column in columns if _plain(column) not in map(_plain, header)]
        if missing:
            shown = ", ".join(map(quoted, header[:40]))
            raise ModsiftError(f"{self.path} has no column '{missing[0]}'. Line {number} has: {shown}.")
        # In a file of one column, a comma is part of the text.
        return (separator if len(header) > 1 else _NO_SEPARATOR), number, header

    def _position(self, column: str) -> int:
        alike = [index for index, name in enumerate(self.header) if _plain(name) == _plain(column)]
        exact = [index for index in alike if self.header[index] == column]
        if len(exact or alike) > 1:
            raise ModsiftError(f"{self.path} has {len(alike)} columns named '{column}'. Rename all but one.")
        return (exact or alike)[0]

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's first line number and its cells, skipping blank rows."""
        width = len(self.header)
        named = max(index for index, name in enumerate(self.header) if name.strip()) + 1
        with self._open() as file:
            heading = list(islice(file, self._header_line))[-1]
            # A space after each separator is layout only if the header has it too.
            spaced = heading.count(self.separator + " ") == width - 1 > 0
            reader = csv.reader(file, delimiter=self.separator, strict=True, skipinitialspace=spaced)
            line = self._header_line + 1
            try:
                for cells in reader:
                    if len(cells) == width == 1 or any(map(str.strip, cells)):
                        if len(cells) < named or any(map(str.strip, cells[width:])):
                            raise ModsiftError(
                                f"{self.path}, line {line}: {len(cells)} cells, but the header has {width}. "
                                f"Put quotes around texts that contain {self.separator!r} or a line break, "
                                "and remove any notes below the table."
                            )
                        if cells != self.header:  # joined exports repeat it
                            yield line, (cells + [""] * width)[:width]
                    line = self._header_line + reader.line_num + 1
            except csv.Error as error:
                raise ModsiftError(
                    f"{self.path}, line {line}: {error}. A quoted text must end with a quote, double the "
                    f"quotes inside it, and have at most {MAX_CELL:,} characters."
                ) from error


def csv_files(source: Path, columns: Sequence[str], encoding: str) -> Iterator[CsvFile]:
    """Yield a file, or each file under a folder in order of name. Each has a header of its own."""
    paths = [source]
    if source.is_dir():
        paths = sorted(
            path
            for path in source.rglob("*")
            if path.is_file() and all(map(is_data, path.relative_to(source).parts))
        )
        if not paths:
            raise ModsiftError(f"The folder {source} holds no file.")
    return (CsvFile(path, columns, encoding) for path in paths)


class CsvWriter:
    """Writes rows, putting an apostrophe before each cell that a spreadsheet would run as a formula."""

    def __init__(self, file: TextIO, separator: str, verbatim: bool) -> None:
        self._writer = csv.writer(file, delimiter=separator)
        self._verbatim = verbatim
        self.escaped = 0

    def write(self, cells: Sequence[str]) -> None:
        risky = [not self._verbatim and bool(_FORMULA.match(cell)) for cell in cells]
        self.escaped += sum(risky)
        self._writer.writerow("'" * escape + cell for escape, cell in zip(risky, cells, strict=True))


@contextmanager
def write_csv(path: Path, verbatim: bool = False) -> Iterator[CsvWriter]:
    """Write UTF-8 with commas, or with tabs if the name ends in .tsv."""
    if path.is_dir() or path.suffix.lower() in _NOT_CSV:
        raise ModsiftError(f"Cannot write CSV to {path}. Give a file name that ends in .csv or .tsv.")
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield CsvWriter(file, "\t" if path.suffix.lower() == ".tsv" else ",", verbatim)
