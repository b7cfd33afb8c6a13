"""Keeping the share of traffic that goes to people within a budget. Calibration and the server share it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from modsift.bundle.rule import REMOVE, REVIEW
from modsift.core.arrays import Floats, Mask


class Traffic(NamedTuple):
    """Comments, or groups of them, with the actions that they get with no budget."""

    harm: Floats
    severity: NDArray[np.intp]
    fixed: Mask
    """Those that no budget lets through."""
    weights: Floats

    def least_reviewed(self, budget: float) -> float:
        """Return the score from which comments fit in the budget, if the highest get it first."""
        queued, shares = self.severity == REVIEW, self.weights / self.weights.sum()
        (free,) = (queued & ~self.fixed).nonzero()
        ranked = free[np.argsort(-self.harm[free])]
        over = ranked[shares[ranked].cumsum() > budget - shares[queued & self.fixed].sum() + 1e-12]
        if not len(over):
            return 0
        # Comments with equal scores share a fate, so the threshold lies above the first that does not fit.
        dropped = self.harm[over[0]]
        return float(max((dropped + self.harm[self.harm > dropped].min(initial=1)) / 2, dropped + 1e-12))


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
        over = ", since a flagged comment is never let through" * (self.to_people > self.budget + 1e-9)
        return (
            f"With a review budget of {100 * self.budget:g}%, {self.to_people:.1%} of comments go to "
            f"people{over}. Of the harmful ones, {self.removed:.0%} are removed, {self.reviewed:.0%} "
            f"reviewed and {self.missed:.0%} missed, judging by {self.basis}."
        )
