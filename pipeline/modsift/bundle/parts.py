"""The windows of some texts, with their scores, and what they say of the texts' actions."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.band import or_never
from modsift.bundle.rule import ALLOW, REMOVE, DecisionRule
from modsift.core.arrays import Floats, Mask, Scores

Rows = NDArray[np.intp]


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
        return np.unique(self.owners, return_index=True)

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
