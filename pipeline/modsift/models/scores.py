"""A classifier's outputs as probabilities, and the measures that are taken of them."""

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats, Scores, Targets
from modsift.data.space import LabelSpace


def softmax(logits: Scores) -> Scores:
    """Return the rows' softmax. SciPy's takes longer to import than the fast model takes to load."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def from_logits(logits: NDArray[np.floating], space: LabelSpace) -> Scores:
    logits = logits.astype(np.float64)
    return np.exp(-np.logaddexp(0, -logits)) if not space.exclusive else softmax(logits)


def log_odds(scores: Scores) -> Floats:
    """Return the log-odds, within a range in which no score of 0 or 1 outweighs all other evidence."""
    return np.log((scores + 1e-6) / (1 - scores + 1e-6))


def from_one_vs_rest(scores: NDArray[np.floating], space: LabelSpace) -> Scores:
    """Complete the probabilities of `space.decided`, each from a classifier of its own."""
    scores = scores.astype(np.float64)
    if space.task == "binary":
        return np.hstack([1 - scores, scores])
    if space.task == "multiclass":
        scores = np.maximum(scores, 1e-12)
        return scores / scores.sum(axis=1, keepdims=True)
    return scores


def macro_f1(y_true: Targets, y_pred: Targets, weights: Floats | None = None) -> float:
    """Return the mean F1 of the labels that are present or predicted, which is what training chooses by."""
    from sklearn.metrics import f1_score  # scoring does not load scikit-learn

    found = f1_score(y_true, y_pred, average="macro", sample_weight=weights, zero_division=np.nan)
    return float(np.nan_to_num(found))


def mean_auroc(
    scores: Scores, y_true: Targets, known: Targets, space: LabelSpace, weights: Floats | None = None
) -> float:
    """Return the mean AUROC of the labels that have known rows of both kinds, or 0.5 if none has."""
    from sklearn.metrics import roc_auc_score

    areas = [
        roc_auc_score(present[rows], column[rows], sample_weight=None if weights is None else weights[rows])
        for column, present, rows in ((scores[:, k], y_true[:, k], known[:, k]) for k in space.decided)
        if 0 < present[rows].sum() < rows.sum()
    ]
    return float(np.mean(areas or [0.5]))


def stability_index(before: NDArray[np.number], after: NDArray[np.number]) -> float:
    """Return the population stability index of two histograms. Half a row in each bin keeps it finite."""
    p, q = ((counts + 0.5) / (counts + 0.5).sum() for counts in (before, after))
    return float(((q - p) * np.log(q / p)).sum())
