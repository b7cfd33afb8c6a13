"""A reader of GloVe and word2vec files, which keeps only the wanted words.

The files are read as bytes: published ones hold tokens that contain spaces, that are Unicode line
breaks, or that are cut in the middle of a character.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from modsift.core.errors import ModsiftError, quoted

_MAX_LINE = 1 << 20


def read_vectors(path: Path, tokens: Iterable[str]) -> dict[str, NDArray[np.float32]]:
    """Read a text file, with or without word2vec's header, or a binary *.bin file; either may be *.gz."""
    wanted = {token.encode(): token for token in tokens}
    binary = path.name.lower().removesuffix(".gz").endswith(".bin")
    found: dict[str, NDArray[np.float32]] = {}
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            entries = _binary_entries(file) if binary else _text_entries(file)
            for word, values in tqdm(entries, desc=path.name, unit=" words", leave=False, disable=None):
                if word in wanted and wanted[word] not in found:
                    vector = (
                        np.frombuffer(values, "<f4") if binary else np.array(values.split(), dtype=np.float32)
                    )
                    if not np.isfinite(vector).all():
                        raise ValueError(f"the vector of {quoted(wanted[word])} is not finite")
                    found[wanted[word]] = vector
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ModsiftError(
            f"{path} is not a whole GloVe or word2vec file: {error}. "
            "Unpack a zip archive first, and end a binary word2vec file's name in .bin."
        ) from error
    return found


def _header(line: bytes) -> tuple[int, int] | None:
    fields = line.split()
    return (int(fields[0]), int(fields[1])) if len(fields) == 2 and all(map(bytes.isdigit, fields)) else None


def _text_entries(file: BufferedIOBase) -> Iterator[tuple[bytes, bytes]]:
    lines = iter(lambda: file.readline(_MAX_LINE), b"")
    first = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
    header = _header(first)
    size = header[1] if header else len(list(map(float, first.split()[1:])))
    if not size:
        raise ValueError("its first line holds no vector")
    seen = 0
    for number, raw in enumerate(lines if header else chain([first], lines), start=2 if header else 1):
        if line := raw.rstrip():
            spaces = line.count(b" ")
            if spaces < size:
                raise ValueError(f"line {number} has {spaces} numbers, not {size}")
            # Any extra spaces belong to the token, as in '. . .'.
            *word, values = line.split(b" ", spaces - size + 1)
            seen += 1
            yield b" ".join(word), values
    if header and seen < header[0]:
        raise ValueError(f"it ends after {seen:,} of {header[0]:,} words")


def _binary_entries(file: BufferedIOBase) -> Iterator[tuple[bytes, bytes]]:
    header = _header(file.readline(_MAX_LINE))
    if not header:
        raise ValueError("its first line is not 'WORDS DIMENSIONS'")
    count, size = header
    for seen in range(count):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        values = file.read(4 * size)
        if len(values) < 4 * size:
            raise ValueError(f"it ends after {seen:,} of {count:,} words")
        yield bytes(word).lstrip(b"\n"), values
