"""What a model's band catches and misses, and what it asks of people."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from modsift.bundle.rule import ACTIONS, ALLOW, REMOVE
from modsift.core.arrays import Floats, Mask
from modsift.core.shares import highest_share
from modsift.evaluation.predictions import Predictions

_LARGE_SHARE = 0.2
"""A band with no budget that sends more than this to people is worth a warning."""
_SLACK = 1.1
"""A budget is met on the rows that tuned the band. On other rows, a miss within this factor is noise."""


class Misses(BaseModel):
    """How well some harmful rows show the share of harm that is missed."""

    rows: int
    low: float
    high: float
    """The ends of its 95% interval."""

    @classmethod
    def of(cls, missed: Mask, weights: Floats) -> Self:
        def highest(part: Mask) -> float:
            return highest_share(weights[part], weights[~part], weights.mean(), 0.975)

        return cls(rows=len(missed), low=round(1 - highest(~missed), 6), high=round(highest(missed), 6))

    def describe(self) -> str:
        return f" (95% interval {self.low:.0%} to {self.high:.0%}, from {self.rows:,} of them)"


class BandOutcome(BaseModel):
    """The shares are weighted to real traffic, and the counts are of rows."""

    rows: str
    """Which rows these are, such as 'validation'."""
    traffic: dict[str, float]
    """The share of all comments that gets each action."""
    harmful: dict[str, float]
    """The same of the harmful comments. It is empty if there are none."""
    misses: Misses | None = None
    removed: int
    rightly_removed: int
    precision: float | None
    """That of the removals."""
    precision_aim: float
    budget: float | None
    assumed_share: float | None = None
    """The share of harm to which the rows are weighted, if nobody has stated or measured the real one."""
    grounds: str = ""
    """Why the model removes, or what that would take."""
    all_harmful: bool = False
    """If so, the rows are no picture of traffic."""

    @classmethod
    def of(cls, rows: Predictions, name: str) -> Self:
        severity, harmful = rows.actions, rows.rule.is_harmful(rows.y_true)
        removed, aims = severity == REMOVE, rows.rule.settings.band

        def share(part: Mask, whole: Mask) -> float:
            return round(float(np.average(part[whole], weights=rows.traffic[whole])), 6)

        def shares(whole: Mask) -> dict[str, float]:
            return {action: share(severity == k, whole) for k, action in enumerate(ACTIONS) if whole.any()}

        missed = severity[harmful] == ALLOW
        return cls(
            rows=name,
            traffic=shares(np.ones_like(harmful)),
            harmful=shares(harmful),
            misses=Misses.of(missed, rows.traffic[harmful]) if harmful.any() else None,
            removed=int(removed.sum()),
            rightly_removed=int((removed & harmful).sum()),
            precision=share(harmful, removed) if removed.any() else None,
            precision_aim=aims.precision,
            budget=aims.review_budget,
            assumed_share=None if rows.rule.knows_share else share(harmful, np.ones_like(harmful)),
            grounds=rows.rule.describe_removals(),
            all_harmful=bool(harmful.all()),
        )

    def describe(self) -> str:
        budget = "" if self.budget is None else f" (the budget is {100 * self.budget:g}%)"
        traffic = (
            f"Of the {self.rows} traffic, {self.traffic['review']:.1%} goes to people{budget} and "
            f"{self.traffic['remove']:.1%} is removed."
        )
        if self.all_harmful:
            traffic = (
                f"Every {self.rows} row is harmful, so they cannot show how much traffic goes to people."
            )
        sentences = [traffic]
        if not self.harmful:
            sentences.append(f"No {self.rows} row is harmful, so they cannot show how much harm is missed.")
        else:
            missed, reviewed, removed = (self.harmful[action] for action in ACTIONS)
            sentences.append(
                f"Of the harmful comments, {removed:.1%} are removed, {reviewed:.1%} are reviewed and "
                f"{missed:.1%} are missed{self.misses.describe() if self.misses else ''}."
            )
        if self.assumed_share and not self.all_harmful:
            share = f"{100 * self.assumed_share:.2g}%"
            sentences.append(f"That is if {share} of comments are harmful, since no prevalence is stated.")
        return " ".join(filter(None, [*sentences, self.grounds]))

    def workload_warning(self) -> str | None:
        if self.all_harmful:
            return None
        share = self.traffic["review"]
        start = f"The model sends {share:.1%} of the {self.rows} traffic to people"
        if self.budget is None and share > _LARGE_SHARE:
            if self.assumed_share is not None:
                return (
                    f"{start}, which is what it flags. If harm is rarer than in the data, say so: give "
                    "--prevalence 0.03 to modsift dataset add, or set decisions.prevalence in params.yaml."
                )
            return (
                f"{start}. To limit that, give --review-budget 5% to modsift dataset add, or set "
                "decisions.band.review_budget in params.yaml."
            )
        if self.budget is not None and share > self.budget * _SLACK:
            return f"{start}, which is over the budget of {100 * self.budget:g}%."
        return None

    def precision_warning(self) -> str | None:
        if self.precision is None or max(self.precision, round(self.precision, 3)) >= self.precision_aim:
            return None
        weighted = abs(self.precision - self.rightly_removed / self.removed) > 1e-5
        note = ", when they are weighted to real traffic" if weighted else ""
        return (
            f"Removals miss their aim of {100 * self.precision_aim:g}% precision: of the {self.rows} "
            f"comments, the model removes {self.rightly_removed:,} harmful and "
            f"{self.removed - self.rightly_removed:,} harmless. That is {self.precision:.1%}{note}."
        )
