"""What the report's sliders need to count the validation rows at any thresholds."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Floats
from modsift.evaluation.predictions import Predictions

# Where harm is rare, most scores are within a few hundredths of 0.
_STOPS = [*(np.arange(20) / 1000).tolist(), *(np.arange(2, 101) / 100).tolist()]


def _short(threshold: float, scores: Floats) -> float:
    """Return the threshold with as few digits as flag the same rows, so that a command reads well."""
    rounded = (float(f"{threshold:.{digits}g}") for digits in range(4, 18))
    return min(next(each for each in rounded if ((scores >= each) == (scores >= threshold)).all()), 1)


class Column(BaseModel):
    """One harm column's sliders. Each starts at a position in `stops`; removal past the end is never."""

    name: str
    stops: list[float]
    flag: int
    review: int
    remove: int

    @classmethod
    def of(cls, name: str, scores: Floats, flag: float, review: float, remove: float | None) -> Self:
        own = [_short(each, scores) for each in (flag, review, remove) if each is not None]
        stops = sorted({*_STOPS, *own})
        flag_at, review_at, remove_at, *_ = *map(stops.index, own), len(stops)
        return cls(
            name=name,
            stops=stops,
            flag=min(flag_at, remove_at),
            review=min(review_at, remove_at),
            remove=remove_at,
        )


class Sliders(BaseModel):
    """Rows that no slider can tell apart are one group, which keeps the page small."""

    columns: list[Column]
    own_flags: bool
    """False where the model's classes compete, so that it has no flag threshold for a slider to start at."""
    by_hand: list[str]
    """The kinds of threshold that the user has set."""
    budget: float | None
    precision_aim: float
    reached: list[list[int]]
    """For each group and column, the last stop that the score reaches."""
    y_true: list[list[int]]
    """For each group and column: 1 if harmful, 0 if not, and -1 if nobody has judged it."""
    own_actions: list[int]
    """For each group, the action that the model itself takes."""
    held: list[bool]
    """For each group, whether it goes to people whatever its scores."""
    counts: list[int]
    weights: list[float]
    traffic: list[float]
    """The weights at the share of harm that actions assume."""

    @classmethod
    def of(cls, rows: Predictions, by_hand: list[str]) -> Self | None:
        if not (band := (rule := rows.rule).band):
            return None
        harm, flags = rule.harm(rows.scores), rule.flag_thresholds()
        starts = zip(rule.harm_names, harm.T, flags or [0.5], band.review, band.remove, strict=True)
        columns = [Column.of(*each) for each in starts]
        reached = [
            np.searchsorted(each.stops, harm[:, k], side="right") - 1 for k, each in enumerate(columns)
        ]
        y_true = np.where(rule.harm(rows.known), rule.harm(rows.y_true), -1)
        held = np.zeros(len(harm), dtype=bool) if rows.held is None else rows.held
        cells = np.column_stack([*reached, y_true, rows.actions, held])
        groups, group = np.unique(cells, axis=0, return_inverse=True)
        return cls(
            columns=columns,
            own_flags=flags is not None,
            by_hand=by_hand,
            budget=rule.settings.band.review_budget,
            precision_aim=rule.settings.band.precision,
            reached=groups[:, : len(columns)].tolist(),
            y_true=groups[:, len(columns) : -2].tolist(),
            own_actions=groups[:, -2].tolist(),
            held=groups[:, -1].astype(bool).tolist(),
            counts=np.bincount(group).tolist(),
            weights=np.bincount(group, rows.weights).round(6).tolist(),
            traffic=np.bincount(group, rows.traffic).round(6).tolist(),
        )
