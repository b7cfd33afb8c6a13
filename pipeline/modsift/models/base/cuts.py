"""Where to cut one label's scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Cuts:
    """Every way to cut the rows in two, from the highest threshold down to one that flags them all."""

    def __init__(self, scores: Floats, truth: NDArray[np.bool_], weights: Floats) -> None:
        order = np.argsort(-scores, kind="stable")
        ranked = np.append(scores[order], 0)
        last = np.flatnonzero(np.append(ranked[:-2] > ranked[1:-1], True))
        self.thresholds = (ranked[last] + ranked[last + 1]) / 2
        self.hits, self.alarms, self._expected = (
            np.cumsum((weights * each)[order])[last] for each in (truth, ~truth, scores)
        )
        self._rarer, self._alarm = min(truth.sum(), (~truth).sum()), weights[~truth].mean()

    def best_f1(self, macro: bool, half_trust: float = 500) -> float:
        """Return the cut with the label's best F1, or with `macro`, the best mean of that and its absence's.

        With few rows, the peak of the measured F1 is mostly noise. So the hits are mixed with those that the
        calibrated scores lead one to expect: half and half when the rarer class has `half_trust` rows.
        """
        if len(self.hits) == 1:
            return 0.5
        trust = self._rarer / (self._rarer + half_trust)
        hits = trust * self.hits + (1 - trust) * self._expected
        alarms = self.hits + self.alarms - hits
        misses, passes = hits[-1] - hits, alarms[-1] - alarms
        f1 = hits / (2 * hits + misses + alarms) + macro * passes / (2 * passes + misses + alarms)
        return float(self.thresholds[f1[:-1].argmax()])

    def with_recall(self, recall: float) -> float:
        return float(self.thresholds[np.argmax(self.hits >= recall * self.hits[-1] * (1 - 1e-12))])

    def with_precision(self, precision: float) -> "Reached":
        """Return the lowest cut that shows this precision, or else the most precise.

        Half a false alarm is added, so that three hits out of three do not pass for certainty.
        """
        shown = self.hits / (self.hits + self.alarms + self._alarm / 2)
        # A cut that adds false alarms and no hit is never the better one.
        enough = np.flatnonzero((shown >= precision) & (np.diff(self.hits, prepend=0) > 0))
        best = enough[-1] if len(enough) else shown.argmax()
        return Reached(float(self.thresholds[best]), float(shown[best]))


class Reached(NamedTuple):
    threshold: float
    precision: float


def cuts_of(
    scores: Floats, truth: NDArray[np.bool_], known: NDArray[np.bool_], weights: Floats
) -> Cuts | None:
    """Return None unless some rows have the label and some do not."""
    return Cuts(scores[known], truth[known], weights[known]) if 0 < truth.sum() < known.sum() else None
