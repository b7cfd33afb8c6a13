"""What the report shows of one model, beyond its metrics."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import BaseModel
from sklearn.metrics import precision_recall_curve

from modsift.bundle.explain import explain
from modsift.bundle.model import Model
from modsift.core.arrays import Floats, Mask
from modsift.data.table import Table
from modsift.evaluation.identity import GroupErrors, identity_errors
from modsift.evaluation.learning_curve import LearningCurve
from modsift.evaluation.metrics import calibration_bins
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.report.sliders import Sliders
from modsift.evaluation.verdict import Answers

ERRORS, SHOWN_CHARACTERS = 20, 1500
_CURVE_POINTS = 100


class Curves(BaseModel):
    precision_recall: list[list[float]] = []
    calibration: list[list[float]] = []

    @classmethod
    def of(cls, y_true: Mask, scores: Floats, weights: Floats) -> Self:
        if y_true.all() or not y_true.any():
            return cls()
        precision, recall, _ = precision_recall_curve(y_true, scores, sample_weight=weights)
        points = np.column_stack([recall, precision])[::-1]
        kept = np.unique(np.searchsorted(points[:, 0], np.linspace(0, 1, _CURVE_POINTS + 1)[1:]))
        bins = calibration_bins(y_true, scores, weights)
        return cls(precision_recall=points[kept].round(4).tolist(), calibration=bins.round(4).tolist())


class Confusion(BaseModel):
    labels: list[str]
    counts: list[list[int]]


class Mistake(BaseModel):
    predicted: str
    actual: str
    probability: float
    place: str
    spans: list[tuple[str, float]]
    cut: bool


class Details(BaseModel):
    """The content of a run's details.json. The sliders are of the validation split, and the rest of test."""

    about: dict[str, str]
    aim: str
    weighted: bool
    warnings: list[str]
    context_gain: str | None = None
    started_from: list[str] = []
    borrowed: str | None = None
    learning_curve: LearningCurve | None = None
    texts_per_second: float
    curves: dict[str, Curves]
    sliders: Sliders | None
    confusion: list[Confusion]
    errors: list[Mistake]
    identity: GroupErrors
    answers: Answers


def _confusion(test: Predictions) -> list[Confusion]:
    """Return one matrix of actual by predicted, or one for each label of a multi-label task."""
    if test.rule.space.exclusive:
        return [Confusion(labels=test.rule.labels, counts=(test.y_true.T.astype(int) @ test.y_pred).tolist())]
    cells = 2 * test.y_true + test.y_pred
    return [
        Confusion(
            labels=[f"not {label}", label], counts=np.bincount(column[known], None, 4).reshape(2, 2).tolist()
        )
        for label, column, known in zip(test.rule.labels, cells.T, test.known.T, strict=True)
    ]


def _mistakes(model: Model, test: Predictions, table: Table) -> Iterator[Mistake]:
    """Yield the surest mistakes of each kind in turn, so that the commonest kind does not fill the list."""
    exclusive = test.rule.space.exclusive
    rows, columns = np.nonzero((test.y_true != test.y_pred) & (test.y_pred if exclusive else test.known))
    said = test.y_pred[rows, columns]
    sureness = np.where(said, test.scores[rows, columns], 1 - test.scores[rows, columns])
    order, kinds, rank = np.argsort(-sureness, kind="stable"), 2 * columns + said, np.empty(len(rows))
    for kind in np.unique(kinds):
        rank[order[kinds[order] == kind]] = np.arange((kinds == kind).sum())
    for each in sorted(np.lexsort((-sureness, rank))[:ERRORS], key=lambda each: -sureness[each]):
        row, label, sign = table.frame.iloc[rows[each]], model.labels[columns[each]], 1 if said[each] else -1
        present, absent = (label, f"not {label}")[::sign]
        spans = explain(model, row["text"][:SHOWN_CHARACTERS], columns[each])
        yield Mistake(
            predicted=present,
            actual=row["labels"][0] if exclusive else absent,
            probability=sureness[each],
            place=f"{row['file']}, " * isinstance(row["file"], str) + f"line {row['line']}",
            spans=[(span.text, sign * span.effect) for span in spans],
            cut=len(row["text"]) > SHOWN_CHARACTERS,
        )


def details(
    model: Model,
    validation: Predictions,
    test: Predictions,
    answers: Answers,
    table: Table,
    speed: float,
) -> Details:
    """`table` holds the test rows, and `speed` is in texts a second."""
    rule, training = model.rule, model.manifest.training
    shown = {rule.labels[k]: k for k in rule.harmful}
    return Details(
        about=table.about,
        aim=rule.settings.describe(model.manifest.set_by_hand),
        weighted=any(np.ptp(each.weights) > 0 for each in (validation, test)),
        warnings=[*training.get("warnings", []), *model.manifest.warnings],
        context_gain=model.manifest.context_gain(),
        texts_per_second=speed,
        started_from=model.started_from,
        borrowed=training.get("borrowed"),
        learning_curve=LearningCurve.of(training.get("learning_curve", [])),
        curves={label: Curves.of(*test.column(k)) for label, k in shown.items()},
        sliders=Sliders.of(validation, list(training.get("manual_thresholds", ()))),
        confusion=_confusion(test),
        errors=list(_mistakes(model, test, table)),
        identity=identity_errors(table.texts(), test),
        answers=answers,
    )
