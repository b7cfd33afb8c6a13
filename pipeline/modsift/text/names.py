"""Names that the training text lacks.

Models guess at an unknown word from its pieces, which would make a town rude for how it starts. A capital
inside a sentence marks a name, except in languages that give every noun one.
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


def capitalised(scan: Scan, tokens: Indices) -> NDArray[np.bool_]:
    """Return which tokens have a capital and then small letters, and follow a word that is no mention."""
    starts, capital = scan.starts.take(tokens), TABLE.capital
    found = capital.take(scan.codes.take(starts))
    (some,) = found.nonzero()
    starts, tokens = starts[some], tokens[some]
    found[some] = (
        ~(capital[scan.codes[starts + 1]] | capital[scan.codes[scan.ends[tokens] - 1]])
        & (scan.codes[starts - 1] == ord(" "))
        & (scan.kinds[starts - 2] == WORD)
        & (scan.plain[scan.starts[tokens - 1]] != ord("@"))
    )
    return found


def without_names(texts: Sequence[str], lexicon: Lexicon) -> list[str]:
    kept = []
    for scan in (Scan(texts[part]) for part in batches(texts)):
        (unknown,) = (lexicon.ids(scan.keys) == 0).nonzero()
        parts, at = [], 0
        for start, end in zip(*scan.places(unknown[capitalised(scan, unknown)]), strict=True):
            parts += [scan.text[at:start], " " * (end - start)]
            at = end
        text = "".join([*parts, scan.text[at:]])
        kept += [text[slice(*scan.span(row))] for row in range(len(scan.firsts) - 1)]
    return kept
