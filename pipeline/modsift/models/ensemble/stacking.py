"""A weighted sum of the members' log-probabilities, with a shift for each label."""

import numpy as np

from modsift.core.arrays import Floats, Scores
from modsift.data.space import LabelSpace
from modsift.models.calibration import logarithm, logits_of
from modsift.models.protocol import Labelled
from modsift.models.scores import from_logits

_PULL = 10
"""The pull towards equal weights, from which a few dozen validation rows should barely move them."""
FOLDS = 5


def evidence(scores: list[Scores], space: LabelSpace) -> Floats:
    """Return the members' logits, as rows by labels by members."""
    return logits_of(np.stack(scores, axis=2), space)


def combine(logits: Floats, values: Floats, space: LabelSpace) -> Scores:
    """Return the stacked scores. `values` are the weights, then the shifts."""
    return from_logits(logits @ values[: logits.shape[2]] + values[logits.shape[2] :], space)


def fit_stack(logits: Floats, rows: Labelled, space: LabelSpace) -> Floats:
    """Return weights and shifts. No weight is negative, so a member's higher score never lowers the sum."""
    from scipy.optimize import minimize  # scoring does not load SciPy

    _, labels, members = logits.shape
    start = np.append(np.full(members, 1 / members), np.zeros(labels))

    def loss(values: Floats) -> tuple[float, Floats]:
        scores, away = combine(logits, values, space), values - start
        fit = logarithm(scores)[rows.targets].sum()
        if not space.exclusive:
            fit += logarithm(1 - scores)[rows.known & ~rows.targets].sum()
        residual = (scores - rows.targets) * rows.known
        gradient = np.append(np.einsum("rl,rlm->m", residual, logits), residual.sum(axis=0))
        return _PULL * away @ away / 2 - fit, gradient + _PULL * away

    bounds = [(0, None)] * members + [(None, None)] * labels
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def cross_fitted(logits: Floats, rows: Labelled, space: LabelSpace, seed: int) -> Scores:
    """Return each row's scores from a stack that was fitted without it."""
    fold = np.random.default_rng(seed).permutation(len(logits)) % FOLDS
    scores = np.empty(logits.shape[:2])
    for held in (fold == each for each in np.unique(fold)):
        values = fit_stack(logits[~held], rows.take(np.flatnonzero(~held)), space)
        scores[held] = combine(logits[held], values, space)
    return scores
