"""What more labels would bring."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

_STEEPEST, _WORTHWHILE = -0.3, 0.01


class Point(NamedTuple):
    labels: int
    auroc: float


class LearningCurve(BaseModel):
    measured: list[Point]
    expected: list[Point]
    """With twice and four times the labels, if the error goes on falling as a power of their number."""
    advice: str

    @classmethod
    def of(cls, points: Sequence[Sequence[float]]) -> Self | None:
        if len(points) < 3:
            return None
        measured = [Point(int(labels), auroc) for labels, auroc in points]
        sizes, errors = np.log([[each.labels, max(1 - each.auroc, 1e-3)] for each in measured]).T
        power, last = np.clip(np.polyfit(sizes, errors, 1)[0], _STEEPEST, 0), measured[-1]
        twice, more = (Point(k * last.labels, round(1 - (1 - last.auroc) * k**power, 3)) for k in (2, 4))
        advice = (
            f"On {last.labels:,} of the labels, the AUROC reaches {last.auroc:.2f}. If the trend holds, "
            f"{twice.labels:,} would give about {twice.auroc:.2f}, and {more.labels:,} about "
            f"{more.auroc:.2f}. "
        ) + (
            "More labels are worth the work, and the review command chooses the rows."
            if more.auroc - last.auroc >= _WORTHWHILE
            else "The curve is flat so far, so look first for wrong labels, which the review command lists."
        )
        return cls(measured=measured, expected=[twice, more], advice=advice)

    def position(self, labels: int) -> float:
        """Return where a number of labels lies on a logarithmic axis from 0 to 1."""
        first, last = self.measured[0].labels, self.expected[-1].labels
        return float(np.log(labels / first) / np.log(last / first))
