"""What the audit sample says of all traffic.

The sample is random, and its decided part need not be: moderators reach held comments first, and a search or
an appeal picks comments by what they say. So each stratum, which is one combination of the model's label and
action, is read in the order of arrival, as far as moderators have got. Later decisions do not count yet, and
a comment that still waits within that reach may be harmful or not (Manski's bounds).
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from math import inf, nan
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field

from modsift.core.arrays import Floats

DRAWS, TAIL = 10_000, 0.025
"""An array of draws from a posterior starts with the estimate itself. A 95% interval has two TAILs."""
_MAX_WAITING = 0.05
"""If more of the reach waits, its decided comments are no random sample, and give only a range."""
_MAX_STRETCH = 4
"""In training, a decided comment stands for at most this many of the sample."""
FIRST_RATE, _FIRST_SAMPLE = 0.3, 200
_FEWEST_UNHELD = 5
"""The held comments stand for no other, so they are a sample of all traffic only beside so many of those."""


def early_rate(seen: int) -> float:
    """Return the share to audit of a new community's comments, once so many have come.

    However fast they come, the sample then grows only with their logarithm: to 740 of the first 10,000.
    """
    return min(FIRST_RATE, _FIRST_SAMPLE / max(seen, 1))


class Stratum(NamedTuple):
    action: str
    flagged: bool


class Drawn(NamedTuple):
    """A comment of the sample. One that was edited or erased before a decision neither waits nor has one."""

    seq: int
    time: float
    version: str
    action: str
    flagged: bool
    rate: float
    harmful: bool | None
    waiting: bool
    shadow_model: str | None = None
    shadow_action: str | None = None


class Estimate(BaseModel):
    value: float | None = Field(description="Null while moderators have passed over too much of the sample.")
    low: float
    high: float


class Audit(BaseModel):
    """Each estimate has a 95% interval. It is null while a part of the sample that it needs is undecided."""

    sampled: int
    decided: int
    behind_since: float | None = Field(
        description="When the first comment came that moderators have not got to, in seconds since 1970."
    )
    precision: Estimate | None = Field(description="Of the flagged comments, the share that is harmful.")
    recall: Estimate | None = Field(description="Of the harmful comments, the share that was flagged.")
    removal_precision: Estimate | None = Field(
        description="Of the model's removals, the share that is harmful."
    )
    caught: Estimate | None = Field(description="Of the harmful comments, the share removed or reviewed.")


class Bounds(NamedTuple):
    """Draws of a quantity, with the comments that wait counted against it, and for it."""

    low: Floats
    high: Floats

    def estimate(self, tail: float = TAIL) -> Estimate:
        low, high = np.quantile(self.low[1:], tail), np.quantile(self.high[1:], 1 - tail)
        value = self.low[0]
        if np.isnan(value):
            return Estimate(value=None, low=low, high=high)
        return Estimate(value=value, low=min(low, value), high=max(high, value))


def share_draws(share: float, size: float, random: np.random.Generator) -> Floats:
    """Return the posterior of a share that was seen in a sample, under Jeffreys's prior."""
    return np.append(share, random.beta(share * size + 0.5, (1 - share) * size + 0.5, DRAWS))


def _traffic(comments: Iterable[Drawn]) -> float:
    """Return how many comments these stand for."""
    return sum(1 / each.rate for each in comments)


def _effective_size(comments: Collection[Drawn]) -> float:
    """Kish (1965): the size of an equally weighted sample that is as precise."""
    return _traffic(comments) ** 2 / sum(each.rate**-2 for each in comments)


class Reach(NamedTuple):
    """How far moderators have got through some comments of the sample, in the order of arrival."""

    decided: list[Drawn]
    waiting: list[Drawn]
    beyond: list[Drawn]

    @classmethod
    def of(cls, comments: Iterable[Drawn]) -> Self:
        """End where the interval is narrowest. That depends on which comments are decided, and not on how."""
        line = [each for each in comments if each.waiting or each.harmful is not None]
        waiting, count = np.cumsum([each.harmful is None for each in line]), np.arange(1, len(line) + 1)
        widths = np.where(waiting < count, waiting / count + count**-0.5, inf)
        end = int(np.argmin(np.append(inf, widths)))
        return cls(
            [each for each in line[:end] if each.harmful is not None],
            [each for each in line[:end] if each.harmful is None],
            line[end:],
        )

    @property
    def is_random(self) -> bool:
        return bool(self.decided) and len(self.waiting) <= _MAX_WAITING * len(self.decided)

    def harmful_share(self, random: np.random.Generator) -> Bounds:
        if not self.decided:
            return Bounds(np.append(nan, np.zeros(DRAWS)), np.append(nan, np.ones(DRAWS)))
        harmful = _traffic(each for each in self.decided if each.harmful)
        decided, waiting = _traffic(self.decided), _traffic(self.waiting)
        size = _effective_size(self.decided + self.waiting)
        low = high = share_draws(harmful / (decided + waiting), size, random)
        if waiting:
            high = share_draws(min((harmful + waiting) / (decided + waiting), 1), size, random)
        low[0] = high[0] = harmful / decided if self.is_random else nan
        return Bounds(low, high)


