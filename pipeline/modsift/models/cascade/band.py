"""Which texts the first member hands over."""

import numpy as np

from modsift.core.arrays import Floats, Scores, Targets


def doubt(scores: Scores) -> Floats:
    """Return how far each text's least certain label is from 0 or 1."""
    return np.minimum(scores, 1 - scores).max(axis=1)


def least_doubt(
    doubts: Floats, y_first: Targets, y_second: Targets, chances: Scores, weights: Floats, max_loss: float
) -> float:
    """Return the doubt from which texts must be handed over, to lose at most `max_loss` of macro-F1.

    The F1 is the one that `chances`, each label's probability, lead one to expect. Measured on a few dozen
    harmful rows, it would choose whichever band was lucky. `weights` are for rows by labels.
    """
    order = np.argsort(-doubts)

    def totals(values: Floats) -> Floats:
        """Sum the values of the predicted cells, when 1, 2, … and at last all rows are handed over."""
        first, second = values * y_first, values * y_second
        return first.sum(axis=0) + (second - first)[order].cumsum(axis=0)

    expected = weights * chances
    macro_f1 = (2 * totals(expected) / (totals(weights) + expected.sum(axis=0)).clip(1e-12)).mean(axis=1)
    # Every wider band must be good enough too.
    worst = np.minimum.accumulate(macro_f1[::-1])[::-1]
    return float(doubts[order[np.argmax(worst >= macro_f1[-1] - max_loss)]])
