"""A comment that a client may have sent as HTML."""

from typing import NamedTuple, Self

from modsift.serve.live import Served
from modsift.text.entities import unescape
from modsift.text.markup.reading import Located, locate, located_sentences, read_markup


class Submitted(NamedTuple):
    raw: str
    shown: str
    """As a reader sees it, and so as the queue keeps it."""
    is_html: bool

    @classmethod
    def of(cls, raw: str, is_html: bool) -> Self:
        return cls(raw, unescape(read_markup([raw]).whole)[0] if is_html else raw, is_html)

    def given_to(self, served: Served) -> str:
        """A model that reads markup needs the tags, to tell a quote from the author's own words."""
        return self.raw if served.model.manifest.text.markup else self.shown

    def sentences(self, served: Served) -> list[tuple[str, int, int]]:
        """Return each sentence, with its start and end in the raw text."""
        read = locate if self.is_html or served.model.manifest.text.markup else Located.as_written
        return list(located_sentences(read(self.raw)))
