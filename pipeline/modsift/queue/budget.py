"""A review budget that follows live traffic."""

import numpy as np
from pydantic import BaseModel, Field

from modsift.bundle.model import Model
from modsift.bundle.rule import ACTIONS, REMOVE, REVIEW
from modsift.bundle.thresholds import Traffic
from modsift.bundle.verdicts import Verdict
from modsift.core.arrays import Floats
from modsift.queue.drift import Validation

WINDOW, ENOUGH, _EVERY = 5000, 200, 20


class Spending(BaseModel):
    """What a budget does. The shares of harm are estimates, and the audit sample measures them."""

    budget: float
    basis: str
    review_from: float = Field(description="A comment that is not flagged needs this score to be reviewed.")
    to_people: float = Field(description="It is over the budget if the flagged comments alone are.")
    removed: float = Field(description="Of the harmful comments, as are `reviewed` and `missed`.")
    reviewed: float
    missed: float

    @classmethod
    def of(cls, budget: float, basis: str, traffic: Traffic, harmful: Floats) -> "Spending":
        """`harmful` is the part of each of the traffic's weights that is harmful."""
        review_from, harmful = traffic.least_reviewed(budget), harmful / max(harmful.sum(), 1e-300)
        reviewed = (traffic.severity == REVIEW) & (traffic.fixed | (traffic.harm >= review_from))
        removed = traffic.severity == REMOVE
        return cls(
            budget=budget,
            basis=basis,
            review_from=review_from,
            to_people=np.average(reviewed, weights=traffic.weights),
            removed=harmful[removed].sum(),
            reviewed=harmful[reviewed].sum(),
            missed=harmful[~reviewed & ~removed].sum(),
        )

    def __str__(self) -> str:
        is_over = self.to_people > self.budget + 1e-9
        over = ", since a flagged comment is never let through" if is_over else ""
        return (
            f"With a review budget of {100 * self.budget:g}%, {self.to_people:.1%} of comments go to "
            f"people{over}. Of the harmful ones, {self.removed:.0%} are removed, {self.reviewed:.0%} "
            f"reviewed and {self.missed:.0%} missed, judging by {self.basis}."
        )


def _on_validation(model: Model, budget: float) -> Spending | None:
    rule, validation = model.rule, Validation.of(model)
    if not rule.band or not validation:
        return None
    tops = validation.edges[1:]
    scores = rule.with_harm(tops - np.diff(validation.edges) / 2)
    harmless, harmful = (each.weight * each.shares for each in (validation.harmless, validation.harmful))
    traffic = Traffic(tops, rule.severity(scores), rule.flags(scores), harmful + harmless)
    return Spending.of(budget, "the validation data", traffic, harmful)


class ReviewBudget:
    """One model's threshold of review, which follows the latest WINDOW comments. It only narrows the band."""

    def __init__(self, model: Model, share: float) -> None:
        self._share, self._seen, self._counted = share, 0, 0
        self._harm, self._severity = np.zeros(WINDOW), np.zeros(WINDOW, dtype=np.intp)
        self._fixed, self._whole = np.zeros(WINDOW, dtype=bool), model.rule.acting
        self._spend(_on_validation(model, share))
        self._needed = ENOUGH if self.spending else _EVERY

    def _spend(self, spending: Spending | None) -> None:
        self.spending, self._cut = spending, spending.review_from if spending else 0
        self._rule = self._whole.reviewing_from(self._cut)

    def apply(self, verdicts: list[Verdict]) -> list[Verdict]:
        """Count the comments, and return them with the actions that the budget allows."""
        for each in verdicts:
            at = self._seen % WINDOW
            self._harm[at], self._severity[at] = each.harm, ACTIONS.index(each.action)
            self._fixed[at] = each.flagged or bool(each.reason)
            self._seen += 1
        known = min(self._seen, WINDOW)
        if self._seen >= self._needed and self._seen - self._counted >= max(_EVERY, known / 10):
            harm = self._harm[:known]
            traffic = Traffic(harm, self._severity[:known], self._fixed[:known], np.ones(known))
            # A calibrated score is the chance that a comment is harmful.
            self._spend(
                Spending.of(self._share, f"the scores of the latest {known:,} comments", traffic, harm)
            )
            self._counted = self._seen
        return self.narrowed(verdicts)

    def narrowed(self, verdicts: list[Verdict]) -> list[Verdict]:
        """Return the verdicts with the actions that the budget allows, and count nothing."""
        if not (self._cut and verdicts):
            return verdicts
        held = np.array([bool(each.reason) for each in verdicts])
        severity = self._rule.severity(np.array([each.scores for each in verdicts]), held)
        return [
            each._replace(action=ACTIONS[k], review_from=self._cut)
            for each, k in zip(verdicts, severity.tolist(), strict=True)
        ]
