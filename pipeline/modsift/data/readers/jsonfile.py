"""JSON and JSON Lines of any size, one value at a time. A nested key is a column such as author.id.

The standard library decodes each value. Unlike the streaming parsers, it takes what real exports hold:
NaN, control characters and half an emoji.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_JSON, MAX_LINE, MAX_VALUES, check_size
from modsift.data.cells import plain
from modsift.data.readers.sheet import Entry, KeyedSheet, Record
from modsift.data.readers.textfile import open_text

BLOCK = 1 << 16
_OUTLINE_KEYS = 1000
_LONGEST_TOKEN = 16
"""A value or an error this near the end of the buffer may come of a number or an escape that is cut short."""
# Numbers stay as they were typed, so a long id loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_CONTENT = re.compile(r"\S")


class JsonStream:
    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at, self._ended = "", 0, False
        self._line, self._counted, self._empty = 1, 0, 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _read(self, size: int) -> None:
        more, self._line = self._file.read(size), self.line
        self._text, self._at, self._counted, self._ended = self._text[self._at :] + more, 0, 0, not more

    def _invalid(self, cause: str) -> ModsiftError:
        return ModsiftError(
            f"{self._name}, line {self.line}: this is not valid JSON ({cause}). Correct it, or export again."
        )

    def peek(self) -> str:
        """Move to the next character that is not a space, and return it. At the end, that is ''."""
        while not (found := _CONTENT.search(self._text, self._at)):
            self._at = len(self._text)
            if self._ended:
                return ""
            self._read(BLOCK)
        self._at = found.start()
        return found[0]

    def _take(self, allowed: str) -> str:
        found = self.peek()
        if not found or found not in allowed:
            raise self._invalid("Expecting " + " or ".join(map(repr, allowed)))
        self._at += 1
        return found

    def _decode(self) -> tuple[bool, Any]:
        """Take the next value if all of it is in the buffer. Return whether it was, and the value."""
        safe = len(self._text) - _LONGEST_TOKEN
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if self._ended or (error.pos < safe and not error.msg.startswith("Unterminated")):
                raise self._invalid(error.msg) from error
            return False, None
        if end >= safe and not self._ended:
            return False, None
        self._at, self._empty = end, self._empty + (value == {})
        if self._empty > MAX_VALUES:
            raise ModsiftError(f"{self._name} is over the limit of {MAX_VALUES:,} empty rows. Remove them.")
        return True, value

    def value(self) -> Any:
        self.peek()
        while True:
            is_whole, value = self._decode()
            if is_whole:
                return value
            size = len(self._text) - self._at
            if size > MAX_LINE or sum(self._text.count(each, self._at) for each in ",[{") > MAX_VALUES:
                raise ModsiftError(
                    f"{self._name}, line {self.line}: a row is over the limit of {MAX_LINE:,} characters "
                    f"or {MAX_VALUES:,} values."
                )
            self._read(min(max(size, BLOCK), MAX_VALUES))

    def items(self, brackets: str = "[]") -> Iterator[int]:
        """Stop at each item of the next array, which the caller must then take, and yield its index."""
        self._take(brackets[0])
        if self.peek() == brackets[1]:
            self._at += 1
            return
        for index in count():
            yield index
            if self._take("," + brackets[1]) != ",":
                return

    def keys(self) -> Iterator[str]:
        """Stop at each value of the next object, which the caller must then take, and yield its key."""
        for _ in self.items("{}"):
            if self.peek() != '"':
                raise self._invalid("Expecting a key in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def outline(self) -> Any:
        """Take the next value. If it is large, return only the start of each array and object in it."""
        opening = self.peek()
        if opening not in ("[", "{"):
            return self.value()
        is_whole, value = self._decode()
        if is_whole:
            return value
        if opening == "[":
            return [item for index in self.items() if (item := self.outline()) is not None and index == 0]
        pairs = ((key, self.outline()) for key in self.keys())
        return dict(pair for index, pair in enumerate(pairs) if index < _OUTLINE_KEYS)


def flat(record: Record, prefix: str = "") -> Record:
    cells = {}
    for key, value in record.items():
        # {"choices": […]} is how Label Studio writes one cell with several labels.
        if isinstance(value, dict) and not (len(value) == 1 and isinstance(value.get("choices"), list)):
            cells.update(flat(value, f"{prefix}{key}."))
        else:
            cells[prefix + key] = value
    return cells


def _values_at(
    stream: JsonStream, paths: Collection[str], outer: Record
) -> Iterator[tuple[int, Any, Record]]:
    """Yield the values at these dotted paths in the next value. An array stands for each of its items."""
    opening = stream.peek()
    if opening == "[":
        for _ in stream.items():
            yield from _values_at(stream, paths, outer)
    elif "" in paths:
        yield stream.line, stream.value(), outer
    elif opening == "{":
        around = Record()
        for key in stream.keys():  # noqa: SIM118 (no mapping)
            if inner := [path[len(key) + 1 :] for path in paths if f"{path}.".startswith(f"{key}.")]:
                yield from _values_at(stream, inner, around)
            else:
                around |= flat({key: stream.outline()})
    else:
        stream.value()


class JsonFile(KeyedSheet):
    """An array of objects, an object around one, an object of columns, or objects one after another."""

    def __init__(self, path: Path, name: str, columns: Sequence[str], encoding: str, lines: bool) -> None:
        super().__init__(name, columns)
        self.path, self.encoding, self.lines = path, encoding, lines

    @contextmanager
    def _open(self) -> Iterator[JsonStream]:
        try:
            with open_text(self.path, self.name, self.encoding) as file:
                yield JsonStream(file, self.name)
        except RecursionError:
            raise ModsiftError(f"{self.name} is nested too deeply.") from None

    @cached_property
    def _outline(self) -> tuple[bool, Record]:
        """Whether the file starts with an array, and the outline of its first object."""
        with self._open() as stream:
            array = stream.peek() == "["
            if array and next(stream.items(), None) is None:
                return array, {}
            return array, stream.outline() if stream.peek() == "{" else {}

    def _entries(self, paths: Collection[str]) -> Iterator[Entry]:
        number = 0
        with self._open() as stream:
            while stream.peek():
                for line, value, outer in _values_at(stream, paths, {}):
                    number = line if self.lines else number + 1
                    if not isinstance(value, dict | None):
                        raise ModsiftError(
                            f'{self.name}, row {number}: a row is an object, such as {{"text": "…"}}.'
                        )
                    if value and (record := flat(value)):
                        yield Entry(number, record, outer)

    def _present(self, paths: Collection[str]) -> list[str]:
        return [
            path for path in paths if isinstance(self._outline[1].get(path.partition(".")[0]), list | dict)
        ]

    def entries(self, paths: Collection[str] = ()) -> Iterator[Entry]:
        return self._entries(self._present(paths) or [""])

    def sample(self, paths: Collection[str] = ()) -> Record:
        present = self._present(paths)
        if not present:
            return flat(self._outline[1])
        with self._open() as stream:
            first = next((value for _, value, _ in _values_at(stream, present, {})), None)
        return flat(first) if isinstance(first, dict) else {}

    def _holds_text(self, record: Record) -> bool:
        return plain(self.columns[0]) in map(plain, flat(record))

    def _path_of_rows(self, document: Record) -> str:
        lists = {
            path: each
            for path, each in flat(document).items()
            if isinstance(each, list) and each and isinstance(each[0], dict)
        }
        if self._holds_text(document) or not lists:
            return ""
        likely = [path for path, each in lists.items() if self._holds_text(each[0])]
        if len(likely) > 1:
            raise ModsiftError(f"{self.name} holds {len(likely)} lists of comments. Save each as a file.")
        return likely[0] if likely else max(lists, key=lambda path: len(lists[path]))

    def _by_columns(self, text: str) -> Iterator[tuple[int, Record]]:
        check_size(self.name, self.path.stat().st_size, MAX_JSON, "Save it as JSON Lines, which is streamed.")
        columns: dict[str, dict[object, Any]] = {}
        with self._open() as stream:
            for key in stream.keys():  # noqa: SIM118 (no mapping)
                opening = stream.peek()
                if opening in ("[", "{"):
                    rows = stream.items() if opening == "[" else stream.keys()
                    columns[key] = {row: stream.value() for row in rows}
                else:
                    stream.value()
        if any(len(each) != len(columns[text]) for each in columns.values()):
            raise ModsiftError(f"{self.name} holds columns of different lengths.")
        for number, row in enumerate(columns[text], start=1):
            yield number, flat({key: each.get(row) for key, each in columns.items()})

    def records(self) -> Iterator[tuple[int, Record]]:
        array, document = (True, {}) if self.lines else self._outline
        for key, value in () if array else document.items():
            if plain(key) == plain(self.columns[0]) and isinstance(value, list | dict):
                return self._by_columns(key)
        return (entry[:2] for entry in self._entries(["" if array else self._path_of_rows(document)]))
