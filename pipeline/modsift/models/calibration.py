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
from modsift.models.scores import softmax

_SLOPES = (0.01, 100)
_PRIOR_VARIANCE = 100
"""The prior variance of the shifts. It only keeps them finite for a class that no row has."""


def logarithm(scores: Scores) -> Scores:
    return np.log(np.maximum(scores, 1e-15))


def logits_of(scores: Scores, space: LabelSpace) -> Floats:
    return logarithm(scores) - (0 if space.exclusive else logarithm(1 - scores))


def _both(column: NDArray[np.float64]) -> Scores:
    return np.column_stack([1 - column, column])


class Scaling(Settings):
    """The map softmax(slope × log(scores) + shifts), over classes that exclude each other."""

    slope: float
    shifts: list[float]

    def __call__(self, scores: Scores) -> Scores:
        return softmax(self.slope * logarithm(scores) + self.shifts)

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


def calibrate(scores: Scores, scalings: list[Scaling], space: LabelSpace) -> Scores:
    if not scalings:  # a bundle of format 1
        return scores
    if space.exclusive:
        return scalings[0](scores)
    return np.column_stack(
        [scale(_both(column))[:, 1] for scale, column in zip(scalings, scores.T, strict=True)]
    )


def slopes(scalings: list[Scaling]) -> Floats:
    """Return by how much calibration stretches the logits: one factor, or one for each label."""
    return np.array([each.slope for each in scalings])
