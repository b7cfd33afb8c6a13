"""The names of the arrays that pass between modules, and ways to choose rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Scores = Floats
"""Probabilities, as rows by labels."""
Targets = Mask
"""Which labels each row has, as rows by labels."""

BATCH_CHARACTERS = 1 << 17
"""The arrays of a batch stay in the processor's cache."""
_PER_TEXT = 4
"""What a text costs beside its characters, so that a batch of empty ones has an end."""


def sharing(codes: NDArray[np.integer], rows: Mask) -> Mask:
    """Return which rows have the code of one of `rows`. A negative code is nobody's."""
    present = np.zeros(codes.max(initial=-1) + 2, dtype=bool)
    present[codes[rows & (codes >= 0)]] = True
    return present[codes]


def thinned(rows: Mask, most: int) -> Mask:
    """Return `rows`, or if they are more than `most`, that many of them at random."""
    positions = np.flatnonzero(rows)
    if len(positions) <= most:
        return rows
    chosen = np.zeros(len(rows), dtype=bool)
    chosen[np.random.default_rng(0).choice(positions, most, replace=False)] = True
    return chosen


def lengths_of(texts: Sequence[str]) -> Indices:
    return np.fromiter(map(len, texts), dtype=np.intp, count=len(texts))


def stretches(starts: Indices, lengths: Indices) -> Indices:
    """Return all the positions in these stretches, one stretch after another."""
    ends = lengths.cumsum()
    return np.arange(ends[-1] if len(ends) else 0) + (starts - ends + lengths).repeat(lengths)


def batches(texts: Sequence[str], characters: int = BATCH_CHARACTERS) -> Iterator[slice]:
    """Yield slices of about this many characters."""
    if 0 < len(texts) <= 64 and sum(map(len, texts)) + _PER_TEXT * len(texts) < characters:
        yield slice(0, len(texts))  # arrays would take longer to say so
        return
    ends, start = (lengths_of(texts) + _PER_TEXT).cumsum(), 0
    while start < len(texts):
        end = max(int(ends.searchsorted(characters + (ends[start - 1] if start else 0))), start + 1)
        yield slice(start, end)
        start = end
