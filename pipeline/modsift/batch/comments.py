"""A job's sources, and their rows with what a model reads of each."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import compress
from typing import NamedTuple, Self

from modsift.core.errors import ModsiftError, quoted
from modsift.core.rows import function_of
from modsift.core.urls import scheme
from modsift.data.cells import is_empty, number, plain
from modsift.data.readers.sheet import Reading, Rows, Sheet
from modsift.data.records import anchor_column, context_of, parent_texts
from modsift.data.rows import written
from modsift.data.source import Files, Source, open_files, paths_of, recognise, sheets_of
from modsift.models.context.model import Inputs
from modsift.rules.book import Author


def local_sources(source: Source) -> list[str]:
    """Return the source's files, folders and globs."""
    return [path for path in paths_of(source) if not (scheme(path) or function_of(path))]


@contextmanager
def open_sources(source: Source, query: str | None) -> Iterator[Files]:
    """Yield the tables in the order of the URLs. All local files come where the first of them is named."""
    groups: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths_of(source)):
        groups.setdefault(path if scheme(path) else "", []).append(path)
    with ExitStack() as stack:
        opened = [stack.enter_context(open_files(each, query)) for each in groups.values() or [source]]
        yield {
            f"{number}/{name}": file for number, files in enumerate(opened) for name, file in files.items()
        }


class Part(NamedTuple):
    """Some rows that follow each other in a source."""

    texts: list[str]
    context: list[str] | None = None
    features: dict[str, list[str]] | None = None
    columns: Sequence[Sequence[str]] = ()
    """All of their cells, under the header of the whole source."""
    extra: Sequence[str] = ()
    """The cells of one more column that was asked for."""
    authors: list[Author] | None = None

    def without_cells(self) -> Self:
        """Return only what a model and the rules read, to be sent to another process."""
        return self._replace(columns=(), extra=())

    def where(self, rows: Sequence[bool]) -> "Part":
        def chosen(cells: Sequence[str]) -> list[str]:
            return list(compress(cells, rows))

        return Part(
            texts=chosen(self.texts),
            context=self.context and chosen(self.context),
            features=self.features and {name: chosen(cells) for name, cells in self.features.items()},
            columns=list(map(chosen, self.columns)),
            extra=chosen(self.extra),
            authors=self.authors and list(compress(self.authors, rows)),
        )


def _chunks(rows: Rows, most_rows: int, most_characters: int) -> Iterator[list[list[str]]]:
    chunk, size = [], 0
    for _, cells in rows:
        chunk.append(cells)
        size += len("".join(cells))
        if len(chunk) == most_rows or size > most_characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _layout(sheet: Sheet) -> dict[tuple[str, int], int]:
    """Return each column's position, by its name and by how many columns so far have that name."""
    seen, layout = Counter[str](), {}
    for position, name in enumerate(map(plain, sheet.header)):
        seen[name] += 1
        layout[name, seen[name]] = position
    return layout


def _amount(cell: str, column: str, sheet: Sheet, whole: bool) -> float | None:
    if is_empty(cell):
        return None
    value = number(cell)
    if value is None or not math.isfinite(value) or (whole and value % 1):
        kind = "whole number" if whole else "number"
        raise ModsiftError(
            f"{sheet.name}, column '{column}': {quoted(cell)} is no {kind}. Give one, or empty the cell."
        )
    return value


def _authors(named: Mapping[str, list[str]], columns: Mapping[str, str], sheet: Sheet) -> list[Author]:
    """`columns` has the column of some of an author's fields."""
    authors = []
    for cells in zip(*(named[column] for column in columns.values()), strict=True):
        given = dict(zip(columns, cells, strict=True))
        trust, age_days = (
            _amount(given.get(key, ""), columns.get(key, ""), sheet, whole=key == "trust")
            for key in ("trust", "age_days")
        )
        name = given.get("name", "").strip() or None
        authors.append(Author(name, None if trust is None else int(trust), age_days))
    return authors


class Comments:
    """The rows of all of a source's tables. A known export's entries that are no comments are left out."""

    def __init__(
        self,
        files: Files,
        inputs: Inputs,
        text: Sequence[str],
        reading: Reading,
        extra: str | None = None,
        author: Mapping[str, str | None] | None = None,
    ) -> None:
        """`author` has the fields of `Author` to read, each with its column, or None for the usual one."""
        usual = list(dict.fromkeys([*inputs.text, "text"]))
        found = recognise(files, text or usual, reading, lines=not text)
        self.export, self.skipped = found.export, 0
        self._text = found.text(text, inputs.text)
        self._context = found.column(inputs.context) if inputs.context else None
        self._features = {name: found.column(name) for name in inputs.features}
        others = [*filter(None, [self._context]), *self._features.values()]
        for name in others:
            if not found.sheet.has(name):
                raise ModsiftError(
                    f"The model was trained with the column '{name}', which {found.sheet.name} lacks. "
                    f"Add it, with empty cells where nothing is known. {found.sheet.listing()}"
                )
        self._extra = found.column(extra) if extra else None
        if self._extra:
            others.append(self._extra)
        self.author: dict[str, str] = {}
        for field, given in (author or {}).items():
            column = found.column(given or ("author" if field == "name" else field))
            if given or found.sheet.has(column):
                self.author[field] = column
                others.append(column)
        sheets = sheets_of(files, [*self._text, *others], found.reading)
        self._sheets, self.notes = list(sheets.values()), sheets.notes
        self._columns: dict[tuple[str, int], str] = {}
        for sheet in self._sheets:
            for key, position in _layout(sheet).items():
                self._columns.setdefault(key, sheet.header[position])
        self.header = list(self._columns.values())

    def _parents(self, context: str) -> dict[str, str]:
        def anchored() -> Iterator[tuple[str, str]]:
            for sheet in self._sheets:
                if anchor := anchor_column(sheet, None):
                    for _, (id, *texts) in sheet.select([anchor, *self._text]):
                        yield id, written(texts)

        references = (cell for sheet in self._sheets for _, (cell,) in sheet.select([context]))
        return parent_texts(references, anchored())

    def _written_rows(self, sheet: Sheet) -> Rows:
        for line, cells in sheet:
            # A table whose entries are all service entries has no columns.
            texts = [cells[sheet.positions[name]] for name in self._text] if sheet.header else []
            if written(texts).strip():
                yield line, cells
            else:
                self.skipped += 1

    def _part(self, sheet: Sheet, rows: list[list[str]], parents: Mapping[str, str]) -> Part:
        columns = list(zip(*rows, strict=True))
        named = {name: list(columns[position]) for name, position in sheet.positions.items()}
        texts = [named[name] for name in self._text]
        for name in self._text:
            sheet.check_texts(name, named[name])
        layout, blank = _layout(sheet), [""] * len(rows)
        return Part(
            texts=texts[0] if len(texts) == 1 else list(map(written, zip(*texts, strict=True))),
            context=[context_of(cell, parents) for cell in named[self._context]] if self._context else None,
            features={name: named[column] for name, column in self._features.items()} or None,
            columns=[columns[layout[key]] if key in layout else blank for key in self._columns],
            extra=named[self._extra] if self._extra else blank,
            authors=_authors(named, self.author, sheet) or None,
        )

    def parts(self, most_rows: int, most_characters: int) -> Iterator[Part]:
        parents = self._parents(self._context) if self._context else {}
        self.skipped = 0
        for sheet in self._sheets:
            rows = self._written_rows(sheet) if self.export else iter(sheet)
            for chunk in _chunks(rows, most_rows, most_characters):
                yield self._part(sheet, chunk, parents)
