"""Calibration, which makes scores readable as probabilities.

Platt scaling, and for several classes one temperature with a shift for each. A binary model's ranking of
texts is unchanged.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats, Scores, Targets
from modsift.core.settings import Settings
from modsift.data.space import LabelSpace

_LEAST = np.array(1e-15)
_SLOPES = (0.01, 100)
_PRIOR_VARIANCE = 100
"""The prior variance of the shifts. It only keeps them finite for a class that no row has."""


def logarithm(scores: Scores) -> Scores:
    return np.log(np.maximum(scores, _LEAST))


def logits_of(scores: Scores, space: LabelSpace) -> Floats:
    return logarithm(scores) - (0 if space.exclusive else logarithm(1 - scores))


def _both(column: NDArray[np.float64]) -> Scores:
    return np.column_stack([1 - column, column])


class Scaling(Settings):
    """The map softmax(slope × log(scores) + shifts), over classes that exclude each other."""

    slope: float
    shifts: list[float]

    @classmethod
    def fit(cls, scores: Scores, y_true: Targets, weights: Floats, sampling: Floats) -> Self:
        """Fit to the rows under `sampling`, then move to the classes' shares under `weights` (Bayes)."""
        from scipy.optimize import minimize  # scoring does not load SciPy
        from scipy.special import log_softmax

        counts, classes, logs = sampling @ y_true, y_true.shape[1], logarithm(scores)
        if np.count_nonzero(counts) < 2:
            return cls(slope=1, shifts=[0] * classes)
        # Platt's soft targets: n rows that all agree show a probability of (n + 1) / (n + 2), not of 1.
        doubt = 1 / (y_true @ counts + 2)[:, None]
        soft = np.where(y_true, 1 - doubt, doubt / (classes - 1))

        def loss(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            fitted, pull = log_softmax(values[0] * logs + values[1:], axis=1), values[1:] / _PRIOR_VARIANCE
            residual = (np.exp(fitted) - soft) * sampling[:, None]
            gradient = np.append((residual * logs).sum(), residual.sum(axis=0) + pull)
            return pull @ values[1:] / 2 - (soft * fitted * sampling[:, None]).sum(), gradient

        start, bounds = np.append(1.0, np.zeros(classes)), [_SLOPES, *[(None, None)] * classes]
        slope, *shifts = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        moved = np.log(np.divide(weights @ y_true, counts, out=np.ones(classes), where=counts > 0))
        return cls(slope=slope, shifts=(shifts + moved).tolist())


def fit_calibration(
    scores: Scores,
    y_true: Targets,
    known: Targets,
    weights: Floats,
    space: LabelSpace,
    sampling: Floats | None = None,
) -> list[Scaling]:
    """Return one scaling, or one for each label of a multi-label task."""
    sampling = np.ones(len(scores)) if sampling is None else sampling
    if space.exclusive:
        return [Scaling.fit(scores, y_true, weights, sampling)]
    return [
        Scaling.fit(
            _both(column[rows]), np.column_stack([~present, present])[rows], weights[rows], sampling[rows]
        )
        for column, present, rows in zip(scores.T, y_true.T, known.T, strict=True)
    ]


class Calibration:
    """A model's scalings, ready to apply. As powers they take a third of the array operations."""

    def __init__(self, scalings: list[Scaling], space: LabelSpace) -> None:
        self._scales, self._exclusive, self._slopes = bool(scalings), space.exclusive, slopes(scalings)
        if space.exclusive:
            self._slopes = self._slopes.squeeze()
        self._factors = np.exp([np.subtract(each.shifts, max(each.shifts)) for each in scalings])
        self._summing = np.ones((len(space.labels), len(space.labels)))

    def __call__(self, scores: Scores) -> Scores:
        if not self._scales:  # a bundle of format 1
            return scores
        powers = np.maximum(scores, _LEAST) ** self._slopes
        if self._exclusive:
            powers *= self._factors
            return powers / powers.dot(self._summing)
        powers *= self._factors[:, 1]
        return powers / (powers + np.maximum(1 - scores, _LEAST) ** self._slopes * self._factors[:, 0])


def calibrate(scores: Scores, scalings: list[Scaling], space: LabelSpace) -> Scores:
    return Calibration(scalings, space)(scores)


def slopes(scalings: list[Scaling]) -> Floats:
    """Return by how much calibration stretches the logits: one factor, or one for each label."""
    return np.array([each.slope for each in scalings])
