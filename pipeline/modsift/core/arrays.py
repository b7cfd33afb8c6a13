"""The names of the arrays that pass between modules, and two ways to choose rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Scores = Floats
"""Probabilities, as rows by labels."""
Targets = Mask
"""Which labels each row has, as rows by labels."""


def sharing(codes: NDArray[np.integer], rows: Mask) -> Mask:
    """Return which rows have the code of one of `rows`. A negative code is nobody's."""
    present = np.zeros(codes.max(initial=-1) + 2, dtype=bool)
    present[codes[rows & (codes >= 0)]] = True
    return present[codes]


def thinned(rows: Mask, most: int) -> Mask:
    """Return `rows`, or if they are more than `most`, that many of them at random."""
    if len(positions := np.flatnonzero(rows)) <= most:
        return rows
    chosen = np.zeros(len(rows), dtype=bool)
    chosen[np.random.default_rng(0).choice(positions, most, replace=False)] = True
    return chosen
