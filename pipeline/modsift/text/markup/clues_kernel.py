"""The search for clues as a compiled loop, for the models that score a text in a few microseconds."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Indices, Mask, lengths_of
from modsift.text.compiled import bound, compiled
from modsift.text.markup.clues import CLUES


def _allowed() -> Mask:
    """Return, by clue and then by side, which characters may stand there."""
    table, every = np.zeros((128, 2, 128), dtype=bool), "".join(map(chr, range(128)))
    for clue, sides in CLUES.items():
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
_IS_CLUE = np.array([chr(code) in CLUES for code in range(128)])
_find = bound(_mark, _IS_CLUE, _ALLOWED, _joined([]), lengths_of([]), lengths_of([]))


def may_hold_markup(texts: Sequence[str]) -> list[int]:
    """Return the positions of the texts that are worth parsing."""
    rows = np.empty(len(texts), np.intp)
    count = _find(_IS_CLUE, _ALLOWED, _joined(texts), lengths_of(texts), rows)
    return rows[:count].tolist() if count else []
