"""JSON and JSON Lines. A nested key is a column with a dotted name, such as author.id."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_JSON, check_size
from modsift.data.cells import plain
from modsift.data.readers.decoding import open_text
from modsift.data.readers.jsonstream import JsonStream
from modsift.data.readers.keyed import KeyedSheet
from modsift.data.readers.sheet import Entry, Record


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
    if (opening := stream.peek()) == "[":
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
            if (array := stream.peek() == "[") and next(stream.items(), None) is None:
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
        if not (present := self._present(paths)):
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
                if (opening := stream.peek()) in ("[", "{"):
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
