"""How a model scored its validation rows, class by class, so that it holds at any share of harm."""

from typing import NamedTuple, Self

import numpy as np

from modsift.bundle.model import Model
from modsift.core.arrays import Floats


class Scored(NamedTuple):
    """The rows of one class."""

    shares: Floats
    """In each bin of the score. They sum to 1."""
    rows: float


class Validation(NamedTuple):
    edges: Floats
    harmless: Scored
    harmful: Scored
    most_harm: float
    """The share of harm in the export, or the stated one if that is higher."""

    @classmethod
    def of(cls, model: Model) -> Self | None:
        stored = model.manifest.training.get("validation_scores")
        if not stored:
            return None
        bins, rows = np.array([stored["harmless"], stored["harmful"]]), stored["rows"]
        totals = bins.sum(axis=1)
        if not totals.all():
            return None
        counts = totals * rows
        if model.rule.settings.prevalence is not None:
            # The classes were weighted, and their sizes not stored. The emptiest bin has at least one row.
            counts = totals / bins.min(axis=1, where=bins > 0, initial=1)
            counts *= min(rows / counts.sum(), 1)
        harmless, harmful = map(Scored, bins / totals[:, None], counts)
        return cls(np.array(stored["edges"]), harmless, harmful, max(totals[1], 1 - harmless.rows / rows))
