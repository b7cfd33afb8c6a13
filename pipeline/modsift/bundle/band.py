"""Allow, review or remove."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.settings import BandSettings
from modsift.bundle.threshold_curve import ThresholdCurve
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
        thresholds: list[float],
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
                if each and each.precision >= settings.precision
                else None
                for each, threshold in zip(reached, thresholds, strict=True)
            ],
        )

    def __call__(self, harm: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return each row's position in ACTIONS."""
        remove = [np.inf if each is None else each for each in self.remove]
        return ((harm >= self.review).astype(np.intp) + (harm >= remove)).max(axis=1)
