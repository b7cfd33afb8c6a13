"""Text with one comment a line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from modsift.data.readers.decoding import lines_of, open_text
from modsift.data.readers.keyed import KeyedSheet
from modsift.data.readers.sheet import Record


class LineFile(KeyedSheet):
    def __init__(self, path: Path, name: str, columns: Sequence[str], encoding: str) -> None:
        super().__init__(name, columns)
        self.path, self.encoding = path, encoding

    def records(self) -> Iterator[tuple[int, Record]]:
        with open_text(self.path, self.name, self.encoding) as file:
            for number, line in enumerate(lines_of(file, self.name), start=1):
                if line.strip():
                    yield number, {"text": line.rstrip("\r\n")}
