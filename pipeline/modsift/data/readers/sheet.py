"""What every format provides: a header, and rows of strings. In JSON and XML, rows name their own columns."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from modsift.core.errors import ModsiftError, quoted
from modsift.core.limits import MAX_TEXT
from modsift.data.cells import Objects, as_text, plain

HEADER_LINES = 50
"""The header is looked for this far down."""
_TITLE_LINES = 3
SAMPLED = 50
"""The entries by which a format is recognised."""
Rows = Iterator[tuple[int, list[str]]]
"""Each row's line, or its number in a format without lines, and its cells."""
Record = dict[str, Any]
"""A row's values by key. A nested key has a dotted name, such as author.id."""
MAX_KEYS = 200
OTHER_KEYS = "other keys"
"""Of more than MAX_KEYS keys, the rare ones share this column, as JSON."""


class Reading(NamedTuple):
    """What the user has said about the files."""

    encoding: str = "utf-8"
    sheet: str | None = None
    quotes: bool = True
    format: str | None = None
    query: str | None = None


class Entry(NamedTuple):
    line: int
    record: Record
    outer: Record
    """What a JSON or XML document says around the row, such as the chat that it is in."""


class Roles(NamedTuple):
    """The columns in which a known export keeps each thing."""

    text: str | None = None
    label: str | None = None
    id: str | None = None
    time: str | None = None
    thread: str | None = None
    author: str | None = None
    parent: str | None = None
    annotator: str | None = None
    anchor: str | None = None
    """What `parent` refers to, if that is not the id."""
    author_name: str | None = None
    """The name that people see, if `author` is an id."""
    bot: str | None = None
    """True where the account is no person's."""


def header_among(candidates: Sequence[tuple[int, list[str]]], columns: Sequence[str]) -> int:
    """Return which of these numbered rows is the header: the first that holds most of `columns`."""
    wanted = set(map(plain, columns))
    matches = [len(wanted & set(map(plain, cells))) for _, cells in candidates]
    best = [position for position, count in enumerate(matches) if count == max(matches)]
    # A lone cell just above a wider match is a title, even if it spells a column's name.
    nearby = (each for each in best if candidates[each][0] <= candidates[best[0]][0] + _TITLE_LINES)
    return next((each for each in nearby if sum(map(bool, candidates[each][1])) > 1), best[0])


def table_among(tables: Mapping[str, set[str]], columns: Sequence[str], named: str | None, file: str) -> str:
    """Return the table that is named, or the one that holds `columns`. Each has its columns' plain names."""
    # The first column counts most, as it holds the comments.
    matches = {
        table: [plain(column) in own for column in columns]
        for table, own in tables.items()
        if not named or plain(table) == plain(named)
    }
    best = [table for table, found in matches.items() if found == max(matches.values())]
    if len(best) != 1:
        raise ModsiftError(
            f"Which table of {file} holds the comments? Name it with --table. "
            f"It has: {', '.join(map(quoted, best or tables)) or 'none'}."
        )
    return best[0]


class Sheet(ABC):
    """One table, whose columns are found whatever their case and spacing."""

    header: list[str]
    heading = "It"
    """Where the header is, for messages."""
    roles: Roles | None = None
    """None unless the table is a known export."""
    zipped = False

    def __init__(self, name: str, columns: Sequence[str]) -> None:
        self.name, self.columns = name, columns

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each of the columns that were asked for is in a row."""
        return {column: self.position(column) for column in self.columns}

    @cached_property
    def first_keys(self) -> set[str]:
        """The plain names of the columns that are known without reading all the rows."""
        return set(map(plain, self.header))

    def has(self, column: str) -> bool:
        return plain(column) in self.first_keys

    def position(self, column: str) -> int:
        alike = [index for index, name in enumerate(self.header) if plain(name) == plain(column)]
        exact = [index for index in alike if self.header[index] == column]
        if not alike:
            raise ModsiftError(f"{self.name} has no column '{column}'. {self.listing()}")
        if len(exact or alike) > 1:
            raise ModsiftError(f"{self.name} has {len(alike)} columns named '{column}'. Rename all but one.")
        return (exact or alike)[0]

    def listing(self) -> str:
        return f"{self.heading} has: {', '.join(map(quoted, self.header[:100]))}."

    def require(self, columns: Sequence[str]) -> None:
        for column in columns:
            self.position(column)

    def select(self, columns: Sequence[str]) -> Rows:
        """Yield the rows with only these columns, in this order."""
        positions = list(map(self.position, columns))
        return ((line, [cells[each] for each in positions]) for line, cells in self)

    def entries(self, paths: Collection[str] = ()) -> Iterator[Entry]:
        """Yield the rows by key. In a document they lie at one of `paths`, or else at the top."""
        return (Entry(line, dict(zip(self.header, cells, strict=True)), {}) for line, cells in self)

    def records(self) -> Iterator[tuple[int, Record]]:
        """Yield each row's line or number, and its values."""
        return ((entry.line, entry.record) for entry in self.entries())

    def samples(self, paths: Collection[str] = ()) -> list[Entry]:
        """Return the first of `entries`, by which an export is recognised. A table gives just its keys."""
        return [Entry(0, dict.fromkeys(self.header, ""), {})]

    def wrapped(self) -> dict[str, list[Record]]:
        """Return the lists in a document that may be its rows, by path, each with its first objects."""
        return {}

    def listed(self, path: str) -> Iterator[Any]:
        """Yield the values of a document's list."""
        return iter(())

    @contextmanager
    def nesting(self) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            raise ModsiftError(f"{self.name} is nested too deeply.") from None

    def holds_text(self, records: Iterable[Record]) -> bool:
        """Return whether any of these has the column of the comments."""
        return any(plain(self.columns[0]) in map(plain, each) for each in records)

    def check_texts(self, column: str, cells: Iterable[str]) -> None:
        for each in cells:
            if isinstance(each, Objects):
                raise ModsiftError(
                    f"{self.name}: the column {quoted(column)} holds objects, such as {quoted(each)}, and "
                    f"no text. Name another with --text. If the objects are the rows of a JSON file, name "
                    f"their own key with --text, and add --table {quoted(column)}."
                )

    def _checked(self, line: int, cells: list[str]) -> tuple[int, list[str]]:
        if max(map(len, cells)) > MAX_TEXT:
            raise ModsiftError(f"{self.name}, row {line}: a text may have at most {MAX_TEXT:,} characters.")
        return line, cells

    @abstractmethod
    def __iter__(self) -> Rows:
        """Yield the rows that are not blank, each as wide as the header."""


