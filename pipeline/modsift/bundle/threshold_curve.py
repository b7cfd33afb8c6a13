"""What each threshold on one label's scores would flag."""

from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import Floats, Mask


class Reached(NamedTuple):
    threshold: float
    shown: float
    """The precision with half a false positive added. It decides, and is no figure to print."""
    precision: float
    flagged: int
    right: int
    """How many rows the threshold flags, and how many of those have the label."""


class ThresholdCurve:
    """The weighted counts at every threshold, from the highest down to one that flags all rows."""

    def __init__(self, scores: Floats, y_true: Mask, weights: Floats) -> None:
        from sklearn.metrics import confusion_matrix_at_thresholds  # scoring does not load scikit-learn

        _, self.false_positives, _, self.true_positives, distinct = confusion_matrix_at_thresholds(
            y_true, scores, sample_weight=weights
        )
        self._scores, self._y_true = scores, y_true
        self.thresholds = (distinct + np.append(distinct[1:], 0)) / 2
        self._expected = np.bincount(np.searchsorted(-distinct, -scores), weights * scores).cumsum()
        self._rarer, self._one_negative = min(y_true.sum(), (~y_true).sum()), weights[~y_true].mean()

    @classmethod
    def of(cls, scores: Floats, y_true: Mask, known: Mask, weights: Floats) -> Self | None:
        """Return the curve of the known rows, or None unless some have the label and some do not."""
        return cls(scores[known], y_true[known], weights[known]) if 0 < y_true.sum() < known.sum() else None

    def best_f1(self, macro: bool, half_trust: float = 500) -> float:
        """Return the threshold with the label's best F1, or with `macro`, the best mean with its absence's.

        With few rows, the peak of the measured F1 is mostly noise. So the true positives are mixed with those
        that the calibrated scores lead one to expect: half and half if the rarer class has `half_trust` rows.
        """
        if len(self.thresholds) == 1:
            return 0.5
        trust = self._rarer / (self._rarer + half_trust)
        tp = trust * self.true_positives + (1 - trust) * self._expected
        fp = self.true_positives + self.false_positives - tp
        fn, tn = tp[-1] - tp, fp[-1] - fp
        f1 = tp / (2 * tp + fn + fp) + macro * tn / (2 * tn + fn + fp)
        return float(self.thresholds[f1[:-1].argmax()])

    def with_recall(self, recall: float) -> float:
        tp = self.true_positives
        return float(self.thresholds[np.argmax(tp >= recall * tp[-1] * (1 - 1e-12))])

    def with_precision(self, precision: float) -> Reached:
        """Return the lowest threshold that shows this precision, or else the most precise.

        Half a false positive is added, so that three right out of three do not pass for certainty.
        """
        tp = self.true_positives
        shown = tp / (tp + self.false_positives + self._one_negative / 2)
        # A threshold that adds only false positives is never the better one.
        enough = np.flatnonzero((shown >= precision) & (np.diff(tp, prepend=0) > 0))
        best = enough[-1] if len(enough) else shown.argmax()
        threshold, measured = self.thresholds[best], tp[best] / (tp[best] + self.false_positives[best])
        flagged = self._y_true[self._scores >= threshold]
        return Reached(
            float(threshold), float(shown[best]), float(measured), len(flagged), int(flagged.sum())
        )
