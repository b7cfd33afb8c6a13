"""Keeping the share of live traffic that goes to people within a budget."""

import numpy as np
from pydantic import BaseModel, Field

from modsift.bundle.model import Model
from modsift.core.arrays import Floats
from modsift.queue.arrivals import Judged

WINDOW, ENOUGH, _EVERY = 5000, 200, 20
_ALLOW, _REVIEW, _ALWAYS_REVIEW, _REMOVE = range(4)
_KINDS = {"allow": _ALLOW, "review": _REVIEW, "remove": _REMOVE}


class Spending(BaseModel):
    """What a budget does. The shares of harm are estimates, and the audit sample measures them."""

    budget: float
    basis: str
    review_from: float = Field(description="A comment that the band would send to review needs this score.")
    to_people: float
    removed: float = Field(description="Of the harmful comments, as are `reviewed` and `missed`.")
    reviewed: float
    missed: float

    def __str__(self) -> str:
        return (
            f"With a review budget of {100 * self.budget:g}%, {self.to_people:.1%} of comments go to "
            f"people. Of the harmful ones, {self.removed:.0%} are removed, {self.reviewed:.0%} reviewed and "
            f"{self.missed:.0%} missed, judging by {self.basis}."
        )


def spend(
    budget: float, basis: str, harm: Floats, kinds: Floats, traffic: Floats, harmful: Floats
) -> Spending:
    """Give the budget to the highest scores. An entry stands for some `traffic`, some of it `harmful`."""
    traffic, harmful = traffic / traffic.sum(), harmful / max(harmful.sum(), 1e-300)
    band, always = np.flatnonzero(kinds == _REVIEW), kinds == _ALWAYS_REVIEW
    ranked = band[np.argsort(-harm[band])]
    over = ranked[traffic[ranked].cumsum() > budget - traffic[always].sum() + 1e-12]
    # Comments with equal scores share a fate, so the threshold lies above the first that does not fit.
    review_from = float(np.nextafter(harm[over[0]], np.inf)) if len(over) else 0
    reviewed, removed = always | ((kinds == _REVIEW) & (harm >= review_from)), kinds == _REMOVE
    return Spending(
        budget=budget,
        basis=basis,
        review_from=review_from,
        to_people=traffic[reviewed].sum(),
        removed=harmful[removed].sum(),
        reviewed=harmful[reviewed].sum(),
        missed=harmful[~reviewed & ~removed].sum(),
    )


def _on_validation(model: Model, budget: float) -> Spending | None:
    if not (band := model.rule.band) or not (scores := model.manifest.training.get("validation_scores")):
        return None
    tops, harmful = np.array(scores["edges"][1:]), np.array(scores["harmful"])
    remove = band.removal.min()
    kinds = np.select(
        [tops - np.diff(scores["edges"]) / 2 >= remove, tops > min(band.review)], [_REMOVE, _REVIEW]
    )
    return spend(budget, "the validation data", tops, kinds, harmful + scores["harmless"], harmful)


class ReviewBudget:
    """One model's threshold of review, which follows the latest WINDOW comments. It only narrows the band."""

    def __init__(self, model: Model, share: float) -> None:
        self._share, self._seen, self._counted = share, 0, 0
        self._harm, self._kinds = np.zeros(WINDOW), np.zeros(WINDOW)
        self.spending = _on_validation(model, share)
        self._needed = ENOUGH if self.spending else _EVERY

    def apply(self, judged: list[Judged]) -> list[Judged]:
        """Count the comments, and return them with the actions that the budget allows."""
        for each in judged:
            at, self._seen = self._seen % WINDOW, self._seen + 1
            self._harm[at], self._kinds[at] = (
                each.harm,
                _ALWAYS_REVIEW if each.reason else _KINDS[each.action],
            )
        if self._seen >= self._needed and self._seen - self._counted >= max(
            _EVERY, min(self._seen, WINDOW) / 10
        ):
            harm, kinds = self._harm[: self._seen], self._kinds[: self._seen]
            basis = f"the scores of the latest {len(harm):,} comments"
            # A calibrated score is the chance that a comment is harmful.
            self.spending = spend(self._share, basis, harm, kinds, np.ones(len(harm)), harm)
            self._counted = self._seen
        return self.narrowed(judged)

    def narrowed(self, judged: list[Judged]) -> list[Judged]:
        if not self.spending or not (cut := self.spending.review_from):
            return judged
        return [
            each._replace(
                action="allow"
                if each.action == "review" and not each.reason and each.harm < cut
                else each.action,
                review_from=cut,
            )
            for each in judged
        ]
