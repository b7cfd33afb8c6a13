"""Names: those that the training text lacks, and those that hold another word, as Dickinson does.

Models guess at an unknown word from its pieces, which would make a town rude for how it starts. A capital
inside a sentence marks a name, except in languages that give every noun one. At the start of a sentence any
word has a capital, so there a name is a word that is not made from known ones.
"""

from collections.abc import Container, Sequence
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from modsift.core.arrays import Indices, batches
from modsift.text.characters import TABLE, WORD
from modsift.text.lexicon import Lexicon
from modsift.text.scan import Scan
from modsift.text.settings import primary_codes

_CAPITAL_NOUNS = {"de", "lb"}
_TITLED = regex.compile(r"(?<![#@\w])\p{Lu}\p{Ll}{4,24}\b")
_SHORTEST = 3


def marks_names(language: str) -> bool:
    return _CAPITAL_NOUNS.isdisjoint(primary_codes(language))


def are_names(scan: Scan, unknown: Indices, lexicon: Lexicon, leading: bool) -> NDArray[np.bool_]:
    """Return which of these tokens are names. Without `leading`, a name must follow a plain word."""
    starts, capital = scan.starts.take(unknown), TABLE.capital
    found = capital.take(scan.codes.take(starts))
    (some,) = found.nonzero()
    if not len(some):
        return found
    starts, tokens = starts[some], unknown[some]
    titled = ~(capital[scan.codes[starts + 1]] | capital[scan.codes[scan.ends[tokens] - 1]])
    found[some] = inside = (
        titled
        & (scan.codes[starts - 1] == ord(" "))
        & (scan.kinds[starts - 2] == WORD)
        & (scan.plain[scan.starts[tokens - 1]] != ord("@"))
    )
    # A hashtag's capitals part its words.
    if leading and (first := titled & ~inside & (scan.codes[starts - 1] != ord("#"))).any():
        found[some[first]] = [not lexicon.forms.explains(word) for word in scan.words(tokens[first])]
    return found


def without_names(texts: Sequence[str], lexicon: Lexicon, leading: bool = False) -> list[str]:
    kept = []
    for scan in (Scan(texts[part]) for part in batches(texts)):
        (unknown,) = (lexicon.ids(scan.keys) == 0).nonzero()
        parts, at = [], 0
        for start, end in zip(*scan.places(unknown[are_names(scan, unknown, lexicon, leading)]), strict=True):
            parts += [scan.text[at:start], " " * (end - start)]
            at = end
        text = "".join([*parts, scan.text[at:]])
        kept += [text[slice(*scan.span(row))] for row in range(len(scan.firsts) - 1)]
    return kept


class Lookalikes:
    """Leaves out each capitalised, unknown word that holds one of `words`, but is no form of it."""

    def __init__(self, lexicon: Lexicon, words: Container[str]) -> None:
        self.lexicon, self.words = lexicon, words
        self._kept = lru_cache(1 << 14)(self._keep)

    def _keep(self, written: str) -> str:
        word = written.lower()
        parts = (word[start:end] for end in range(len(word) + 1) for start in range(end - _SHORTEST + 1))
        holds = word not in self.lexicon.counts and any(part in self.words for part in parts)
        return "" if holds and not self.lexicon.forms.explains(word) else written

    def __call__(self, texts: Sequence[str]) -> list[str]:
        return [_TITLED.sub(lambda found: self._kept(found[0]), text) for text in texts]
