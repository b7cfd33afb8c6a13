"""From logits to scores, and from scores to labels."""

import numpy as np
from numpy.typing import NDArray

from modsift.config.labels import LabelSpace
from modsift.models.base.protocol import Scores, Targets


def softmax(logits: Scores) -> Scores:
    """SciPy's takes longer to import than the fast model takes to load."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def from_logits(logits: NDArray[np.floating], space: LabelSpace) -> Scores:
    logits = logits.astype(np.float64)
    return np.exp(-np.logaddexp(0, -logits)) if space.task == "multilabel" else softmax(logits)


def from_one_vs_rest(scores: NDArray[np.floating], space: LabelSpace) -> Scores:
    """Complete the probabilities of `space.decided`, each from a classifier of its own."""
    scores = scores.astype(np.float64)
    if space.task == "binary":
        return np.hstack([1 - scores, scores])
    if space.task == "multiclass":
        scores = np.maximum(scores, 1e-12)
        return scores / scores.sum(axis=1, keepdims=True)
    return scores


def decide(scores: Scores, thresholds: dict[str, float], space: LabelSpace) -> Targets:
    """Return which labels the scores select.

    Among classes that exclude each other, a lone threshold selects its class, and below it the likeliest
    other class wins. Otherwise the class wins whose score is the highest multiple of its threshold.
    """
    cuts = np.array([thresholds.get(label, 1) for label in space.labels])
    if space.task == "multilabel":
        return scores >= cuts
    if len(thresholds) == 1:
        judged = np.array([label in thresholds for label in space.labels])
        merit = np.where(judged, np.where(scores >= cuts, np.inf, -np.inf), scores)
    else:
        merit = scores / cuts
    return np.eye(len(space.labels), dtype=bool)[merit.argmax(axis=1)]
