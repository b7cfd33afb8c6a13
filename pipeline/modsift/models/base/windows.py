"""Scoring a long text by its parts.

The worst window gives the score. But a model that errs on one harmless comment in ten would then flag
every long text, so the score is lowered by what the worst of as many harmless windows reaches by chance.
Only windows near the threshold count as such chances: polite ones lower nothing, and more flagged ones
only raise the score.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from modsift.config.base import Settings
from modsift.config.labels import LabelSpace
from modsift.models.base.calibration import logarithm
from modsift.models.base.protocol import Scores
from modsift.text.keys import lengths_of
from modsift.text.sentences import windows

_MIN_LONGEST, _WIDTHS = 250, (40, 400)
_MAX_PADDING, _NO_LETTER = 5, re.compile(r"&#?\w+;|[\W_]+")
_MAX_ROWS, _DOUBLINGS, _MIN_ALARMS = 3000, np.arange(11), 0.02
_CAUTION = 3
"""Near misses give a noisy count of the chances, so it is overstated."""
_PASTED = 0.25
"""What a window counts for if it recurs. Pasted filler must not hide an insult as fresh text would."""


def _log_odds(chances: Scores) -> Scores:
    return logarithm(chances) - logarithm(1 - chances)


def margins(scores: Scores, thresholds: dict[str, float], space: LabelSpace, harmless: int | None) -> Scores:
    """Return by how many log-odds each column of `traffic.harm` is over the point at which it is flagged."""
    cuts = np.array([thresholds.get(label, 1) for label in space.labels])
    if harmless is None:
        return _log_odds(scores) - _log_odds(cuts)
    if len(thresholds) > 1:
        merit = logarithm(scores / cuts)
        return np.delete(merit, harmless, axis=1).max(axis=1, keepdims=True) - merit[:, [harmless]]
    (cut,) = thresholds.values()
    limit, fine = np.array([cut if space.labels[harmless] in thresholds else 1 - cut]), scores[:, [harmless]]
    return _log_odds(limit) - _log_odds(fine)


def _nearness(over: Scores) -> Scores:
    return np.exp(2 * np.minimum(over, 0)) * (over < 0)


class Chance(Settings):
    """How one column's margins fall on harmless windows. The defaults are for a model that had none."""

    nearness: PositiveFloat = 0.1
    """The mean for one window."""
    worst: list[NonNegativeFloat] = (_DOUBLINGS / 2).tolist()
    """The margin that the worst of 1, 2, 4, … windows passes as often as one harmless text is flagged."""

    @classmethod
    def measure(cls, over: Scores, alarms: float) -> Self:
        tails = max(alarms, _MIN_ALARMS) / 2.0**_DOUBLINGS
        # Past the worst window that was seen, the tail is taken to be exponential.
        beyond = np.log(np.maximum(1 / (tails * len(over)), 1)) / 2
        worst = np.maximum(np.quantile(over, 1 - tails), 0) + beyond
        return cls(nearness=round(max(_nearness(over).mean(), 0.01), 4), worst=worst.round(3).tolist())

    def discount(self, over: Scores, weights: Scores) -> float:
        """Return the log-odds to take off the worst of these windows."""
        chances = 1 + _CAUTION * min(weights @ _nearness(over) / self.nearness, weights @ (over < 0))
        return float(np.interp(np.log2(chances), np.arange(len(self.worst)), self.worst))


class Windows(Settings):
    """The defaults are for bundles before format 3."""

    longest: PositiveInt = 2000
    """The letters and digits up to which a text is scored whole. A respelling adds few of those."""
    width: PositiveInt = 100
    chance: list[Chance] = [Chance()]
    """For each column of `traffic.harm`, or for all."""

    @classmethod
    def sized_for(cls, texts: Sequence[str]) -> Self:
        """Texts like those of the training are scored whole, and a window is as long as a typical one."""
        if not len(texts):
            return cls()
        typical, long = np.percentile(lengths_of(texts), [50, 99])
        return cls(longest=max(int(long), _MIN_LONGEST), width=int(np.clip(typical, *_WIDTHS)))

    def too_long(self, texts: Sequence[str]) -> list[int]:
        """Return the positions of the texts that need windows."""
        lengths = lengths_of(texts)
        return [
            row
            for row in (lengths > self.longest).nonzero()[0].tolist()
            if lengths[row] > _MAX_PADDING * self.longest
            or len(_NO_LETTER.sub("", texts[row])) > self.longest
        ]

    def cut(self, text: str) -> dict[str, int]:
        return windows(text, self.width)

    def tuned(self, harmless: Sequence[str], over: Callable[[list[str]], Scores]) -> Self:
        """Measure the chances on held-out texts, joined into a long one. `over` gives margins."""
        if not len(harmless := harmless[:_MAX_ROWS]):
            return self
        harmless = [text[: self.longest] for text in harmless]
        alarms, pool = (over(harmless) >= 0).mean(axis=0), over(list(self.cut(" ".join(harmless))))
        return self.model_copy(update={"chance": list(map(Chance.measure, pool.T, alarms))})

    def combine(
        self,
        scores: Scores,
        counts: Iterable[int],
        thresholds: dict[str, float],
        space: LabelSpace,
        harmless: int | None,
    ) -> Scores:
        """Return a text's scores from those of its windows, and how often each occurs."""
        if space.task == "multiclass" and harmless is None:
            return scores.mean(axis=0)
        over = margins(scores, thresholds, space, harmless)
        weights = np.where(np.array([*counts]) > 1, _PASTED, 1)
        kept = np.exp([-each.discount(column, weights) for column, each in zip(over.T, cycle(self.chance))])
        if harmless is None:
            worst = scores.max(axis=0)
            return worst * kept / (worst * kept + 1 - worst)
        worst = scores[over.argmax()] * np.where(np.arange(scores.shape[1]) == harmless, 1, kept)
        return worst / worst.sum()
