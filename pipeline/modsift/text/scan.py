"""Cutting many texts into words at once, with array operations on all their characters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Indices, lengths_of, stretches
from modsift.text.characters import APOSTROPHE, BAR, HIDDEN, SPACE, SYMBOL, TABLE, WORD
from modsift.text.keys import Hasher, code_points

_PAD = "\n\n\n\n"
"""Between texts. It is wider than any gap inside a spelled-out word."""


_HTTP, _HTTPS, _WWW = Hasher(code_points("httpswww"))(np.array([0, 0, 5]), np.array([4, 5, 8]))


class Scan:
    """The words and symbols of some texts, whatever their case, accents and style.

    Punctuation and invisible characters are left out, and a link is its first word. Positions count the
    visible characters of all the texts together.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts, self.text = texts, _PAD.join(["", *texts, ""])
        self.offsets = (lengths_of(["", *texts]) + len(_PAD)).cumsum()
        """Where each text starts in `text`, and where one more would."""
        self.codes = code_points(self.text)
        self.kinds = TABLE.kinds(self.codes)
        (hidden,) = (self.kinds == HIDDEN).nonzero()
        self._hidden = hidden - np.arange(len(hidden))
        if len(hidden):
            visible = self.kinds != HIDDEN
            self.codes, self.kinds = self.codes[visible], self.kinds[visible]
        self.plain = TABLE.plain.take(self.codes)
        self.hash = Hasher(self.plain)
        self.starts, self.ends = self._tokens()
        self.keys = self.hash(self.starts, self.ends)
        self._shorten_links()
        self.firsts = self.starts.searchsorted(self.offsets - hidden.searchsorted(self.offsets))
        """Each text's first token, and the number of tokens."""

    def _tokens(self) -> tuple[Indices, Indices]:
        kinds = self.kinds
        word, symbol = kinds == WORD, kinds == SYMBOL
        word[1:-1] |= word[2:] & ((kinds[1:-1] == BAR) | (kinds[1:-1] == APOSTROPHE) & word[:-2])
        apart, token = ~(word[:-1] & word[1:]), word | symbol
        return (token[1:] & apart).nonzero()[0] + 1, (token[:-1] & apart).nonzero()[0] + 1

    def _shorten_links(self) -> None:
        (links,) = ((self.keys == _HTTP) | (self.keys == _HTTPS) | (self.keys == _WWW)).nonzero()
        if not len(links):
            return
        ends, web = self.ends[links], self.keys[links] == _WWW
        links = links[np.where(web, self.plain[ends] == ord("."), self.plain[ends + 1] == ord("/"))]
        (spaces,) = (self.kinds == SPACE).nonzero()
        after = self.starts.searchsorted(spaces[spaces.searchsorted(self.ends[links])])
        # A link inside another adds nothing, and would make this quadratic.
        outer, kept = np.ones(len(links), dtype=bool), np.ones(len(self.keys), dtype=bool)
        outer[1:] = after[1:] != after[:-1]
        links, after = links[outer], after[outer]
        kept[stretches(links + 1, after - links - 1)] = False
        (tokens,) = kept.nonzero()
        self.starts, self.ends = self.starts.take(tokens), self.ends.take(tokens)
        self.keys = self.keys.take(tokens)

    def characters(self, tokens: Indices) -> NDArray[np.uint32]:
        """Return these tokens' code points, with a space after each token."""
        lengths = self.ends[tokens] - self.starts[tokens] + 1
        codes = self.codes.take(stretches(self.starts[tokens], lengths))
        codes[lengths.cumsum() - 1] = ord(" ")
        return codes

    def words(self, tokens: Indices | None = None) -> list[str]:
        """Return these tokens, or all, in their plain form."""
        codes = TABLE.plain[self.characters(np.arange(len(self.keys)) if tokens is None else tokens)]
        return codes.astype("<u4").tobytes().decode("utf-32-le").split(" ")[:-1]

    def places(self, tokens: Indices) -> tuple[list[int], list[int]]:
        """Return where these tokens start and end in `text`."""
        starts, ends = self.starts[tokens], self.ends[tokens]
        if len(self._hidden):
            starts, ends = (each + self._hidden.searchsorted(each, "right") for each in (starts, ends))
        return starts.tolist(), ends.tolist()

    def span(self, row: int) -> tuple[int, int]:
        """Return where a text starts and ends in `text`."""
        return self.offsets[row], self.offsets[row + 1] - len(_PAD)
