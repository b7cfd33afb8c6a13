"""The thresholds between allow, review and remove, and the proof that removals are precise enough.

`DecisionRule` applies them.

The bound is Clopper and Pearson's, on the counts of right and wrong removals, moved to the real share of
harm. Thresholds are tested in a fixed order until the first one fails, which keeps the chance of a false
proof at that of one test (Angelopoulos et al. 2021, "Learn then Test").
"""

from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from modsift.core.arrays import Floats, Mask
from modsift.core.settings import Settings
from modsift.core.shares import lowest_share, unit_weight

CONFIDENCE = 0.95
_GROWTH = 1.05 ** np.arange(1, 400)
"""The multiples of the held-out rows that are tried, to tell how many a proof would take."""


def or_never(thresholds: list[float | None]) -> Floats:
    return np.array([np.inf if each is None else each for each in thresholds])


class Band(Settings):
    """Each list has a threshold for each harm column. The most severe action of any column is taken."""

    review: list[float]
    remove: list[float | None] = Field(description="Null where the model removes nothing.")
    sure: list[float | None] = Field(
        description="Where removal starts, or would start once it is proven. A quote raises no score to it, "
        "and a comment with a sentence that reaches it is never allowed."
    )
    holds_flagged: bool = Field(
        False, description="For classes that compete: a flagged comment goes to people even under `review`."
    )

    @model_validator(mode="before")
    @classmethod
    def _sure_of_removals(cls, given: Any) -> Any:
        return {"sure": given.get("remove")} | given if isinstance(given, dict) else given

    @property
    def removal(self) -> Floats:
        """`remove`, with infinity for never."""
        return or_never(self.remove)

    @property
    def removes(self) -> bool:
        return any(each is not None for each in self.remove)


def _rounded_up(count: float) -> int:
    step = 10 ** max(int(np.log10(count)) - 1, 0)
    return int(np.ceil(count / step) * step)


class Proof(Settings):
    """The evidence for the removal threshold, or the best that was found if there is none."""

    proven: bool
    aim: float
    share: float
    """The share of harm at which the precision is bounded."""
    rows: int
    """The different held-out texts."""
    removed: int
    right: int
    bound: float
    rows_needed: int | None = None
    """How many held-out texts would give a proof, if these rates held. None if no number would."""
    streak_needed: int | None = None
    """The fewest right removals that would, if none were wrong."""

    def describe(self) -> str:
        at, aim = f"{100 * self.share:.2g}% harm", f"{100 * self.aim:g}%"
        counts = f"{self.right:,} of the {self.removed:,} surest held-out comments are harmful"
        if self.proven:
            return (
                f"Its removals are proven: {counts}, so at {at} their precision is at least "
                f"{np.floor(1000 * self.bound) / 10:g}%, with {CONFIDENCE:.0%} confidence."
            )
        start = f"It removes nothing and holds for review, since a precision of {aim} at {at} is not proven"
        if self.rows_needed:
            return (
                f"{start}: {counts}. At that rate, a proof takes about {self.rows_needed:,} held-out labels, "
                f"and there are {self.rows:,}."
            )
        found = f"only {counts}" if self.removed else "it is sure enough of no held-out comment"
        if not self.streak_needed:
            return f"{start}: {found}."
        return (
            f"{start}: {found}. A proof takes a better model, and at least {self.streak_needed:,} right "
            "removals with no wrong one among the held-out labels."
        )


class _Units(NamedTuple):
    """What one harmful row and one harmless row weigh."""

    right: float
    wrong: float

    @classmethod
    def of(cls, harmful: Mask, weights: Floats) -> Self:
        return cls(unit_weight(weights[harmful]), unit_weight(weights[~harmful]))

    def bound(self, right: Floats, wrong: Floats) -> Floats:
        """Return the lower bound of the precision, for these numbers of rows."""
        return lowest_share(right, wrong, self.right, self.wrong, CONFIDENCE)

    def streak(self, aim: float) -> int | None:
        share = aim * self.wrong / (aim * self.wrong + (1 - aim) * self.right)
        return int(np.ceil(np.log(1 - CONFIDENCE) / np.log(share))) if share < 1 else None


def prove(
    scores: Floats,
    chances: Floats,
    harmful: Mask,
    weights: Floats,
    aim: float,
    sampling: Floats | None = None,
) -> tuple[float | None, Proof | None]:
    """Return the lowest threshold whose removals are proven to have the precision `aim`, and the evidence.

    A row with a score of 0 is never removed. `chances` are the probabilities of harm in real traffic, to
    which `weights` move the rows. Rows of only one kind are no evidence.

    The `sampling` weights are part of those. They cost only as many rows as they differ above a threshold,
    so where moderators have decided every comment above it, each counts in full.
    """
    if harmful.all() or not harmful.any():
        return None, None
    drawn = np.ones(len(weights)) if sampling is None else sampling
    units, order = _Units.of(harmful, weights / drawn), np.argsort(-scores)[: np.count_nonzero(scores)]
    ranked = scores[order]
    (ends,) = np.diff(ranked, append=0).nonzero()

    def totals(values: Floats) -> Floats:
        return values[order].cumsum()[ends]

    unit = totals(drawn**2) / totals(drawn)
    right, wrong = (
        totals(weights * harmful) / units.right / unit,
        totals(weights * ~harmful) / units.wrong / unit,
    )
    bounds = units.bound(right, wrong)
    found = Proof(
        proven=False,
        aim=aim,
        share=np.average(harmful, weights=weights),
        rows=len(scores),
        removed=0,
        right=0,
        bound=0,
        streak_needed=units.streak(aim),
    )
    if not len(ends):
        return None, found

    # The very top has too few rows to prove anything. So the tests start where the scores alone promise the
    # best bound, and go down from there.
    expected = chances * units.wrong / (chances * units.wrong + (1 - chances) * units.right)
    start = last = int(units.bound(totals(expected), totals(1 - expected)).argmax())
    proven = bool(bounds[start] >= aim)
    if proven:
        last += int(np.append(bounds[start:] >= aim, False).argmin()) - 1
    removed = order[: ends[last] + 1]
    changes = {
        "proven": proven,
        "removed": len(removed),
        "right": int(harmful[removed].sum()),
        "bound": float(bounds[last]),
    }
    if proven:
        return float(ranked[ends[last]]), found.model_copy(update=changes)
    enough = _GROWTH[units.bound(right[last] * _GROWTH, wrong[last] * _GROWTH) >= aim]
    if enough.size:
        changes["rows_needed"] = _rounded_up(enough[0] * len(scores))
    return None, found.model_copy(update=changes)
