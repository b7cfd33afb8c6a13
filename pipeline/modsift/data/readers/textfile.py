"""Text files as people save them: delimited, or with one comment a line."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Literal, TextIO

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_LINE, MAX_TEXT
from modsift.data.readers.sheet import HEADER_LINES, KeyedSheet, Record, Rows, Sheet, header_among

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def _line_of_stray_byte(path: Path) -> int:
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    with path.open("rb") as binary:
        try:
            while block := binary.read(1 << 16):
                line += decoder.decode(block).count("\n")
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
    return line


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[TextIO]:
    """Yield the file in the encoding that its byte-order mark names, or with no mark, in `encoding`."""
    try:
        "".encode(encoding)
    except LookupError:
        raise ModsiftError(f"There is no text encoding '{encoding}'; try utf-8, cp1252 or utf-16.") from None
    with path.open("rb") as binary:
        start = binary.read(4)
        mark = next(filter(start.startswith, _MARKS), b"")
        binary.seek(len(mark))
        encoding = _MARKS.get(mark, encoding)
        try:
            # UTF-16 with no mark may be valid UTF-8, in which every other character is a zero.
            if "\0" in start.decode(encoding, "ignore"):
                raise UnicodeError
            with io.TextIOWrapper(binary, encoding, newline="") as file:
                yield file
        except UnicodeError as error:
            message = (
                f"{name} is not {encoding} text. Save it as UTF-8, or name its encoding, such as "
                "--encoding cp1252 or --encoding utf-16-le."
            )
            if isinstance(error, UnicodeDecodeError) and error.encoding == "utf-8":
                message += f" If it is UTF-8, delete the stray byte on line {_line_of_stray_byte(path)}."
            raise ModsiftError(message) from error


def lines_of(file: TextIO, name: str) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise ModsiftError(f"{name} has a line over the limit of {MAX_LINE:,} characters.")
        yield line


class CsvFile(Sheet):
    """A table whose header is the first line that holds all of `columns`, whatever the separator."""

    def __init__(
        self, path: Path, columns: Sequence[str], encoding: str = "utf-8", quotes: bool = True, name: str = ""
    ) -> None:
        super().__init__(name or str(path), columns)
        self.path, self.encoding = path, encoding
        self._quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        csv.field_size_limit(MAX_TEXT)
        self.separator, self.header_line, self.header = self._find_header(columns)
        self.heading = f"Line {self.header_line}"

    def _find_header(self, columns: Sequence[str]) -> tuple[str, int, list[str]]:
        with open_text(self.path, self.name, self.encoding) as file:
            lines = list(islice(iter(lambda: file.readline(MAX_TEXT), ""), HEADER_LINES))
        candidates = [
            (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            for number, line in enumerate(lines, start=1)
            for separator in SEPARATORS
            if line.strip()
        ]
        if not candidates:
            raise ModsiftError(f"{self.name} is empty.")
        best = header_among(candidates, columns)
        number, header = candidates[best]
        # In a file of one column, a comma is part of the text.
        separator = SEPARATORS[best % len(SEPARATORS)] if len(header) > 1 else _NO_SEPARATOR
        return separator, number, header

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """Return a row as wide as the header. Only empty cells, of columns with no name, may differ."""
        width = len(self.header)
        named = max((index for index, name in enumerate(self.header) if name.strip()), default=0) + 1
        if len(cells) < named or any(map(str.strip, cells[width:])):
            raise ModsiftError(
                f"{self.name}, line {line}: {len(cells)} cells, but the header has {width}. "
                f"Put quotes around texts that contain {self.separator!r} or a line break, "
                "and remove any notes below the table."
            )
        return (cells + [""] * width)[:width]

    def __iter__(self) -> Rows:
        header, width = self.header, len(self.header)
        with open_text(self.path, self.name, self.encoding) as file:
            lines = lines_of(file, self.name)
            heading = list(islice(lines, self.header_line))[-1]
            # A space after each separator is layout only if the header has it too.
            spaced = heading.count(self.separator + " ") == width - 1 > 0
            reader = csv.reader(
                lines, delimiter=self.separator, strict=True, skipinitialspace=spaced, quoting=self._quoting
            )
            line = first = self.header_line + 1
            try:
                for cells in reader:
                    if len(cells) != width:
                        if "".join(cells).strip():
                            yield line, self._fitted(line, cells)
                    # Joined exports repeat the header. With one column, any line may be a comment.
                    elif width == 1 or (cells != header and (cells[0].strip() or "".join(cells).strip())):
                        yield line, cells
                    line = first + reader.line_num
            except csv.Error as error:
                raise ModsiftError(
                    f"{self.name}, line {line}: {error}. A quoted text must end with a quote, double the "
                    f"quotes inside it, and have at most {MAX_TEXT:,} characters. "
                    "If the file puts no quotes around its texts, add --no-quotes."
                ) from error


class LineFile(KeyedSheet):
    def __init__(self, path: Path, name: str, columns: Sequence[str], encoding: str) -> None:
        super().__init__(name, columns)
        self.path, self.encoding = path, encoding

    def records(self) -> Iterator[tuple[int, Record]]:
        with open_text(self.path, self.name, self.encoding) as file:
            for number, line in enumerate(lines_of(file, self.name), start=1):
                if line.strip():
                    yield number, {"text": line.rstrip("\r\n")}
