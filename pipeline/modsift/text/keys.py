"""64-bit hashes of any stretch of a text, and a table that looks many of them up at once."""

from collections.abc import Sequence
from functools import cache
from operator import mul

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Indices, lengths_of

Keys = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
MIX = np.uint64(0xD6E8FEB86659FD93)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


@cache
def _powers(bits: int) -> tuple[Keys, Keys]:
    up, down = (np.full(1 << bits, base, dtype=np.uint64) for base in (_BASE, pow(_BASE, -1, 1 << 64)))
    return up.cumprod(), down.cumprod()


_SHORT_POWERS = _powers(6)[0].tolist()


def key_of(word: str) -> int:
    """Return what `Hasher` does for a word of up to 64 characters."""
    return sum(map(mul, map(ord, word), _SHORT_POWERS)) % (1 << 64)


class Hasher:
    """A polynomial hash modulo 2^64 (Karp and Rabin 1987). After one pass, any stretch costs the same."""

    def __init__(self, codes: NDArray[np.uint32]) -> None:
        self._up, self._down = _powers(max(len(codes).bit_length(), 12))
        self._sums = sums = np.empty(len(codes) + 1, dtype=np.uint64)
        sums[0], sums[1:] = 0, codes
        sums *= self._up[: len(sums)]
        np.add.accumulate(sums, out=sums)

    def __call__(self, starts: Indices, ends: Indices) -> Keys:
        return (self._sums.take(ends) - self._sums.take(starts)) * self._down.take(starts)

    def joined(self, first: Keys, lengths: Indices, second: Keys) -> Keys:
        """Return the keys of stretches written together, given the length of each first one."""
        return first + second * self._up[lengths - 1]


class KeyTable:
    """Open addressing, with at most one slot in sixteen taken."""

    def __init__(self, keys: Keys) -> None:
        bits = len(keys).bit_length() + 4
        self._shift, self._keys = np.uint64(64 - bits), np.append(np.uint64(0), keys)
        self._slots = np.zeros((1 << bits) + len(keys), dtype=np.int32)  # probes never wrap around
        # The last write wins, so the first keys, which are the commonest, get their own slots.
        waiting, slots = np.arange(len(keys), 0, -1), self._home(keys[::-1])
        while len(waiting):
            free = self._slots[slots] == 0
            self._slots[slots[free]] = waiting[free]
            lost = self._slots[slots] != waiting
            waiting, slots = waiting[lost], slots[lost] + 1

    def _home(self, keys: Keys) -> Indices:
        return (keys * MIX >> self._shift).view(np.int64)

    def __call__(self, keys: Keys) -> Indices:
        """Return each key's position, counted from 1, or 0 if it is absent."""
        slots = self._home(keys)
        found = self._slots.take(slots).astype(np.intp)
        (taken,) = ((self._keys.take(found) != keys) & (found > 0)).nonzero()
        while len(taken):
            slots[taken] += 1
            found[taken] = following = self._slots[slots[taken]]
            taken = taken[(self._keys[following] != keys[taken]) & (following > 0)]
        return found


def word_table(words: Sequence[str]) -> KeyTable:
    """Return a table that finds the keys of these words."""
    ends = (lengths := lengths_of(words)).cumsum()
    return KeyTable(Hasher(code_points("".join(words)))(ends - lengths, ends))
