"""How far one distribution of scores is from another."""

import numpy as np
from numpy.typing import NDArray


def stability_index(before: NDArray[np.number], after: NDArray[np.number]) -> float:
    """Return the population stability index of two histograms. Half a row in each bin keeps it finite."""
    p, q = ((counts + 0.5) / (counts + 0.5).sum() for counts in (before, after))
    return float(((q - p) * np.log(q / p)).sum())