def _by_stratum(sample: Iterable[Drawn]) -> dict[Stratum, list[Drawn]]:
    strata = defaultdict[tuple[str, bool], list[Drawn]](list)
    for each in sample:
        strata[each.action, each.flagged].append(each)
    return {Stratum(*key): strata[key] for key in sorted(strata)}


def response_weights(sample: Sequence[Drawn]) -> dict[int, float]:
    """Return, by `seq`, how many comments of all traffic each usable decision stands for.

    The sample ends where moderators are far behind in any stratum, since the others alone would misstate the
    share of harm.
    """
    strata, end = _by_stratum(sample), inf
    usable = dict[Stratum, list[Drawn]]()
    for stratum, own in strata.items():
        reach = Reach.of(own)
        usable[stratum] = reach.decided if reach.is_random else []
        line = sorted(each.seq for part in reach for each in part)
        end = min([end, *line[_MAX_STRETCH * len(usable[stratum]) :]])
    weights = dict[int, float]()
    for stratum, own in strata.items():
        if decided := [each for each in usable[stratum] if each.seq < end]:
            stretch = _traffic(each for each in own if each.seq < end) / _traffic(decided)
            weights |= {each.seq: stretch / each.rate for each in decided}
    return weights


def pooled_weights(sample: Sequence[Drawn], held: Sequence[Drawn]) -> dict[int, float]:
    """Return the same for a larger sample, of which every held comment is part (Horvitz and Thompson).

    It has most of the harm that moderators see. Where they do not keep up with the held comments, those
    that they decide are no random part, and the audit sample alone gives more.
    """
    others = [each for each in sample if each.action != "review"]
    certain = [each._replace(rate=1, flagged=True) for each in held]
    pooled, alone = response_weights(sorted(others + certain)), response_weights(sample)
    is_covered = sum(each.seq in pooled for each in others) >= _FEWEST_UNHELD
    return pooled if is_covered and len(pooled) > len(alone) else alone


Within = Callable[[Stratum], bool]


def is_flagged(stratum: Stratum) -> bool:
    return stratum.flagged


def is_removed(stratum: Stratum) -> bool:
    return stratum.action == "remove"


class Posterior:
    """Draws of how many comments each stratum has in all traffic, and how many of them are harmful."""

    def __init__(self, sample: Sequence[Drawn], seed: int = 0) -> None:
        random, self.sample = np.random.default_rng(seed), sample
        self._reach, self._sizes = dict[Stratum, Reach](), dict[Stratum, Floats]()
        self._harms = dict[Stratum, Bounds]()
        for stratum, own in _by_stratum(sample).items():
            sampled = _effective_size(own)
            size = _traffic(own) * np.append(1, random.gamma(sampled, 1 / sampled, DRAWS))
            self._sizes[stratum], self._reach[stratum] = size, Reach.of(own)
            share = self._reach[stratum].harmful_share(random)
            self._harms[stratum] = Bounds(size * share.low, size * share.high)

    def comments(self, within: Within) -> Floats:
        return sum((self._sizes[each] for each in filter(within, self._sizes)), np.zeros(1 + DRAWS))

    def harmful(self, within: Within) -> Bounds:
        own, none = [self._harms[each] for each in filter(within, self._harms)], np.zeros(1 + DRAWS)
        return Bounds(sum((each.low for each in own), none), sum((each.high for each in own), none))

    def measures(self, within: Within) -> bool:
        """Whether there are such strata, and each has a decision."""
        own = [self._reach[each] for each in filter(within, self._reach)]
        return bool(own) and all(each.decided for each in own)

    def precision(self, within: Within, tail: float = TAIL) -> Estimate | None:
        if not self.measures(within):
            return None
        harmful, comments = self.harmful(within), self.comments(within)
        return Bounds(harmful.low / comments, harmful.high / comments).estimate(tail)

    def recall(self, within: Within) -> Estimate | None:
        def outside(stratum: Stratum) -> bool:
            return not within(stratum)

        # With no sampled comment on one side, the share would be 0 or 1 with no doubt at all.
        if not (self.measures(within) and self.measures(outside)):
            return None
        found, missed = self.harmful(within), self.harmful(outside)
        if found.low[0] + missed.low[0] == 0:
            return None
        return Bounds(
            found.low / (found.low + missed.high), found.high / (found.high + missed.low)
        ).estimate()

    def audit(self) -> Audit:
        behind = (reach.beyond[0].time for reach in self._reach.values() if reach.beyond)
        return Audit(
            sampled=len(self.sample),
            decided=sum(each.harmful is not None for each in self.sample),
            behind_since=min(behind, default=None),
            precision=self.precision(is_flagged),
            recall=self.recall(is_flagged),
            removal_precision=self.precision(is_removed),
            caught=self.recall(lambda stratum: stratum.action != "allow"),
        )
