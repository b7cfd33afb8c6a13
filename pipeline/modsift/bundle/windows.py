"""Scoring a text by its parts, so that harmless words around an insult do not hide it.

The worst window gives the score. But a model that errs on one harmless comment in ten would then flag
every long text, so the score is lowered by what the worst of as many harmless windows reaches by chance.
Only windows near the threshold count as such chances: polite ones lower nothing, and more flagged ones
only raise the score.
"""

import re
from collections.abc import Sequence
from itertools import chain, cycle
from math import inf
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from modsift.bundle.band import or_never
from modsift.bundle.rule import ALLOW, REMOVE, DecisionRule
from modsift.core.arrays import Floats, Mask, Scores, lengths_of
from modsift.core.settings import Settings
from modsift.text.sentences import may_have_parts, windows

Rows = NDArray[np.intp]
_MIN_LONGEST, _WIDTHS = 250, (40, 400)
_MAX_PADDING, _NO_LETTER = 5, re.compile(r"&#?\w+;|[\W_]+")
_MAX_ROWS, _DOUBLINGS, _MIN_FLAGGED = 3000, np.arange(11), 0.02
_CAUTION = 3
"""Near misses give a noisy count of the chances, so it is overstated."""
_SHARPNESS, _FREE, _EASED_DOUBLINGS = 4, 2, 5
"""The first few chances count for little, or a few polite sentences would halve a weak model's recall."""
_PASTED = 0.25
"""What a window counts for if it recurs. Pasted filler must not hide an insult as fresh text would."""


class Parts(NamedTuple):
    """A text's windows lie together, and the texts are in order."""

    owners: Rows
    """For each window, the position of its text."""
    counts: Rows
    """How often each window occurs in its text."""
    of_long: Mask
    """For each window, whether its text is too long to be scored whole."""
    scores: Scores

    @classmethod
    def joined(cls, batches: list[Self]) -> Self:
        return batches[0] if len(batches) == 1 else cls._make(map(np.concatenate, zip(*batches, strict=True)))

    def where(self, windows: Mask) -> Self:
        return type(self)(
            self.owners[windows], self.counts[windows], self.of_long[windows], self.scores[windows]
        )

    def texts(self) -> tuple[Rows, Rows]:
        """Return the texts' positions, and where each one's windows start."""
        is_first = np.ones(len(self.owners), dtype=bool)
        is_first[1:] = self.owners[1:] != self.owners[:-1]
        return self.owners[is_first], is_first.nonzero()[0]

    def highest(self, rule: DecisionRule, harm: Scores) -> Scores:
        """Return the texts' `harm`, with that of its worst window in place of each text's that has any."""
        (rows, firsts), highest = self.texts(), harm.copy()
        highest[rows] = np.maximum.reduceat(rule.harm(self.scores), firsts)
        return highest

    def grounds(self, rule: DecisionRule, harm: Scores) -> Scores:
        """Return the harm on which each text may be removed: that of the whole, if a window bears it out.

        Among a long text's many windows, a false one is likely. So half of them must call for action.
        """
        rows, firsts = self.texts()
        acted = np.add.reduceat(self.counts * (rule.severity(self.scores) > ALLOW), firsts)
        grounds = np.minimum(harm, self.highest(rule, harm))
        grounds[rows[self.of_long[firsts] & (2 * acted < np.add.reduceat(self.counts, firsts))]] = 0
        return grounds

    def held(self, rule: DecisionRule, size: int) -> Mask:
        """Return which texts have a window that must not be allowed, whatever is around it."""
        assert rule.band
        sure, review = or_never(rule.band.sure), np.array(rule.band.review)
        # Where nothing marks the end of a sentence, a window also holds some of its neighbours' words.
        diluted = np.where(np.isfinite(rule.band.removal), _halfway(review, sure), sure)
        limits = np.where(self.of_long[:, None], diluted, sure)
        return np.bincount(self.owners, (rule.harm(self.scores) >= limits).any(axis=1), size) > 0


def _halfway(low: Floats, high: Floats) -> Floats:
    """Return the chances whose log-odds are the mean of those of the two."""
    low, high = (each.clip(1e-9, 1 - 1e-9) for each in (np.minimum(low, high), high))
    odds = np.sqrt(low / (1 - low) * high / (1 - high))
    return odds / (1 + odds)


