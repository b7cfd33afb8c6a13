"""Metrics on data that a model was not trained on, overall and for each part of it."""

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel

from modsift.bundle.model import Model
from modsift.core.arrays import Mask, Scores
from modsift.core.errors import ModsiftError, nearest
from modsift.evaluation.metrics import EvaluateSettings, Metrics, measure, rounded
from modsift.evaluation.predictions import Predictions

if TYPE_CHECKING:  # showing stored metrics need not wait for Arrow
    from modsift.data.check_set import CheckSet

MAX_PARTS = 100
"""The most parts of one column. The largest are kept."""


class Accuracies(BaseModel):
    """The share that is right of the harmful rows and of the harmless, and the mean of the two."""

    rows: int
    harmful: float | None
    harmless: float | None
    mean: float | None

    @classmethod
    def of(cls, harmful: Mask, right: Mask) -> Self:
        shares = [float(right[rows].mean()) if rows.any() else np.nan for rows in (harmful, ~harmful)]
        of_harmful, of_harmless, mean = map(rounded, [*shares, sum(shares) / 2])
        return cls(rows=len(right), harmful=of_harmful, harmless=of_harmless, mean=mean)


class CheckMetrics(Metrics):
    """A check's metrics, in which every kind of harm counts as flagged."""

    about: str
    flagged: list[str]
    """The model's labels that counted as flagged."""
    left_out: int
    """The rows that the model had trained on."""
    caveat: str | None = None
    """Why the figures may flatter the model."""
    right: Accuracies
    parts: dict[str, dict[str, Accuracies]]


def by_part(parts: Sequence[str], harmful: Mask, right: Mask) -> dict[str, Accuracies]:
    names, places, sizes = np.unique(np.array(parts, dtype=object), return_inverse=True, return_counts=True)
    kept = sorted(np.argsort(-sizes, kind="stable")[:MAX_PARTS])
    return {names[k]: Accuracies.of(harmful[places == k], right[places == k]) for k in kept if names[k]}


def as_binary(model: Model, scores: Scores, harmful: Mask, flagged: Sequence[str] = ()) -> Predictions:
    """Return the answers as ok or flagged. The `flagged` labels count, or by default all harmful ones."""
    rule = model.rule
    for label in flagged:
        if label not in rule.labels:
            raise ModsiftError(
                f"The model has no label '{label}'; did you mean '{nearest(label, rule.labels)}'?"
            )
    if not (flagged or rule.knows_harm):
        raise ModsiftError(
            f"Which of the model's classes {', '.join(rule.labels)} count? Name them as `flagged`."
        )
    columns = list(map(rule.labels.index, flagged)) or rule.harmful
    y_pred = np.asarray(rule.decide(scores)[:, columns].any(axis=1))
    return Predictions.harmful_or_not(harmful, rule.any_of(scores, columns), y_pred)


def run_check(
    model: Model, data: "CheckSet", seen: Container[str], flagged: list[str], settings: EvaluateSettings
) -> CheckMetrics:
    """Score the rows of `data`, without those whose keys the model has `seen` in training."""
    unseen = data.without(seen)
    if not unseen.rows:
        raise ModsiftError(f"{data.about} has no labelled text that the model did not train on.")
    harmful = np.array(unseen.harmful)
    rows = as_binary(model, model.predict_proba(row.text for row in unseen.rows), harmful, flagged)
    right = rows.y_pred[:, 1] == harmful
    return CheckMetrics(
        **dict(measure(rows, settings)),
        about=data.about,
        flagged=flagged or [model.labels[k] for k in model.rule.harmful],
        left_out=len(data.rows) - len(unseen.rows),
        right=Accuracies.of(harmful, right),
        parts={name: by_part(values, harmful, right) for name, values in unseen.parts.items()},
    )
