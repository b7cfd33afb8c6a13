"""Logistic regression for all labels at once, on dense and sparse features, with some cells unjudged."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, log_softmax

from modsift.core.arrays import Floats, Targets
from modsift.data.space import LabelSpace

_TOLERANCE = 1e-5
_BIAS_VARIANCE = 100


class Weights(NamedTuple):
    """Each array has a column for each of `space.decided`."""

    dense: NDArray[np.float32]
    sparse: NDArray[np.float32]
    bias: NDArray[np.float32]


def as_logits(sums: NDArray[np.floating], space: LabelSpace) -> Floats:
    """Return a logit for every label. A binary task's first label has 0."""
    return np.pad(sums.astype(np.float64), ((0, 0), (len(space.labels) - sums.shape[1], 0)))


def with_slips(logs: Floats, slips: float, classes: int = 2) -> tuple[Floats, Floats]:
    """Return the log-chance of labels of which the share `slips` is wrong, and the chance that each is meant.

    `logs` are their log-chances if none is. A slip is any other class (Patrini et al. 2017).
    """
    if not slips:
        return logs, np.ones_like(logs)
    stray = slips / (classes - 1)
    meant = logs + np.log1p(-classes * stray)
    given = np.logaddexp(meant, np.log(stray))
    return given, np.exp(meant - given)


def fit_regression(
    dense: NDArray[np.float32],
    sparse: csr_array,
    y_true: Targets,
    weights: Floats,
    space: LabelSpace,
    offsets: Floats | float = 0,
    slips: float = 0,
) -> Weights:
    """Return the likeliest weights under a standard normal prior, so a feature's scale is its freedom.

    `weights` says how much each cell of `y_true` counts. `offsets` are added to the logits.
    """
    targets, weights = y_true[:, space.decided], weights[:, space.decided]
    cut, width = dense.shape[1], dense.shape[1] + sparse.shape[1]

    def unpacked(values: Floats) -> Weights:
        table = values.reshape(width + 1, -1).astype(np.float32)
        return Weights(table[:cut], table[cut:width], table[width])

    def loss(values: Floats) -> tuple[float, Floats]:
        each = unpacked(values)
        logits = (dense @ each.dense + sparse @ each.sparse + each.bias).astype(np.float64) + offsets
        if space.task == "multiclass":
            logs = log_softmax(logits, axis=1)
            scores, own = np.exp(logs), (targets * logs).sum(axis=1, keepdims=True)
            given, meant = with_slips(own, slips, len(space.labels))
            cost = -(weights * targets * given).sum()
        else:
            given, meant = with_slips(log_expit(np.where(targets, logits, -logits)), slips)
            cost, scores = -(weights * given).sum(), expit(logits)
        residual, pull = (weights * meant * (scores - targets)).astype(np.float32), values.copy()
        pull[-targets.shape[1] :] /= _BIAS_VARIANCE
        gradient = np.vstack([(residual.T @ dense).T, sparse.T @ residual, residual.sum(axis=0)])
        return cost + pull @ values / 2, gradient.ravel() + pull

    start = np.zeros((width + 1) * targets.shape[1])
    options = {"ftol": _TOLERANCE, "maxiter": 200, "maxcor": 5}
    from scipy.optimize import minimize  # slow to import, and scoring does without it

    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
