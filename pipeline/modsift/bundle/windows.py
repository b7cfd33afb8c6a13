"""Scoring a long text by its parts.

The worst window gives the score. But a model that errs on one harmless comment in ten would then flag
every long text, so the score is lowered by what the worst of as many harmless windows reaches by chance.
Only windows near the threshold count as such chances: polite ones lower nothing, and more flagged ones
only raise the score.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from modsift.bundle.rule import DecisionRule
from modsift.core.arrays import Floats, Scores
from modsift.core.settings import Settings
from modsift.text.keys import lengths_of
from modsift.text.sentences import windows

_MIN_LONGEST, _WIDTHS = 250, (40, 400)
_MAX_PADDING, _NO_LETTER = 5, re.compile(r"&#?\w+;|[\W_]+")
_MAX_ROWS, _DOUBLINGS, _MIN_FLAGGED = 3000, np.arange(11), 0.02
_CAUTION = 3
"""Near misses give a noisy count of the chances, so it is overstated."""
_PASTED = 0.25
"""What a window counts for if it recurs. Pasted filler must not hide an insult as fresh text would."""


def _nearness(over: Scores) -> Scores:
    return np.exp(2 * np.minimum(over, 0)) * (over < 0)


class Chance(Settings):
    """How one column's margins fall on harmless windows. The defaults are for a model that had none."""

    nearness: PositiveFloat = 0.1
    """The mean for one window."""
    worst: list[NonNegativeFloat] = (_DOUBLINGS / 2).tolist()
    """The margin that the worst of 1, 2, 4, … windows passes as often as one harmless text is flagged."""

    @classmethod
    def measure(cls, over: Scores, flagged: float) -> Self:
        tails = max(flagged, _MIN_FLAGGED) / 2.0**_DOUBLINGS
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
    """For each harm column, or for all."""

    @classmethod
    def sized_for(cls, texts: Sequence[str]) -> Self:
        """Texts like those of the training are scored whole, and a window is as long as a typical one."""
        if not len(texts):
            return cls()
        typical, long = np.percentile(lengths_of(texts), [50, 99])
        return cls(longest=max(int(long), _MIN_LONGEST), width=int(np.clip(typical, *_WIDTHS)))

    def too_long(self, texts: Sequence[str]) -> list[int]:
        """Return the positions of the texts that need windows."""
        longest = self.longest
        return [
            row
            for row, text in enumerate(texts)
            if len(text) > longest
            and (len(text) > _MAX_PADDING * longest or len(_NO_LETTER.sub("", text)) > longest)
        ]

    def cut(self, text: str) -> dict[str, int]:
        return windows(text, self.width)

    def samples(self, harmless: Sequence[str]) -> tuple[list[str], list[str]]:
        """Return the texts on which chance is measured: some held-out ones, and the windows of them all."""
        texts = [text[: self.longest] for text in harmless[:_MAX_ROWS]]
        return texts, list(self.cut(" ".join(texts))) if texts else []

    def tuned(self, whole: Floats, windowed: Floats) -> Self:
        """Measure the chances from the margins of both kinds of `samples`."""
        chance = list(map(Chance.measure, windowed.T, (whole >= 0).mean(axis=0)))
        return self.model_copy(update={"chance": chance})

    def combine(self, scores: Scores, counts: Iterable[int], rule: DecisionRule) -> Scores:
        """Return a text's scores from those of its windows, and how often each occurs."""
        if not rule.knows_harm:
            return scores.mean(axis=0)
        over, weights = rule.margins(scores), np.where(np.array([*counts]) > 1, _PASTED, 1)
        kept = np.exp([-each.discount(column, weights) for column, each in zip(over.T, cycle(self.chance))])
        if rule.harmless is None:
            worst = scores.max(axis=0)
            harm = worst[rule.harmful]
            worst[rule.harmful] = harm * kept / (harm * kept + 1 - harm)
            return worst
        worst = scores[over.argmax()] * np.where(np.arange(scores.shape[1]) == rule.harmless, 1, kept)
        return worst / worst.sum()
