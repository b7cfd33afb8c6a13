"""From a file's bytes to its text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_LINE


def _wrong_encoding(path: Path, name: str, encoding: str) -> ModsiftError:
    with path.open("rb") as file:
        start = file.read(2)
    if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        likely = "utf-16"
    else:
        likely = {0: "utf-16-be", 1: "utf-16-le"}.get(start.find(0), "cp1252")
    if codecs.lookup(likely) == codecs.lookup(encoding):
        likely = "latin-1" if likely == "cp1252" else "utf-32"
    return ModsiftError(
        f"{name} is not {encoding} text. Save it as UTF-8, or name its encoding, such as: --encoding {likely}"
    )


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[TextIO]:
    """Yield the file, past any byte-order mark."""
    try:
        "".encode(encoding)
    except LookupError:
        raise ModsiftError(f"There is no text encoding '{encoding}'; try utf-8, cp1252 or utf-16.") from None
    try:
        with path.open(encoding=encoding, newline="") as file:
            if "\0" in (start := file.read(4)):
                raise UnicodeError
            file.seek(0)
            file.read(start.startswith("\ufeff"))
            yield file
    except UnicodeError as error:
        raise _wrong_encoding(path, name, encoding) from error


def lines_of(file: TextIO, name: str) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise ModsiftError(f"{name} has a line over the limit of {MAX_LINE:,} characters.")
        yield line
