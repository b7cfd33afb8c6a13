"""Whether what a candidate would do to comments is safe, and how it compares with what is done now."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from modsift.bundle.rule import ALLOW, REMOVE
from modsift.core.arrays import Floats, Mask
from modsift.core.shares import highest_share
from modsift.evaluation.predictions import Predictions

_FAR = 0.05
"""A difference of this share of the harmful comments, or of the harmless ones, is worth holding a model."""


@dataclass(frozen=True)
class Conduct:
    """What one model does to some rows."""

    harmful: Mask
    allowed: Mask
    removed: Mask
    traffic: Floats
    aim: float
    """The precision that removals must have."""

    @classmethod
    def of(cls, answers: Predictions | None, candidate: Predictions) -> Self | None:
        """Both models are held to the candidate's share of harm and its aim, which are the user's latest."""
        if answers is None or not (answers.rule.band and candidate.rule.band):
            return None
        return cls(
            harmful=candidate.rule.is_harmful(candidate.y_true),
            allowed=answers.actions == ALLOW,
            removed=answers.actions == REMOVE,
            traffic=candidate.traffic,
            aim=candidate.rule.settings.band.precision,
        )

    @property
    def wrongly_removed(self) -> Mask:
        return self.removed & ~self.harmful

    @property
    def wrongly_stopped(self) -> Mask:
        """The harmless rows that are removed or go to people."""
        return ~self.allowed & ~self.harmful

    @property
    def missed(self) -> Mask:
        return self.allowed & self.harmful

    def weight(self, rows: Mask) -> float:
        return math.fsum(self.traffic[rows])  # exactly, so that the order of the rows breaks no tie

    def share(self, rows: Mask, whole: Mask) -> float:
        return self.weight(rows) / self.weight(whole) if whole.any() else 0

    def misses_aim(self, confidence: float) -> bool:
        """Return whether the rows show that the removals are less precise than the aim."""
        right, wrong = self.traffic[self.removed & self.harmful], self.traffic[self.wrongly_removed]
        unseen = self.traffic[self.harmful].mean() if self.harmful.any() else self.traffic.mean()
        return highest_share(right, wrong, unseen, confidence) < self.aim

    def removals(self) -> str:
        right, wrong = self.removed & self.harmful, self.wrongly_removed
        return (
            f"removes {right.sum():,} harmful and {wrong.sum():,} harmless, which in real traffic is a "
            f"precision of {self.share(right, self.removed):.3f} against the aim of {self.aim:g}"
        )


def compare_actions(ours: Conduct, theirs: Conduct) -> str:
    """Return both models' figures as a sentence."""
    every = np.ones_like(ours.harmful)
    wrong = [f"{each.wrongly_removed.sum():,}" for each in (ours, theirs)]
    work = [f"{each.share(~each.allowed & ~each.removed, every):.1%}" for each in (ours, theirs)]
    missed = [f"{each.share(each.missed, each.harmful):.1%}" for each in (ours, theirs)]
    parts = [
        f"it removes {wrong[0]} of the harmless rows against {wrong[1]}",
        f"sends {work[0]} of traffic to people against {work[1]}",
    ]
    if ours.harmful.any():
        parts.append(f"misses {missed[0]} of the harm against {missed[1]}")
    return ", ".join(parts[:-1]) + ", and " + parts[-1]


def stops_wrong_removals(ours: Conduct, theirs: Conduct, confidence: float) -> bool:
    """Return whether the live model's removals miss the aim, and the candidate at least halves the errors."""
    halved = ours.weight(ours.wrongly_removed) <= theirs.weight(theirs.wrongly_removed) / 2
    return halved and theirs.misses_aim(confidence)


def _far_more(conduct: Conduct, ours: Mask, theirs: Mask, whole: Mask, confidence: float) -> bool:
    """Return whether we make far more of an error. Where the models differ, this is McNemar's exact test."""
    if conduct.share(ours, whole) - conduct.share(theirs, whole) <= _FAR:
        return False
    only_theirs, only_ours = conduct.traffic[theirs & ~ours], conduct.traffic[ours & ~theirs]
    return highest_share(only_theirs, only_ours, only_ours.mean(), confidence) < 0.5


def _outdone(ours: Conduct, theirs: Conduct, confidence: float) -> str | None:
    """Say how the candidate is surely worse, if it is better in nothing. A trade is the user's to make."""
    errors = [
        (ours.wrongly_removed, theirs.wrongly_removed),
        (ours.wrongly_stopped, theirs.wrongly_stopped),
        (ours.missed, theirs.missed),
    ]
    if any(ours.weight(own) < ours.weight(live) for own, live in errors):
        return None
    if _far_more(ours, ours.missed, theirs.missed, ours.harmful, confidence):
        return "it misses far more harm than the live model, and stops no fewer harmless comments"
    if _far_more(ours, ours.wrongly_stopped, theirs.wrongly_stopped, ~ours.harmful, confidence):
        return "it stops far more harmless comments than the live model, and misses no less harm"
    return None


def unsafe_actions(ours: Conduct, theirs: Conduct | None, confidence: float) -> list[str]:
    """Return a sentence for each way in which the candidate's actions hold it."""
    failures = []
    removed_now = theirs.weight(theirs.wrongly_removed) if theirs else 0
    if ours.misses_aim(confidence) and ours.weight(ours.wrongly_removed) > removed_now:
        failures.append(f"its removals miss their aim: it {ours.removals()}")
    if theirs and (worse := _outdone(ours, theirs, confidence)):
        failures.append(worse)
    return failures