def contradicted(rule: DecisionRule, scores: Scores, grounds: Scores, held: Mask) -> Mask:
    """Return which texts their windows do not let be allowed, or removed, as their scores would have it."""
    assert rule.band
    severity = rule.severity(scores)
    return ((severity == ALLOW) & held) | ((severity == REMOVE) & (grounds < rule.band.removal).all(axis=1))


def _nearness(over: Floats, sharpness: float) -> Floats:
    return np.exp(sharpness * np.minimum(over, 0)) * (over < 0)


class Chance(Settings):
    """How one column's margins fall on harmless windows. The defaults are for a model that had none."""

    sharpness: PositiveFloat = 2
    """How fast a window's nearness falls with its distance from the threshold."""
    nearness: PositiveFloat = 0.1
    """The mean for one window."""
    free: NonNegativeFloat = 0
    """The near misses that do not count."""
    worst: list[NonNegativeFloat] = (_DOUBLINGS / 2).tolist()
    """The discounts for 1, 2, 4, … chances.

    From 32 on, that is the margin which the worst of as many windows passes as often as one harmless text
    is flagged.
    """

    @classmethod
    def measure(cls, over: Floats, flagged: float) -> Self:
        tails = max(flagged, _MIN_FLAGGED) / 2.0**_DOUBLINGS
        # Past the worst window that was seen, the tail is taken to be exponential.
        beyond = np.log(np.maximum(1 / (tails * len(over)), 1)) / 2
        worst = np.maximum(np.quantile(over, 1 - tails), 0) + beyond
        return cls(
            sharpness=_SHARPNESS,
            nearness=round(max(_nearness(over, _SHARPNESS).mean(), 0.01), 4),
            free=_FREE,
            worst=(worst * np.minimum(_DOUBLINGS / _EASED_DOUBLINGS, 1)).round(3).tolist(),
        )

    def discounts(self, over: Floats, weights: Floats, firsts: Rows) -> Floats:
        """Return the log-odds to take off each text's worst window. Its windows start at its `firsts`."""
        near = np.add.reduceat(weights * _nearness(over, self.sharpness), firsts) / self.nearness
        misses = np.minimum(near, np.add.reduceat(weights * (over < 0), firsts))
        chances = 1 + _CAUTION * np.maximum(misses - self.free, 0)
        return np.interp(np.log2(chances), np.arange(len(self.worst)), self.worst)


class Cut(NamedTuple):
    windows: dict[str, int]
    """Each with how often it occurs."""
    long: bool
    """Whether the text is too long to be scored whole."""
    scores: bool
    """Whether the windows count in its score, and not only in its action."""


