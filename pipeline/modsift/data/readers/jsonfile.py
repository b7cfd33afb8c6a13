"""JSON and JSON Lines of any size, one value at a time. A nested key is a column such as author.id.

The standard library decodes each value. Unlike the streaming parsers, it takes what real exports hold:
NaN, control characters and half an emoji. The escape \\x1B, which older Telegram Desktop writes, is mended.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from modsift.core.errors import ModsiftError, quoted
from modsift.core.limits import MAX_JSON, MAX_LINE, MAX_VALUES, check_size
from modsift.data.cells import plain
from modsift.data.readers.sheet import SAMPLED, Entry, KeyedSheet, Reading, Record, table_among
from modsift.data.readers.textfile import open_text

BLOCK = 1 << 16
_OUTLINE_KEYS = 1000
_LONGEST_TOKEN = 16
"""A value or an error this near the end of the buffer may come of a number or an escape that is cut short."""
# Numbers stay as they were typed, so a long id loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_CONTENT = re.compile(r"\S")
_ESCAPE = re.compile(r"\\\\|\\x([01][\da-fA-F])")
"""A backslash that is itself escaped, or a control character's escape that JSON lacks."""


class JsonStream:
    def __init__(self, file: TextIO, name: str, lines: bool = False) -> None:
        self._file, self._name, self._lines = file, name, lines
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

    def _mend_escapes(self) -> bool:
        """Return whether the rest of the buffer had any escape to mend."""
        rest = self._text[self._at :]
        mended = _ESCAPE.sub(lambda found: f"\\u00{found[1]}" if found[1] else found[0], rest)
        self._text = self._text[: self._at] + mended
        return len(mended) > len(rest)

    def _decode(self) -> tuple[bool, Any]:
        """Take the next value if all of it is in the buffer. Return whether it was, and the value."""
        safe = len(self._text) - _LONGEST_TOKEN
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            if "escape" in error.msg and self._mend_escapes():
                return self._decode()
            if self._ended or (error.pos < safe and not error.msg.startswith("Unterminated")):
                if not self._lines:  # in JSON Lines, a row that is cut short shows only on the next line
                    self._at = error.pos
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
            return [
                item for index in self.items() if (item := self.outline()) is not None and index < SAMPLED
            ]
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


def objects_in(value: Any) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _has_prose(objects: list[Record]) -> bool:
    """Objects that say something are rows. Their lists hold their tags or links, and are no comments."""
    return any(isinstance(value, str) and " " in value for each in objects for value in each.values())


def _lists_in(objects: list[Record]) -> dict[str, list[Record]]:
    """Return the first objects of each list in these flat objects, by its path."""
    lists: dict[str, list[Record]] = {}
    for each in objects:
        for path, value in each.items():
            if items := objects_in(value):
                lists.setdefault(path, []).extend(map(flat, items[:SAMPLED]))
    for path, items in list(lists.items()):
        if not _has_prose(items):
            lists |= {f"{path}.{inner}": rows for inner, rows in _lists_in(items[:SAMPLED]).items()}
    return lists


class _Start(NamedTuple):
    is_document: bool
    """The file is one object."""
    first: Record
    rows: list[Record]
    """The flat outlines of its first objects."""
    lists: dict[str, list[Record]]


@lru_cache(maxsize=1)  # a source may have thousands of files, whose starts would fill the memory
def _start_of(file: "JsonFile") -> _Start:
    with file.open() as stream:
        array = stream.peek() == "["
        steps: Iterator[object] = stream.items() if array else iter(stream.peek, "")
        values = [stream.outline() for _ in islice(steps, SAMPLED)]
        objects = objects_in(values) or objects_in(next(iter(values), None))
        rows = list(map(flat, objects))
        is_document = len(values) == len(objects) == 1 and not (array or file.lines)
        return _Start(is_document, next(iter(objects), {}), rows, _lists_in(rows))


