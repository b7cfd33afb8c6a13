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
    def choose(cls, columns: list[Cuts | None], thresholds: list[float], settings: BandSettings) -> Self:
        """The band lies around the model's own thresholds, so no action contradicts a prediction."""
        review, remove = list(thresholds), list[float | None]([None] * len(columns))
        for k, cuts in enumerate(columns):
            if cuts:
                review[k] = min(cuts.with_recall(settings.recall), thresholds[k])
                if (reached := cuts.with_precision(settings.precision)).precision >= settings.precision:
                    remove[k] = max(reached.threshold, thresholds[k])
        return cls(review=review, remove=remove)

    def __call__(self, harm: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return each row's position in ACTIONS."""
        remove = [np.inf if each is None else each for each in self.remove]
        return ((harm >= self.review).astype(np.intp) + (harm >= remove)).max(axis=1)
