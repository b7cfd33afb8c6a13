"""What a band of allow, review and remove does to traffic."""

import numpy as np
from numpy.typing import NDArray

from modsift.evaluation.traffic import Marks

ACTIONS = ("allow", "review", "remove")


def band_figures(
    actions: NDArray[np.intp], harmful: Marks, weights: NDArray[np.float64]
) -> dict[str, float | None]:
    """Return each action's share, the precision of removals, and the share of harm that is not allowed."""

    def share(part: Marks, whole: Marks) -> float | None:
        return round(float(weights[part & whole].sum() / weights[whole].sum()), 6) if whole.any() else None

    shares = {name: share(actions == k, np.ones_like(harmful)) for k, name in enumerate(ACTIONS)}
    return shares | {"precision": share(harmful, actions == 2), "recall": share(actions > 0, harmful)}
