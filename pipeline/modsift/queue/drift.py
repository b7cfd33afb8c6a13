"""How a model scored its validation rows, and whether live traffic scores differently."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field

from modsift.bundle.model import Model
from modsift.core.arrays import Floats
from modsift.models.scores import stability_index
from modsift.registry.index import NOTABLE_PSI

BINS, LATEST, MIN_COMMENTS, _MIXES = 10, 2000, 200, 201
_NOISE = 33.7
"""With no drift, the index is a scaled chi-square of 9 degrees of freedom. This is its 99.99th percentile."""


class Histogram(NamedTuple):
    """The validation rows of one class."""

    shares: Floats
    """In each bin of the score. They sum to 1."""
    rows: float
    weight: float
    """The class's share of the traffic that the model was calibrated for."""


class Validation(NamedTuple):
    edges: Floats
    harmless: Histogram
    harmful: Histogram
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
        harmless, harmful = map(Histogram, bins / totals[:, None], counts, totals)
        return cls(np.array(stored["edges"]), harmless, harmful, max(totals[1], 1 - harmless.rows / rows))


class ScoreDrift(BaseModel):
    """The shares of comments in ten equal bins of the score."""

    comments: int
    live: list[float]
    reference: list[float] | None
    reference_is: Literal["validation data", "earlier traffic"] | None
    reference_harm: float | None = Field(description="The share of harm to which validation data is mixed.")
    stability_index: float | None
    drifted: bool


def _histogram(scores: Sequence[float]) -> Floats:
    return np.histogram(np.clip(scores, 0, 1), BINS, (0, 1))[0].astype(float)


def _index(reference: Floats, live: Floats, size: float) -> float:
    """The index adds half a row to each bin, which sets two equal histograms of unequal size apart."""
    return stability_index(reference * size / reference.sum(), live * size / live.sum())


def _nearest_mix(validation: Validation, live: Floats) -> tuple[Floats, float]:
    """Return the counts of validation rows at the share of harm that fits `live` best, and that share.

    An export nearly always has more harm than traffic does, so less harm is no drift. More is.
    """
    harmless, harmful = validation.harmless, validation.harmful
    shares = np.linspace(0, 1, _MIXES) ** 2 * validation.most_harm
    mixes = np.outer(1 - shares, harmless.shares) + np.outer(shares, harmful.shares)
    mixes = mixes.reshape(_MIXES, BINS, -1).sum(axis=2)
    best = np.argmin([_index(each, live, harmless.rows + harmful.rows) for each in mixes])
    share = float(shares[best])
    # A mix is as precise as the most rows that it can take from both classes.
    return mixes[best] / max((1 - share) / harmless.rows, share / harmful.rows), share


def score_drift(scores: Sequence[float], validation: Validation | None) -> ScoreDrift:
    """Compare the latest scores, which come first, with those of validation data or earlier traffic."""
    live, reference, harm = _histogram(scores[:LATEST]), _histogram(scores[LATEST:]), None
    if validation and live.any():
        reference, harm = _nearest_mix(validation, live)
    index, drifted = None, False
    if reference.any():
        index = _index(reference, live, min(reference.sum(), live.sum()))
        noise = _NOISE * (1 / live.sum() + 1 / reference.sum())
        drifted = live.sum() >= MIN_COMMENTS and index > max(NOTABLE_PSI, noise)
    return ScoreDrift(
        comments=live.sum(),
        live=(live / max(live.sum(), 1)).tolist(),
        reference=(reference / reference.sum()).tolist() if reference.any() else None,
        reference_is=None if index is None else "validation data" if validation else "earlier traffic",
        reference_harm=harm,
        stability_index=index,
        drifted=drifted,
    )
