"""Allow, review or remove."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.settings import BandSettings
from modsift.bundle.threshold_curve import ThresholdCurve
from modsift.core.arrays import Floats
from modsift.core.settings import Settings


class Band(Settings):
    """Two thresholds for each harm column. The most severe action of any column is taken."""

    review: list[float]
    remove: list[float | None]
    """None where no threshold was precise enough."""

    @classmethod
    def choose(
        cls,
        columns: list[ThresholdCurve | None],
        overall: ThresholdCurve | None,
        thresholds: Sequence[float],
        settings: BandSettings,
    ) -> Self:
        """The band lies around the model's own thresholds, so no action contradicts a prediction.

        `overall` ranks texts by their highest column. The recall is of all harmful texts: that of each rare
        label would send nearly everything to people.
        """
        lowest = overall.with_recall(settings.recall) if overall else 1
        reached = [curve.with_precision(settings.precision) if curve else None for curve in columns]
        return cls(
            review=[min(lowest, threshold) for threshold in thresholds],
            remove=[
                max(each.threshold, threshold, settings.min_probability)
                if each and each.shown >= settings.precision
                else None
                for each, threshold in zip(reached, thresholds, strict=True)
            ],
        )

    @property
    def removal(self) -> Floats:
        """`remove`, with infinity for never."""
        return np.array([np.inf if each is None else each for each in self.remove])

    def within(self, budget: float, harm: Floats, weights: Floats) -> Self:
        """Return the band with review raised just so far that at most this share of the rows gets it."""
        queued = self(harm) == 1
        urgency = np.where(harm >= self.review, harm, 0).max(axis=1)[queued]
        order = np.argsort(-urgency)
        over = np.cumsum(weights[queued][order]) > budget * weights.sum() * (1 + 1e-12)
        if not over.any():
            return self
        # Rows with the same score stay together, so all those of the first that does not fit are let through.
        dropped = urgency[order[over.argmax()]]
        kept = min((each for each in (*urgency, *self.removal, 1) if each > dropped), default=1)
        floor = max((dropped + kept) / 2, np.nextafter(dropped, 2))
        review = np.minimum(np.maximum(self.review, floor), self.removal)
        return self.model_copy(update={"review": review.tolist()})

    def of_row(self, harm: list[float]) -> int:
        """Return one text's position in ACTIONS."""
        cuts = zip(harm, self.review, self.remove, strict=True)
        return max(
            [(each >= review) + (remove is not None and each >= remove) for each, review, remove in cuts]
        )

    def __call__(self, harm: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return each row's position in ACTIONS."""
        return ((harm >= self.review).astype(np.intp) + (harm >= self.removal)).max(axis=1)