class TypedSheet(Sheet):
    """A table whose values have types. Only the columns that are read become text."""

    @abstractmethod
    def values(self) -> Iterator[tuple[int, Sequence[Any]]]:
        """Yield each row's number, and its values."""

    def _cells_at(self, positions: Sequence[int]) -> Rows:
        for number, values in self.values():
            cells = []
            for position in positions:
                try:
                    cells.append(as_text(values[position]))
                except UnicodeDecodeError:
                    raise ModsiftError(
                        f"{self.name}, row {number}: the column {quoted(self.header[position])} holds bytes "
                        "that are not UTF-8 text. Convert that column, or leave it out of the source."
                    ) from None
            yield self._checked(number, cells)

    def select(self, columns: Sequence[str]) -> Rows:
        return self._cells_at(list(map(self.position, columns)))

    def __iter__(self) -> Rows:
        return self._cells_at(range(len(self.header)))

    def records(self) -> Iterator[tuple[int, Record]]:
        """Bytes and lists are left out, so that a look at all the columns does not stop at a picture."""
        for number, values in self.values():
            cells = zip(self.header, values, strict=True)
            yield number, {name: value for name, value in cells if not isinstance(value, bytes | list)}


def cell(record: Record, column: str) -> str:
    """Return a record's value as text, whatever the case and spacing of its key."""
    if column in record:
        return as_text(record[column])
    wanted = plain(column)
    return as_text(next((value for key, value in record.items() if plain(key) == wanted), None))


class KeyedSheet(Sheet):
    @abstractmethod
    def records(self) -> Iterator[tuple[int, Record]]:
        """Here the entries come from the records."""

    def entries(self, paths: Collection[str] = ()) -> Iterator[Entry]:
        return (Entry(line, record, {}) for line, record in self.records())

    def samples(self, paths: Collection[str] = ()) -> list[Entry]:
        return list(islice(self.entries(paths), SAMPLED))

    @cached_property
    def _keys(self) -> Counter[str]:
        """How many rows have each key. A key's first spelling stands for all, unless one row has two."""
        counts, spellings = Counter[str](), dict[str, str]()
        for _, record in self.records():
            for key in record:
                first = key if key in counts else spellings.setdefault(plain(key), key)
                counts[key if first in record else first] += 1
        return counts

    @cached_property
    def header(self) -> list[str]:  # type: ignore[override]
        if len(self._keys) <= MAX_KEYS:
            return list(map(as_text, self._keys))
        common = {key for key, count in self._keys.most_common(MAX_KEYS) if count > 1}
        wanted = set(map(plain, self.columns))
        return [as_text(key) for key in self._keys if key in common or plain(key) in wanted] + [OTHER_KEYS]

    @cached_property
    def first_keys(self) -> set[str]:
        return next((set(map(plain, record)) for _, record in self.records() if record), set())

    def has(self, column: str) -> bool:
        return plain(column) in self.first_keys or plain(column) in map(plain, self._keys)

    def require(self, columns: Sequence[str]) -> None:
        if not self.first_keys:
            raise ModsiftError(f"{self.name} is empty.")
        super().require([column for column in columns if not self.has(column)])

    def select(self, columns: Sequence[str]) -> Rows:
        for line, record in self.records():
            yield self._checked(line, [cell(record, column) for column in columns])

    def __iter__(self) -> Rows:
        exact = {name: position for position, name in enumerate(self.header)}
        alike = {plain(name): position for name, position in reversed(exact.items())}
        for line, record in self.records():
            cells, others = [""] * len(self.header), {}
            for key, value in record.items():
                position = exact[key] if key in exact else alike.get(plain(key))
                if position is None:
                    others[key] = value
                else:
                    cells[position] = as_text(value)
            if others:
                cells[-1] = as_text(others)
            yield self._checked(line, cells or [""])
