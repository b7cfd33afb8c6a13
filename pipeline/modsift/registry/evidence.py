"""What a few weighted rows show of a share."""

from modsift.core.arrays import Floats


def _as_equal_rows(weights: Floats) -> tuple[float, float]:
    """Return how many rows of one weight say as much as these do (Kish 1965), and that weight."""
    weight = weights @ weights / weights.sum()
    return weights.sum() / weight, weight


def highest_share(right: Floats, wrong: Floats, unseen: float, confidence: float) -> float:
    """Return the one-sided upper bound of the share that is right, given the weights of both kinds of row.

    This is Clopper and Pearson's bound on the counts, moved to the weights. A bootstrap would take none
    right of two for certainty. `unseen` is what a right row would weigh, for when there is none.
    """
    if not wrong.sum():
        return 1
    from scipy.special import betaincinv

    rights, right_weight = _as_equal_rows(right) if right.sum() else (0, unseen)
    wrongs, wrong_weight = _as_equal_rows(wrong)
    share = betaincinv(rights + 1, wrongs, confidence)
    return float(share * right_weight / (share * right_weight + (1 - share) * wrong_weight))
