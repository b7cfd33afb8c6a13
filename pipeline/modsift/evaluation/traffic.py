"""Labelled rows as a stand-in for real traffic: which of them are harmful, and how much each counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsift.config.decisions import DecisionSettings
from modsift.config.labels import LabelSpace

Marks = NDArray[np.bool_]
_ROUNDS = 30


def harm(values: NDArray[Any], harmless: int | None) -> NDArray[Any]:
    """Join the scores, or marks, of all classes but the harmless one. With none, each label stays apart."""
    if harmless is None:
        return values
    return np.delete(values, harmless, axis=1).sum(axis=1, keepdims=True).astype(values.dtype)


def is_harmful(marks: Marks, harmless: int | None) -> Marks:
    return harm(marks, harmless).sum(axis=1) > 0


def traffic_weights(
    truth: Marks, known: Marks, space: LabelSpace, settings: DecisionSettings
) -> NDArray[np.float64]:
    """Return row weights, of mean 1, under which the labels have the prevalence of real traffic.

    Several shares are met by scaling for each in turn (iterative proportional fitting).
    """
    harmless, weights = settings.harmless_column(space), np.ones(len(truth))
    if settings.prevalence is None or not len(truth):
        return weights
    if isinstance(settings.prevalence, dict):
        columns = {space.labels.index(label): share for label, share in settings.prevalence.items()}
        aims = [(truth[:, k], known[:, k], share) for k, share in columns.items()]
    else:
        aims = [(is_harmful(truth, harmless), np.ones(len(truth), dtype=bool), settings.prevalence)]
    for present, judged, share in aims * _ROUNDS:
        absent = judged & ~present
        if present.any() and absent.any():
            total = weights[judged].sum()
            weights[present] *= share * total / weights[present].sum()
            weights[absent] *= (1 - share) * total / weights[absent].sum()
    return weights
