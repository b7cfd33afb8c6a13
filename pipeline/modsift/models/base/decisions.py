"""From logits to scores, and from scores to labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from modsift.config.labels import LabelSpace
from modsift.models.base.protocol import Scores, Targets


def from_logits(logits: NDArray[np.floating], space: LabelSpace) -> Scores:
    logits = logits.astype(np.float64)
    return expit(logits) if space.task == "multilabel" else softmax(logits, axis=1)


def from_one_vs_rest(scores: NDArray[np.floating], space: LabelSpace) -> Scores:
    """Complete the probabilities of `space.decided`, each from a classifier of its own."""
    scores = scores.astype(np.float64)
    if space.task == "binary":
        return np.hstack([1 - scores, scores])
    if space.task == "multiclass":
        scores = np.maximum(scores, 1e-12)
        return scores / scores.sum(axis=1, keepdims=True)
    return scores


def best_threshold(scores: Scores, truth: Targets, smoothing: float = 0.05) -> float:
    """Return the cut with the best macro-F1 of one label against its absence.

    The F1 curve is first averaged over the neighbouring `smoothing` share of the rarer class's rows,
    because its sharpest peak is mostly noise.
    """
    positives, rows = int(truth.sum()), len(truth)
    if positives in (0, rows) or np.ptp(scores) == 0:
        return 0.5
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    cuts = np.flatnonzero(ranked[:-1] > ranked[1:])
    flagged, hits = cuts + 1, np.cumsum(truth[order])[cuts]
    passes = rows - positives - (flagged - hits)
    f1 = hits / (flagged + positives) + passes / (2 * rows - flagged - positives)
    reach = smoothing * min(positives, rows - positives)
    first, last = np.searchsorted(cuts, cuts - reach), np.searchsorted(cuts, cuts + reach, side="right")
    total = np.concatenate([[0], np.cumsum(f1)])
    best = cuts[np.argmax((total[last] - total[first]) / (last - first))]
    return float((ranked[best] + ranked[best + 1]) / 2)


def choose_thresholds(scores: Scores, targets: Targets, space: LabelSpace) -> dict[str, float]:
    """A multi-class task has none: its highest score wins."""
    if space.task == "multiclass":
        return {}
    return {space.labels[k]: best_threshold(scores[:, k], targets[:, k]) for k in space.decided}


def decide(scores: Scores, thresholds: dict[str, float], space: LabelSpace) -> Targets:
    if space.task == "multiclass":
        return np.eye(len(space.labels), dtype=bool)[scores.argmax(axis=1)]
    over = scores[:, space.decided] >= [thresholds[space.labels[k]] for k in space.decided]
    return np.hstack([~over, over]) if space.task == "binary" else over
