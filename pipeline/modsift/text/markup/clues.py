"""Finding the few texts of a batch that may hold markup, with a compiled loop over their characters."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Indices, Mask, lengths_of
from modsift.text.compiled import bound, compiled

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


def _allowed() -> Mask:
    """Return, by clue and then by side, which characters may stand there."""
    table, every = np.zeros((128, 2, 128), dtype=bool), "".join(map(chr, range(128)))
    for clue, sides in _CLUES.items():
        for side, pattern in enumerate(sides):
            table[ord(clue), side, [ord(each) for each in re.findall(pattern, every, re.S)]] = True
    return table


@compiled
def _mark(is_clue: Mask, allowed: Mask, joined: NDArray[np.uint8], lengths: Indices, rows: Indices) -> int:
    """Write the positions of the texts that have a clue, and return how many there are."""
    start, count = 2, 0
    for row in range(len(lengths)):
        end = start + lengths[row] + 1
        for at in range(start - 1, end - 1):  # from the line feed before the text
            clue = joined[at]
            if is_clue[clue] and allowed[clue, 0, joined[at - 1]] and allowed[clue, 1, joined[at + 1]]:
                rows[count] = row
                count += 1
                break
        start = end
    return count


def _joined(texts: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join([" ", *texts, ""]).encode("ascii", "replace"), _BYTE)


_BYTE, _ALLOWED = np.dtype(np.uint8), _allowed()
_IS_CLUE = np.array([chr(code) in _CLUES for code in range(128)])
_find = bound(_mark, _IS_CLUE, _ALLOWED, _joined([]), lengths_of([]), lengths_of([]))


def may_hold_markup(texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that are worth parsing."""
    rows = np.empty(len(texts), np.intp)
    count = _find(_IS_CLUE, _ALLOWED, _joined(texts), lengths_of(texts), rows)
    return rows[:count].tolist() if count else []
