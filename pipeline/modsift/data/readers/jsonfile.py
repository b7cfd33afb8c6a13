"""JSON and JSON Lines. A nested key is a column with a dotted name, such as author.id."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_JSON, check_size
from modsift.data.readers.sheet import Rows, Sheet, as_text, lines_of, open_text, plain

Record = dict[str, Any]

# Numbers stay as they were typed, so a long id loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_CONTENT = re.compile(r"\S")


def _flat(record: Record, prefix: str = "") -> Record:
    cells = {}
    for key, value in record.items():
        cells.update(_flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value})
    return cells


def _lists_of_objects(document: Record) -> list[list[Any]]:
    return [
        each
        for each in _flat(document).values()
        if isinstance(each, list) and each and isinstance(each[0], dict)
    ]


class JsonFile(Sheet):
    def __init__(self, path: Path, name: str, columns: Sequence[str], encoding: str, lines: bool) -> None:
        self.path, self.name, self.encoding, self.lines = path, name, encoding, lines
        self._first = plain(columns[0])
        self._spellings: dict[str, str] = {}
        if not lines:
            check_size(
                name, path.stat().st_size, MAX_JSON, "Save it as JSON Lines (.jsonl), which is streamed."
            )
        # A record may leave out a key, so only the whole file gives the header.
        self._keys = list({key: None for _, record in self._records() for key in record})
        if not self._keys:
            raise ModsiftError(f"{name} is empty.")
        super().__init__(name, list(map(as_text, self._keys)), columns)

    def _values(self) -> Iterator[tuple[int, Any]]:
        """Yield the values at the top level. Files named .json often hold several too."""
        with open_text(self.path, self.name, self.encoding) as file:
            for line, text in enumerate(lines_of(file, self.name) if self.lines else [file.read()], start=1):
                end = 0
                while start := _CONTENT.search(text, end):
                    try:
                        value, end = _DECODER.raw_decode(text, start.start())
                    except json.JSONDecodeError as error:
                        raise ModsiftError(
                            f"{self.name}, line {line if self.lines else error.lineno}: "
                            f"this is not valid JSON ({error.msg})."
                        ) from error
                    yield line, value

    def _holds_text(self, record: Record) -> bool:
        return self._first in map(plain, _flat(record))

    def _unwrap(self, value: Any) -> list[Any]:
        """Return the rows of an array, of an object around one, or of an object of columns."""
        if not isinstance(value, dict):
            return value if isinstance(value, list) else [value]
        texts = next((each for key, each in value.items() if plain(key) == self._first), None)
        if isinstance(texts, list | dict):
            columns = {
                key: dict(enumerate(each)) if isinstance(each, list) else each for key, each in value.items()
            }
            columns = {key: each for key, each in columns.items() if isinstance(each, dict)}
            index = range(len(texts)) if isinstance(texts, list) else texts
            if any(len(each) != len(texts) for each in columns.values()):
                raise ModsiftError(f"{self.name} holds columns of different lengths.")
            return [{key: each.get(row) for key, each in columns.items()} for row in index]
        if self._holds_text(value) or not (lists := _lists_of_objects(value)):
            return [value]
        likely = [each for each in lists if self._holds_text(each[0])]
        if len(likely) > 1:
            raise ModsiftError(f"{self.name} holds {len(likely)} lists of comments. Save each as a file.")
        return likely[0] if likely else max(lists, key=len)

    def _respelled(self, record: Record) -> Record:
        """Rows may differ in the case or spacing of a key. The first spelling stands for all."""
        same = {self._spellings.setdefault(plain(key), key): value for key, value in record.items()}
        return same if len(same) == len(record) else record

    def _records(self) -> Iterator[tuple[int, Record]]:
        records = self._values()
        if not self.lines:
            records = enumerate((row for _, value in records for row in self._unwrap(value)), start=1)
        try:
            for number, record in records:
                if not isinstance(record, dict | None):
                    raise ModsiftError(
                        f'{self.name}, row {number}: a row is an object, such as {{"text": "…"}}.'
                    )
                yield number, self._respelled(_flat(record or {}))
        except RecursionError:
            raise ModsiftError(f"{self.name} is nested too deeply.") from None

    def __iter__(self) -> Rows:
        for number, record in self._records():
            if record:
                yield self._checked(number, [as_text(record.get(key)) for key in self._keys])
