"""A job's sources, and their rows with what a model reads of each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from modsift.core.errors import ModsiftError
from modsift.core.storage.local import function_of
from modsift.core.urls import scheme
from modsift.data.cells import plain
from modsift.data.context import context_of, parent_texts
from modsift.data.readers.sheet import Reading, Sheet
from modsift.data.records import anchor_column
from modsift.data.rows import joined, written
from modsift.data.source import Files, Source, open_files, paths_of, recognise, sheets_of
from modsift.models.context.inputs import Inputs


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


class Comment(NamedTuple):
    text: str
    context: str
    features: list[str]
    cells: list[str]
    """All of the row's cells, under the header of the whole source."""
    extra: str = ""
    """The cell of one more column that was asked for."""


def _layout(sheet: Sheet) -> dict[tuple[str, int], int]:
    """Return each column's position, by its name and by how many columns so far have that name."""
    seen, layout = Counter[str](), {}
    for position, name in enumerate(map(plain, sheet.header)):
        seen[name] += 1
        layout[name, seen[name]] = position
    return layout


class Comments:
    """The rows of all of a source's tables. A known export's entries that nobody wrote are left out."""

    def __init__(
        self, files: Files, inputs: Inputs, text: Sequence[str], reading: Reading, extra: str | None = None
    ) -> None:
        found = recognise(files, text or list(dict.fromkeys([*inputs.text, "text"])), reading, lines=not text)
        self.export, self.skipped = found.export, 0
        self._text = found.text(text, inputs.text)
        self._context = found.column(inputs.context) if inputs.context else None
        self._features = list(map(found.column, inputs.features))
        others = [*filter(None, [self._context]), *self._features]
        if absent := [name for name in others if not found.sheet.has(name)]:
            raise ModsiftError(
                f"The model was trained with the column '{absent[0]}', which {found.sheet.name} lacks. "
                f"Add it, with empty cells where nothing is known. {found.sheet.listing()}"
            )
        self._extra = extra and found.column(extra)
        others += filter(None, [self._extra])
        self._sheets = list(sheets_of(files, [*self._text, *others], found.reading).values())
        self._columns: dict[tuple[str, int], str] = {}
        for sheet in self._sheets:
            for key, position in _layout(sheet).items():
                self._columns.setdefault(key, sheet.header[position])
        self.header = list(self._columns.values())

    def _parents(self, context: str) -> dict[str, str]:
        anchors = [(sheet, anchor) for sheet in self._sheets if (anchor := anchor_column(sheet, None))]
        return parent_texts(
            (cell for sheet in self._sheets for _, (cell,) in sheet.select([context])),
            (
                (id, written(texts))
                for sheet, anchor in anchors
                for _, (id, *texts) in sheet.select([anchor, *self._text])
            ),
        )

    def __iter__(self) -> Iterator[Comment]:
        parents = self._parents(self._context) if self._context else {}
        self.skipped = 0
        for sheet in self._sheets:
            layout = _layout(sheet)
            order = [layout.get(key) for key in self._columns]
            at, aligned = sheet.positions if sheet.header else {}, order == list(range(len(order)))
            if at and aligned and not self.export and len(sheet.columns) == 1:
                # The usual table, for which the steps below would add much to the time of reading.
                column = at[self._text[0]]
                yield from (Comment(cells[column], "", [], cells) for _, cells in sheet)
                continue
            for _, cells in sheet:
                text = joined([cells[at[name]] for name in self._text]) if at else ""
                if self.export and not written([text]).strip():
                    self.skipped += 1
                    continue
                yield Comment(
                    text,
                    context_of(cells[at[self._context]], parents) if self._context else "",
                    [cells[at[name]] for name in self._features],
                    cells if aligned else ["" if position is None else cells[position] for position in order],
                    cells[at[self._extra]] if self._extra else "",
                )
