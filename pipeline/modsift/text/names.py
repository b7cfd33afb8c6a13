"""Names that the training text lacks.

Models guess at an unknown word from its pieces, which would make a town rude for how it starts. A capital
inside a sentence marks a name, except in languages that give every noun one. At the start of a sentence any
word has a capital, so there a name is a word that is not made from known ones.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modsift.text.characters import TABLE, WORD
from modsift.text.keys import Indices
from modsift.text.lexicon import Lexicon
from modsift.text.scan import Scan, batches
from modsift.text.settings import primary_codes

_CAPITAL_NOUNS = {"de", "lb"}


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