class Windows(Settings):
    """The defaults are for a model that was not trained on a community's comments, or before format 3."""

    longest: PositiveInt = 2000
    """The letters and digits up to which a text is scored whole. A respelling adds few of those."""
    shortest: PositiveInt | None = None
    """The characters beyond which such a text's windows may raise its score."""
    handicap: NonNegativeFloat = 0
    """The log-odds by which they must beat it."""
    prior: NonNegativeFloat = 0
    """The least discount of a long text. It is the log-odds of harm in data that is mostly harmful."""
    width: PositiveInt = 100
    chance: list[Chance] = [Chance()]
    """For each harm column, or for all."""
    thresholds: dict[str, float] | None = None
    """Those from which the margins are measured, so that moving the model's own changes no score."""

    @classmethod
    def sized_for(cls, texts: Sequence[str], percentile: int, whole_to: int) -> Self:
        """A window is as long as a typical text. They are read from this percentile of the texts' lengths.

        A text of up to `whole_to` characters is only scored whole.
        """
        if not len(texts):
            return cls()
        typical, shortest, long = np.percentile(lengths_of(texts), [50, percentile, 99])
        return cls(
            longest=max(int(long), _MIN_LONGEST, whole_to),
            shortest=max(int(shortest), whole_to),
            width=int(np.clip(typical, *_WIDTHS)),
        )

    def is_long(self, text: str) -> bool:
        """Return whether only a text's windows can score it."""
        if len(text) <= self.longest:
            return False
        return len(text) > _MAX_PADDING * self.longest or len(_NO_LETTER.sub("", text)) > self.longest

    def cut(self, text: str) -> dict[str, int]:
        return windows(text, self.width)

    def pieces(self, texts: Sequence[str]) -> tuple[list[str], list[int]]:
        """Return the texts with each long one's windows in its place, and for each the text's position."""
        parts = [list(self.cut(text)) if self.is_long(text) else [text] for text in texts]
        return list(chain.from_iterable(parts)), [row for row, each in enumerate(parts) for _ in each]

    def cuts(self, texts: Sequence[str], of_all: bool) -> dict[int, Cut]:
        """Return, by position, the texts whose windows can move their scores, or all that have several."""
        shortest, found = self.shortest or inf, {}
        least = 0 if of_all else min(self.shortest or self.longest, self.longest)
        for row, text in enumerate(texts):
            if len(text) <= least:
                continue
            if self.is_long(text):
                found[row] = Cut(self.cut(text), True, True)
            elif (of_all or len(text) > shortest) and may_have_parts(text, self.width):
                cut = self.cut(text)
                if len(cut) > 1:
                    found[row] = Cut(cut, False, len(text) > shortest)
        return found

    def samples(self, harmless: Sequence[str]) -> tuple[list[str], list[str]]:
        """Return the texts on which chance is measured: some held-out ones, and the windows of them all."""
        texts = [text[: self.longest] for text in harmless[:_MAX_ROWS]]
        return texts, list(self.cut(" ".join(texts))) if texts else []

    def tuned(self, rule: DecisionRule, whole: Scores, windowed: Scores) -> Self:
        """Measure the chances from the scores of both kinds of `samples`, if there were any."""
        changes: dict[str, object] = {"thresholds": rule.thresholds}
        if len(windowed):
            flagged = (rule.margins(whole) >= 0).mean(axis=0)
            changes["chance"] = list(map(Chance.measure, rule.margins(windowed).T, flagged))
        return self.model_copy(update=changes)

    def combined(
        self, wholes: Scores, cuts: dict[int, Cut], scores: Scores, rule: DecisionRule
    ) -> tuple[Scores, Parts]:
        """Return the texts' scores and their parts, given the `scores` of the windows of all `cuts`."""
        columns = [
            (row, count, cut.long, cut.scores) for row, cut in cuts.items() for count in cut.windows.values()
        ]
        owners, counts, long, counted = np.array(columns).T
        parts, rows = (
            Parts(owners, counts, long > 0, scores),
            [row for row, cut in cuts.items() if cut.scores],
        )
        if rows:
            wholes[rows] = self._worst(
                wholes[rows], parts if len(rows) == len(cuts) else parts.where(counted > 0), rule
            )
        return wholes, parts

    def _worst(self, whole: Scores, parts: Parts, rule: DecisionRule) -> Scores:
        """Return the scores of the texts that have these windows. A short one keeps its `whole` if higher."""
        firsts = parts.texts()[1]
        long = parts.of_long[firsts, None]
        if not rule.knows_harm:
            sizes = np.diff(firsts, append=len(parts.scores))[:, None]
            return np.where(long, np.add.reduceat(parts.scores, firsts) / sizes, whole)
        over, weights = rule.margins(parts.scores), np.where(parts.counts > 1, _PASTED, 1)
        columns = zip(over.T, cycle(self.chance))
        discounts = np.column_stack([each.discounts(column, weights, firsts) for column, each in columns])
        kept = np.exp(-np.maximum(discounts, np.where(long, self.prior, self.handicap)))
        if rule.harmless is None:
            worst = np.maximum.reduceat(parts.scores, firsts)
            harm = rule.harm(worst)
            worst[:, rule.harmful] = harm * kept / (harm * kept + 1 - harm)
            return np.where(long, worst, np.maximum(worst, whole))
        worst = parts.scores[np.lexsort((-over[:, 0], parts.owners))[firsts]] * np.where(
            rule.no_harm, 1, kept
        )
        worst /= worst.sum(axis=1, keepdims=True)
        return np.where(long | (rule.margins(worst) > rule.margins(whole)), worst, whole)
