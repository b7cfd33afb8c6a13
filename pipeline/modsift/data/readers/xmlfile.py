"""XML, through expat. No entity is expanded and nothing is fetched.

A row is an element. Its columns are its children and attributes without their prefixes, such as author.name
and parent.@id.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TextIO
from xml.parsers import expat

from modsift.core.errors import ModsiftError
from modsift.core.limits import MAX_LINE
from modsift.data.readers.sheet import Entry, KeyedSheet, Record
from modsift.data.readers.textfile import open_text

BLOCK = 1 << 16
_MAX_DEPTH = 100
_FORBIDDEN = re.compile(
    r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0{0,3}(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0{0,3}(?i:[0-8bcef]|1[\da-f]);"
)
"""Control characters, which XML forbids and real exports hold."""


def _blocks(file: TextIO) -> Iterator[str]:
    # A stray line before the declaration is a common fault of WordPress sites.
    rest = file.read(BLOCK).lstrip()
    while block := file.read(BLOCK):
        text = rest + block
        cut = text.rfind("&", -10) if "&" in text[-10:] else len(text)
        yield _FORBIDDEN.sub("", text[:cut])
        rest = text[cut:]
    yield _FORBIDDEN.sub("", rest)


class _Collector:
    """Gathers the elements at `paths` as expat reports them, and keeps nothing of the rest."""

    def __init__(self, name: str, paths: Collection[str]) -> None:
        self.found: list[Entry] = []
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._data, self._entity
        # An entity that XML does not define, such as &nbsp;, stays as it is written.
        parser.UseForeignDTD(True)
        parser.SkippedEntityHandler = lambda entity, _: self._data(f"&{entity};")
        self._name, self._paths = name, paths
        self._parents = {path.rpartition(".")[0] for path in paths}
        self._open, self._text, self._size, self._leaf = [""], list[str](), 0, False
        self._row: Entry | None = None
        self._row_path, self._outer = "", Record()

    def _refuse(self, cause: str) -> ModsiftError:
        return ModsiftError(f"{self._name}, line {self.parser.CurrentLineNumber}: {cause}.")

    def _entity(self, *_: object) -> None:
        raise self._refuse("the file declares an XML entity, and modsift expands none. Remove its DOCTYPE")

    def _key(self, path: str) -> str:
        return path[len(self._row_path) + 1 :]

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        path = f"{self._open[-1]}.{tag.rpartition(':')[2]}".removeprefix(".")
        self._open.append(path)
        self._text, self._size, self._leaf = [], 0, True
        if len(self._open) > _MAX_DEPTH:
            raise self._refuse("the file is nested too deeply")
        if path in self._paths:
            self._row, self._row_path = Entry(self.parser.CurrentLineNumber, {}, self._outer), path
        elif path in self._parents:
            self._outer = {}
        if self._row:
            for name, value in attributes.items():
                self._row.record[self._key(f"{path}.@{name.rpartition(':')[2]}")] = value

    def _data(self, text: str) -> None:
        self._size += len(text)
        if self._size <= MAX_LINE:  # a longer one is refused as a cell, if it is read
            self._text.append(text)

    def _end(self, _: str) -> None:
        path, text, self._text = self._open.pop(), "".join(self._text), []
        leaf, self._leaf = self._leaf, False
        if self._row and path == self._row_path:
            self.found.append(self._row)
            self._row = None
        elif self._row and leaf:
            self._row.record[self._key(path)] = text
        elif not self._row and self._open[-1] in self._parents:
            self._outer[path.rpartition(".")[2]] = text


class XmlFile(KeyedSheet):
    def __init__(self, path: Path, name: str, columns: Sequence[str], encoding: str) -> None:
        super().__init__(name, columns)
        self.path, self.encoding = path, encoding

    def entries(self, paths: Collection[str] = ()) -> Iterator[Entry]:
        collector = _Collector(self.name, paths)
        with open_text(self.path, self.name, self.encoding) as file:
            try:
                for block in _blocks(file):
                    collector.parser.Parse(block)
                    yield from collector.found
                    collector.found.clear()
                collector.parser.Parse("", True)
                yield from collector.found
            except expat.ExpatError as error:
                raise ModsiftError(
                    f"{self.name}, line {error.lineno}: this is not valid XML "
                    f"({expat.ErrorString(error.code)}). Export it again."
                ) from error

    def sample(self, paths: Collection[str] = ()) -> Record:
        with open_text(self.path, self.name, self.encoding) as file:
            start = file.read(BLOCK)
        ours = [path for path in paths if f"<{path.partition('.')[0]}" in start]
        return super().sample(ours) if ours else {}

    def records(self) -> Iterator[tuple[int, Record]]:
        raise ModsiftError(
            f"{self.name} is XML with no WordPress or Disqus comment, or the source mixes formats. "
            "Give each format a dataset of its own, or save the comments as CSV or JSON."
        )
