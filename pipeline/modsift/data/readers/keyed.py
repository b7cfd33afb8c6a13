"""Tables whose rows name their own columns, as JSON's and XML's do."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from modsift.core.errors import ModsiftError
from modsift.data.cells import as_text, plain
from modsift.data.readers.sheet import Entry, Record, Rows, Sheet

MAX_KEYS = 200
OTHER_KEYS = "other keys"
"""Of more than MAX_KEYS keys, the rare ones share this column, as JSON."""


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

    def sample(self, paths: Collection[str] = ()) -> Record:
        return next((entry.record for entry in self.entries(paths)), {})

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
                if (position := exact[key] if key in exact else alike.get(plain(key))) is None:
                    others[key] = value
                else:
                    cells[position] = as_text(value)
            if others:
                cells[-1] = as_text(others)
            yield self._checked(line, cells or [""])
