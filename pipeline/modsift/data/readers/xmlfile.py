"""XML, through expat. No entity is expanded and nothing is fetched.

A row is an element. Its columns are its children and attributes without their prefixes, such as author.name
and parent.@id. An & or a < that a site forgot to escape is read as itself.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from html import escape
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
_STRAY = re.compile(r"&(?!(?:[^\W\d]\w{0,30}|#\d{1,8}|#x[\da-fA-F]{1,8});)|<(?![^\W\d]|[:/!?])|>(?<=\]\]>)")
_UNFINISHED = re.compile(r"(?:&#?\w{0,31}|<(?:!\[?[ACDT]{0,5})?|\]\]?)\Z")
_OPENING = "<![CDATA["
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_ROOT = re.compile(r"<(\?xml\s|rss\b|disqus\b)")
_HTML = {"a", "b", "blockquote", "br", "code", "div", "em", "i", "img", "p", "pre", "span", "strong", "u"}
"""Within a row, these are the markup of a text that was not escaped, and no columns."""
_CUT_SHORT = {
    expat.errors.codes[each]
    for each in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def _without_preface(start: str) -> tuple[int, str]:
    """Return how many lines precede the declaration, and the rest. Sites print PHP's warnings there."""
    found = _ROOT.search(start)
    at = found.start() if found and found[1].startswith("?") else len(start) - len(start.lstrip())
    return start.count("\n", 0, at), start[at:]


def _blocks(start: str, file: TextIO) -> Iterator[str]:
    """Yield the text in pieces that divide no entity, and no mark of a CDATA section."""
    rest = start
    while block := file.read(BLOCK):
        text = rest + block
        found = _UNFINISHED.search(text, max(len(text) - 40, 0))
        cut = found.start() if found else len(text)
        yield text[:cut]
        rest = text[cut:]
    yield rest


def _mended(blocks: Iterator[str]) -> Iterator[str]:
    opened = ""
    for block in blocks:
        parts = _CDATA.split(opened + _FORBIDDEN.sub("", block))
        # The zero, which is forbidden, lets one search serve all that lies outside the CDATA sections.
        parts[::2] = _STRAY.sub(lambda found: escape(found[0]), "\0".join(parts[::2])).split("\0")
        yield "".join(parts)[len(opened) :]
        opened = _OPENING if parts[1:] and not parts[-2].endswith("]]>") else ""


class _Collector:
    """Gathers the elements at `paths` as expat reports them, and keeps nothing of the rest."""

    def __init__(self, name: str, paths: Collection[str], preface: int) -> None:
        self.found: list[Entry] = []
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._data, self._entity
        # An entity that XML does not define, such as &nbsp;, stays as it is written.
        parser.UseForeignDTD(True)
        parser.SkippedEntityHandler = lambda entity, _: self._data(f"&{entity};")
        self._name, self._paths, self._preface = name, paths, preface
        self._parents = {path.rpartition(".")[0] for path in paths}
        self._open, self._text, self._size, self._leaf = [""], list[str](), 0, False
        self._row: Entry | None = None
        self._row_path, self._outer, self._inline = "", Record(), 0

    @property
    def _line(self) -> int:
        return self._preface + self.parser.CurrentLineNumber

    def _refuse(self, cause: str) -> ModsiftError:
        return ModsiftError(f"{self._name}, line {self._line}: {cause}.")

    def invalid(self, error: expat.ExpatError) -> ModsiftError:
        if error.code in _CUT_SHORT:
            cure = "The file stops before its closing tags, so download or export it again"
        elif len(self._open) == 1:
            cure = "Delete what stands outside the export, or save each export as a file"
        else:
            element = self._open[-1].rpartition(".")[2]
            cure = f"In a text editor, correct the markup in <{element}>, or write each < in its text as &lt;"
        return self._refuse(f"this is not valid XML ({expat.ErrorString(error.code)}). {cure}")

    def _entity(self, *_: object) -> None:
        raise self._refuse("the file declares an XML entity, and modsift expands none. Remove its DOCTYPE")

    def _key(self, path: str) -> str:
        return path[len(self._row_path) + 1 :]

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) + self._inline >= _MAX_DEPTH:
            raise self._refuse("the file is nested too deeply")
        if self._inline or (tag in _HTML and self._row and self._open[-1] != self._row_path):
            self._inline += 1
            if tag in ("br", "p", "div") and self._text:
                self._data("\n")
            return
        path = f"{self._open[-1]}.{tag.rpartition(':')[2]}".removeprefix(".")
        self._open.append(path)
        self._text, self._size, self._leaf = [], 0, True
        if path in self._paths:
            self._row, self._row_path = Entry(self._line, {}, self._outer), path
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
        if self._inline:
            self._inline -= 1
            return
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
        with open_text(self.path, self.name, self.encoding) as file:
            preface, start = _without_preface(file.read(BLOCK))
            collector = _Collector(self.name, paths, preface)
            try:
                for block in _mended(_blocks(start, file)):
                    collector.parser.Parse(block)
                    yield from collector.found
                    collector.found.clear()
                collector.parser.Parse("", True)
                yield from collector.found
            except expat.ExpatError as error:
                raise collector.invalid(error) from error

    def samples(self, paths: Collection[str] = ()) -> list[Entry]:
        with open_text(self.path, self.name, self.encoding) as file:
            start = file.read(BLOCK)
        ours = [path for path in paths if f"<{path.partition('.')[0]}" in start]
        return super().samples(ours) if ours else []

    def records(self) -> Iterator[tuple[int, Record]]:
        raise ModsiftError(
            f"{self.name} is XML with no WordPress or Disqus comment, or the source mixes formats. "
            "Give each format a dataset of its own, or save the comments as CSV or JSON."
        )
