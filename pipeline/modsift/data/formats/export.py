"""What modsift knows of one tool's export, and such an export as a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from modsift.data.cells import plain
from modsift.data.readers.sheet import Entry, KeyedSheet, Record, Roles, Sheet

SERVICE: Record = {}
"""The row for an entry that nobody wrote, such as 'joined the group'."""


class Verdicts(NamedTuple):
    """What the values in an export's own label column mean."""

    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()


@dataclass(frozen=True)
class Export:
    name: str
    title: str
    signatures: Sequence[str]
    """A file is of this format if its first row has all the keys, between spaces, of one of these."""
    roles: Callable[[Sheet], Roles]
    paths: Sequence[str] = ()
    """Where the rows lie in a JSON or XML document."""
    convert: Callable[[Entry, Sheet], Iterable[Record]] = lambda entry, _: [entry.record]
    """Gives the rows for an entry of a sheet, with any columns that the format derives."""
    confirm: Callable[[Record], bool] = lambda _: True
    """A further test of the first row, where the keys alone say too little."""
    verdicts: Verdicts = Verdicts()  # noqa: RUF009 (a tuple)

    @property
    def keys(self) -> list[str]:
        return " ".join(self.signatures).split()

    def fits(self, sheet: Sheet) -> bool:
        sample = sheet.sample(self.paths)
        keys = {plain(key) for key in sample} | {plain(key.partition(".")[0]) for key in sample}
        has_keys = any(keys.issuperset(map(plain, each.split())) for each in self.signatures)
        return has_keys and self.confirm(sample)


def first_of(sheet: Sheet, *columns: str) -> str | None:
    return next(filter(sheet.has, columns), None)


def added_label(sheet: Sheet, own: Iterable[str]) -> str | None:
    """Return the column named label, or else the only one that the tool does not write itself."""
    theirs = set(map(plain, own))
    added = [name for name in sheet.header if name.strip() and plain(name) not in theirs]
    return first_of(sheet, "label") or (added[0] if len(added) == 1 else None)


class ExportSheet(KeyedSheet):
    def __init__(self, sheet: Sheet, export: Export, columns: Sequence[str]) -> None:
        super().__init__(sheet.name, columns)
        self._sheet, self._export = sheet, export

    @cached_property
    def roles(self) -> Roles:  # type: ignore[override]
        return Roles(*(column and first_of(self, column) for column in self._export.roles(self)))

    def records(self) -> Iterator[tuple[int, Record]]:
        for entry in self._sheet.entries(self._export.paths):
            for record in self._export.convert(entry, self._sheet):
                yield entry.line, record

    def require(self, columns: Sequence[str]) -> None:
        """A channel or a blog with no comment is no fault among several."""
        if self.first_keys:
            super().require(columns)
