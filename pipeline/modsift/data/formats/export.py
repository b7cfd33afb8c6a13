"""What modsift knows of one tool's export, and such an export as a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from modsift.data.cells import plain
from modsift.data.readers.sheet import Entry, KeyedSheet, Record, Roles, Sheet


class Aside(Record):
    """The empty row for an entry that is no comment, such as 'joined the group'."""

    def __init__(self, kind: str) -> None:
        self.kind = kind


NOTICE = Aside("notices")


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
    """A file is of this format if its first rows have all the keys, between spaces, of one of these."""
    roles: Callable[[Sheet], Roles]
    paths: Sequence[str] = ()
    """Where the rows lie in a JSON or XML document."""
    convert: Callable[[Entry, Sheet], Iterable[Record]] = lambda entry, _: [entry.record]
    """Gives the rows for an entry of a sheet, with any columns that the format derives."""
    confirm: Callable[[Record], bool] = lambda _: True
    """A further test of a row, where the keys alone say too little."""
    verdicts: Verdicts = Verdicts()  # noqa: RUF009 (a tuple)
    beside: re.Pattern[str] | None = None
    """The names that the export's other files may have, such as its attachments or its list of members."""
    advice: Callable[[Sheet], str | None] = lambda _: None
    """Says which verdicts a file lacks, and where to get them."""
    survey: Callable[[Sequence["ExportSheet"]], list[str]] = lambda _: []
    """Compares the tables of one source, and returns what the user should know of them."""

    @property
    def keys(self) -> list[str]:
        return " ".join(self.signatures).split()

    def _fits(self, row: Record) -> bool:
        keys = {plain(key) for key in row} | {plain(key.partition(".")[0]) for key in row}
        has_keys = any(keys.issuperset(map(plain, each.split())) for each in self.signatures)
        return has_keys and self.confirm(row)

    def _fit(self, rows: Sequence[Record]) -> bool:
        """An odd first row does not decide the format, and nor does a stray later one."""
        return bool(rows) and (self._fits(rows[0]) or 2 * sum(map(self._fits, rows)) >= len(rows))

    def paths_in(self, sheet: Sheet) -> Sequence[str] | None:
        """Return where the export's rows lie in a file, or None if the file is not of this format."""
        samples = sheet.samples(self.paths)
        in_place = (entry.record for entry in samples if entry.outer)
        if any(map(self._fits, in_place)) or self._fit([entry.record for entry in samples]):
            return self.paths
        # A database's tools put a wrapper of their own around the rows.
        lists = sheet.wrapped()
        fitting = [path for path, rows in lists.items() if self._fit(rows)]
        others = (rows for path, rows in lists.items() if fitting and not path.startswith(fitting[0]))
        return fitting if len(fitting) == 1 and not any(map(sheet.holds_text, others)) else None

    def fits(self, sheet: Sheet) -> bool:
        return self.paths_in(sheet) is not None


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
        self.source, self.export = sheet, export
        self.aside = Counter[str]()
        """How many entries of each kind were no comments, once all have been read."""
        self.repeats = set[int]()
        """The lines that say nothing beyond another file's row, and are left out."""

    @cached_property
    def roles(self) -> Roles:  # type: ignore[override]
        return Roles(*(column and first_of(self, column) for column in self.export.roles(self)))

    @cached_property
    def _paths(self) -> Sequence[str]:
        return self.export.paths_in(self.source) or self.export.paths

    def records(self) -> Iterator[tuple[int, Record]]:
        aside = Counter[str]()
        with self.nesting():
            for entry in self.source.entries(self._paths):
                for record in () if entry.line in self.repeats else self.export.convert(entry, self.source):
                    if isinstance(record, Aside):
                        aside[record.kind] += 1
                    yield entry.line, record
        self.aside = aside

    def require(self, columns: Sequence[str]) -> None:
        """A channel or a blog with no comment is no fault among several."""
        if self.first_keys:
            super().require(columns)
