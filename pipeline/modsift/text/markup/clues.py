"""Finding the few texts of a batch that may hold markup, with array operations on all their characters."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import lengths_of

# A character, and what must stand before and after it. A line feed stands around each text, and a question
# mark for all that is not ASCII.
_CLUES = {
    "<": (".", "[a-zA-Z/!@#:]"),
    "[": (".", "[/qQbBhH]"),
    "]": (".", r"[(\[:a-zA-Z?]"),
    "*": ("[^a-zA-Z0-9]", "."),
    "`": (".", "."),
    "~": (".", "~"),
    "|": (".", r"\|"),
    "_": ("[^a-zA-Z0-9@]", r"[^ \n_:]"),
    "\\": (".", r"[!-/:-@\[-`{-~]"),
    ":": ("[^a-zA-Z0-9]", "[a-z0-9_+-]"),
    ">": (".", "."),
    "&": (".", "g"),
    ";": ("p", "[#n]"),
    "#": (r"[\n#-]", " "),
    "\n": (".", r"[ \t0-9+-]"),
}


def _allowed(side: int) -> NDArray[np.bool_]:
    table = np.zeros((128, 128), dtype=bool)
    for character, sides in _CLUES.items():
        table[ord(character), [*map(ord, re.findall(sides[side], "".join(map(chr, range(128))), re.S))]] = (
            True
        )
    return table


_BEFORE, _AFTER = _allowed(0), _allowed(1)
_IS_CLUE = bytes(chr(code) in _CLUES for code in range(256))
_ANY_CLUE = re.compile(
    "|".join(f"{re.escape(clue)}(?<={before}.){after}" for clue, (before, after) in _CLUES.items()).encode(),
    re.S,
)
_FEW = 8


def has_clue(text: str) -> bool:
    return _ANY_CLUE.search(f" \n{text}\n".encode("ascii", "replace")) is not None


def may_hold_markup(texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that are worth parsing."""
    if len(texts) <= _FEW:
        return [row for row, text in enumerate(texts) if has_clue(text)]
    joined = "\n".join([" ", *texts, " "]).encode("ascii", "replace")
    (places,) = np.frombuffer(joined.translate(_IS_CLUE), dtype=bool)[:-2].nonzero()
    codes = np.frombuffer(joined, dtype=np.uint8)
    found = codes[places]
    places = places[_BEFORE[found, codes[places - 1]] & _AFTER[found, codes[places + 1]]]
    if not len(places):
        return []
    return np.unique((lengths_of(texts) + 1).cumsum().searchsorted(places)).tolist()
