"""What the audit sample says of all traffic.

Moderators reach the flagged part of the sample first. So each stratum, which is one combination of the
model's label and action, is estimated from its own decided comments, and weighted by its size in the sample.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from modsift.core.arrays import Floats

_DRAWS = 4000


class Stratum(NamedTuple):
    action: str
    flagged: bool


class Cell(NamedTuple):
    """The sampled comments that are alike in all that matters here."""

    stratum: Stratum
    rate: float
    harmful: bool | None
    """None until a moderator has decided."""
    comments: int


class Estimate(BaseModel):
    value: float
    low: float
    high: float


class Audit(BaseModel):
    """Each estimate has a 95% interval. It is null while a part of the sample that it needs is undecided."""

    sampled: int
    decided: int
    precision: Estimate | None = Field(description="Of the flagged comments, the share that is harmful.")
    recall: Estimate | None = Field(description="Of the harmful comments, the share that was flagged.")
    removal_precision: Estimate | None = Field(
        description="Of the model's removals, the share that is harmful."
    )
    caught: Estimate | None = Field(description="Of the harmful comments, the share removed or reviewed.")


def _by_stratum(cells: Iterable[Cell]) -> dict[Stratum, list[Cell]]:
    strata = defaultdict[Stratum, list[Cell]](list)
    for cell in cells:
        strata[cell.stratum].append(cell)
    return strata


def _traffic(cells: Iterable[Cell]) -> float:
    """Return how many comments these stand for."""
    return sum(cell.comments / cell.rate for cell in cells)


def _effective_size(cells: list[Cell]) -> float:
    """Kish (1965): the size of an equally weighted sample that is as precise."""
    return _traffic(cells) ** 2 / sum(cell.comments / cell.rate**2 for cell in cells)


def response_weights(cells: Iterable[Cell]) -> dict[Stratum, float]:
    """Return, for each stratum with a decision, how many sampled comments a decided one stands for."""
    return {
        stratum: _traffic(own) / decided
        for stratum, own in _by_stratum(cells).items()
        if (decided := _traffic(cell for cell in own if cell.harmful is not None))
    }


def estimate(cells: list[Cell]) -> Audit:
    """The intervals are quantiles of draws from each stratum's posterior, under Jeffreys's prior."""
    random, strata = np.random.default_rng(0), _by_stratum(cells)
    # The first element is the estimate itself, and the others are the draws.
    sizes, harms = dict[Stratum, Floats](), dict[Stratum, Floats]()
    for stratum, own in sorted(strata.items()):
        sampled = _effective_size(own)
        sizes[stratum] = _traffic(own) * np.append(1, random.gamma(sampled, 1 / sampled, _DRAWS))
        if decided := [cell for cell in own if cell.harmful is not None]:
            share, n = (
                _traffic(cell for cell in decided if cell.harmful) / _traffic(decided),
                _effective_size(decided),
            )
            draws = random.beta(share * n + 0.5, (1 - share) * n + 0.5, _DRAWS)
            harms[stratum] = sizes[stratum] * np.append(share, draws)

    def ratio(top: list[Floats], bottom: list[Floats]) -> Estimate | None:
        if not sum(each[0] for each in bottom):
            return None
        value, *draws = np.sum(top, axis=0) / np.sum(bottom, axis=0)
        low, high = np.quantile(draws, [0.025, 0.975]) if top else (0, 0)
        return Estimate(value=value, low=min(low, value), high=max(high, value))

    def precision(within: Callable[[Stratum], bool]) -> Estimate | None:
        own = list(filter(within, strata))
        return ratio([harms[k] for k in own], [sizes[k] for k in own]) if harms.keys() >= set(own) else None

    def recall(within: Callable[[Stratum], bool]) -> Estimate | None:
        # With no sampled comment on one side, the share would be 0 or 1 with no doubt at all.
        if harms.keys() < strata.keys() or len(set(map(within, strata))) < 2:
            return None
        return ratio([harms[k] for k in filter(within, strata)], list(harms.values()))

    return Audit(
        sampled=sum(cell.comments for cell in cells),
        decided=sum(cell.comments for cell in cells if cell.harmful is not None),
        precision=precision(lambda stratum: stratum.flagged),
        recall=recall(lambda stratum: stratum.flagged),
        removal_precision=precision(lambda stratum: stratum.action == "remove"),
        caught=recall(lambda stratum: stratum.action != "allow"),
    )
