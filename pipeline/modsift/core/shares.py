"""What some weighted rows show of a share.

The bounds are Clopper and Pearson's on the counts, moved to the weights. A bootstrap would take none right
of two for certainty.
"""

import numpy as np

from modsift.core.arrays import Floats


def unit_weight(weights: Floats) -> float:
    """Return the weight of the fewer, equal rows that say as much as these do (Kish 1965)."""
    return float(weights @ weights / weights.sum())


def lowest_share(
    rows: Floats | float, others: Floats | float, unit: float, other_unit: float, confidence: float
) -> Floats:
    """Return the one-sided lower bound of the share of so many `rows`, each of weight `unit`, among all."""
    from scipy.special import betaincinv  # scoring does not load SciPy

    share = np.where(np.greater(rows, 0), betaincinv(np.maximum(rows, 1e-9), others + 1, 1 - confidence), 0)
    return share * unit / (share * unit + (1 - share) * other_unit)


def highest_share(right: Floats, wrong: Floats, unseen: float, confidence: float) -> float:
    """Return the one-sided upper bound of the share that is right, given the weights of both kinds of row.

    `unseen` is what a right row would weigh, for when there is none.
    """
    if not wrong.sum():
        return 1
    unit, wrong_unit = unit_weight(right) if right.sum() else unseen, unit_weight(wrong)
    return 1 - float(lowest_share(wrong.sum() / wrong_unit, right.sum() / unit, wrong_unit, unit, confidence))
