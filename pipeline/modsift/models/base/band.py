"""Allow, review or remove."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.config.base import Settings
from modsift.config.decisions import BandSettings
from modsift.models.base.cuts import Cuts


class Band(Settings):
    """Two thresholds for each column of `traffic.harm`. The most severe action of any column is taken."""

    review: list[float]
    remove: list[float | None]
    """None where no threshold was precise enough."""

    @classmethod
    def choose(
        cls, columns: list[Cuts | None], overall: Cuts | None, thresholds: list[float], settings: BandSettings
    ) -> Self:
        """The band lies around the model's own thresholds, so no action contradicts a prediction.

        `overall` ranks texts by their highest column. The recall is of all harmful texts: that of each rare
        label would send nearly everything to people.
        """
        lowest = overall.with_recall(settings.recall) if overall else 1
        reached = [cuts.with_precision(settings.precision) if cuts else None for cuts in columns]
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
