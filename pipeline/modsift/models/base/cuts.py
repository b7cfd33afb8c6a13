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
        self._last = np.flatnonzero(np.append(ranked[:-2] > ranked[1:-1], True))
        self.thresholds = (ranked[self._last] + ranked[self._last + 1]) / 2
        self.hits, self.alarms = (
            np.cumsum((weights * marks)[order])[self._last] for marks in (truth, ~truth)
        )
        self._rarer, self._alarm = min(truth.sum(), (~truth).sum()), weights[~truth].mean()

    def best_f1(self, macro: bool, smoothing: float = 0.05) -> float:
        """Return the cut with the label's best F1, or with `macro`, the best mean of that and its absence's.

        The curve is first averaged over the neighbouring `smoothing` share of the rarer class's rows,
        because its sharpest peak is mostly noise.
        """
        if len(self.hits) == 1:
            return 0.5
        hits, alarms, rows = self.hits[:-1], self.alarms[:-1], self._last[:-1]
        misses, passes = self.hits[-1] - hits, self.alarms[-1] - alarms
        f1 = hits / (2 * hits + misses + alarms) + macro * passes / (2 * passes + misses + alarms)
        reach = smoothing * self._rarer
        first, last = np.searchsorted(rows, rows - reach), np.searchsorted(rows, rows + reach, side="right")
        total = np.concatenate([[0], np.cumsum(f1)])
        return float(self.thresholds[np.argmax((total[last] - total[first]) / (last - first))])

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