class JsonFile(KeyedSheet):
    """An array of objects, objects around such arrays, an object of columns, or objects one after another."""

    def __init__(self, path: Path, name: str, columns: Sequence[str], reading: Reading, lines: bool) -> None:
        super().__init__(name, columns)
        self.path, self.reading, self.lines = path, reading, lines

    @contextmanager
    def open(self) -> Iterator[JsonStream]:
        with self.nesting(), open_text(self.path, self.name, self.reading.encoding) as file:
            yield JsonStream(file, self.name, self.lines)

    def _found(self, paths: Collection[str]) -> Iterator[tuple[int, Any, Record]]:
        with self.open() as stream:
            while opening := stream.peek():
                if opening == "{" and "" in paths:  # a row of JSON Lines, which needs no search
                    yield stream.line, flat(stream.value()), {}
                    continue
                for line, value, outer in _values_at(stream, paths, {}):
                    yield line, flat(value) if isinstance(value, dict) else value, outer

    @cached_property
    def _table(self) -> str | None:
        """The table that holds the comments, if the file is phpMyAdmin's export of a database."""
        first = _start_of(self).first
        if self.lines or first.get("type") != "header" or "version" not in first:
            return None
        tables: dict[str, set[str]] = {}
        for _, row, outer in self._found(["data"]):
            if isinstance(row, dict) and str(outer.get("name")) not in tables:
                tables[str(outer.get("name"))] = set(map(plain, row))
        if not tables:
            return None
        table = table_among(tables, self.columns, self.reading.sheet, self.name)
        self.heading = f"Its table {quoted(table)}"
        return table

    def _entries(self, paths: Collection[str]) -> Iterator[Entry]:
        number, table = 0, self._table
        for line, value, outer in self._found(["data"] if table else paths):
            if table and str(outer.get("name")) != table:
                continue
            number = line if self.lines else number + 1
            if not isinstance(value, dict | None):
                raise ModsiftError(f'{self.name}, row {number}: a row is an object, such as {{"text": "…"}}.')
            if value:
                yield Entry(number, value, outer)

    def _present(self, paths: Collection[str]) -> list[str]:
        if not paths:
            return []
        first = _start_of(self).first
        containers = [f"{key}." for key, value in first.items() if isinstance(value, list | dict)]
        return [path for path in paths if f"{path}.".startswith(tuple(containers)) or path in self._paths]

    def entries(self, paths: Collection[str] = ()) -> Iterator[Entry]:
        return self._entries(self._present(paths) or [""])

    def listed(self, path: str) -> Iterator[Any]:
        return (value for _, value, _ in self._found([path])) if self._present([path]) else iter(())

    def samples(self, paths: Collection[str] = ()) -> list[Entry]:
        if self._table:
            return super().samples()
        if present := self._present(paths):
            found = islice(self._found(present), SAMPLED)
            return [Entry(line, row, outer) for line, row, outer in found if isinstance(row, dict)]
        return [Entry(0, each, {}) for each in _start_of(self).rows]

    def wrapped(self) -> dict[str, list[Record]]:
        if self._table:
            return {}
        start, named = _start_of(self), self.reading.sheet
        if named and named in start.lists:
            return {named: start.lists[named]}
        is_rows = self.holds_text(start.rows) or (_has_prose(start.rows) and not start.is_document)
        return {} if is_rows else start.lists

    @cached_property
    def _paths(self) -> list[str]:
        return list(self.wrapped())

    @cached_property
    def _path_of_rows(self) -> str:
        lists = self.wrapped()
        likely = [path for path, each in lists.items() if self.holds_text(each)]
        # A list within the comments holds their parts.
        likely = [path for path in likely if not path.startswith(tuple(f"{each}." for each in likely))]
        if len(likely) > 1:
            raise ModsiftError(
                f"{self.name} holds {len(likely)} lists of comments. Name one with --table, or save each as "
                f"a file. It has: {', '.join(map(quoted, likely))}."
            )
        if likely or not (_start_of(self).is_document or self.reading.sheet in lists):
            return next(iter(likely), "")
        outermost = [path for path in lists if not path.startswith(tuple(f"{each}." for each in lists))]
        return max(outermost, key=lambda path: len(lists[path]), default="")

    @cached_property
    def _text_column(self) -> str | None:
        """The key of the comments, if the file is an object of columns."""
        start = _start_of(self)
        for key, value in start.first.items() if start.is_document else ():
            if plain(key) == plain(self.columns[0]) and isinstance(value, list | dict):
                return key
        return None

    def _by_columns(self, text: str) -> Iterator[tuple[int, Record]]:
        check_size(self.name, self.path.stat().st_size, MAX_JSON, "Save it as JSON Lines, which is streamed.")
        columns: dict[str, dict[object, Any]] = {}
        with self.open() as stream:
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
        if self._text_column:
            return self._by_columns(self._text_column)
        return self._rows()

    @cached_property
    def _has_texts(self) -> bool:
        return self.holds_text(self.wrapped().get(self._path_of_rows) or _start_of(self).rows)

    def _rows(self) -> Iterator[tuple[int, Record]]:
        text, has_texts = self.columns[0], self._has_texts
        for number, record, _ in self._entries([self._path_of_rows]):
            # Where other rows have a text, an object in its place must not pass for an empty one.
            if has_texts and text not in record:
                inner = {key: value for key, value in record.items() if key.startswith(f"{text}.")}
                record |= {text: inner} if inner else {}
            yield number, record
