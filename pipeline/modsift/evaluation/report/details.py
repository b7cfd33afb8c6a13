"""What the report and `dvc plots` show of one model, beyond its metrics."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel
from sklearn.metrics import precision_recall_curve, roc_curve

from modsift.bundle.explain import explain
from modsift.bundle.model import Model
from modsift.core.arrays import Floats, Mask
from modsift.data.table import Table
from modsift.evaluation.identity import GroupErrors, identity_errors
from modsift.evaluation.metrics import calibration_bins
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.run import Answers

_STEEPEST, _WORTHWHILE = -0.3, 0.01
# Where harm is rare, most scores are within a few hundredths of 0.
_STOPS = [*(np.arange(20) / 1000).tolist(), *(np.arange(2, 101) / 100).tolist()]
ERRORS, SHOWN_CHARACTERS = 20, 1500
_CURVE_POINTS = 100
MAX_POINTS = 200


class Point(NamedTuple):
    labels: int
    auroc: float


class LearningCurve(BaseModel):
    measured: list[Point]
    expected: list[Point]
    """With twice and four times the labels, if the error goes on falling as a power of their number."""
    advice: str

    @classmethod
    def of(cls, points: Sequence[Sequence[float]]) -> Self | None:
        if len(points) < 3:
            return None
        measured = [Point(int(labels), auroc) for labels, auroc in points]
        sizes, errors = np.log([[each.labels, max(1 - each.auroc, 1e-3)] for each in measured]).T
        power, last = np.clip(np.polyfit(sizes, errors, 1)[0], _STEEPEST, 0), measured[-1]
        twice, more = (Point(k * last.labels, round(1 - (1 - last.auroc) * k**power, 3)) for k in (2, 4))
        advice = (
            f"On {last.labels:,} of the labels, the AUROC reaches {last.auroc:.2f}. If the trend holds, "
            f"{twice.labels:,} would give about {twice.auroc:.2f}, and {more.labels:,} about "
            f"{more.auroc:.2f}. "
        )
        if more.auroc - last.auroc >= _WORTHWHILE:
            advice += "More labels are worth the work, and the review command chooses the rows."
        else:
            advice += (
                "The curve is flat so far, so look first for wrong labels, which the review command lists."
            )
        return cls(measured=measured, expected=[twice, more], advice=advice)

    def position(self, labels: int) -> float:
        """Return where a number of labels lies on a logarithmic axis from 0 to 1."""
        first, last = self.measured[0].labels, self.expected[-1].labels
        return float(np.log(labels / first) / np.log(last / first))


def _short(threshold: float, scores: Floats) -> float:
    """Return the threshold with as few digits as flag the same rows, so that a command reads well."""
    rounded = (float(f"{threshold:.{digits}g}") for digits in range(4, 18))
    return min(next(each for each in rounded if ((scores >= each) == (scores >= threshold)).all()), 1)


class Column(BaseModel):
    """One harm column's sliders. Each starts at a position in `stops`; removal past the end is never."""

    name: str
    stops: list[float]
    flag: int
    review: int
    remove: int

    @classmethod
    def of(cls, name: str, scores: Floats, flag: float, review: float, remove: float | None) -> Self:
        own = [_short(each, scores) for each in (flag, review, remove) if each is not None]
        stops = sorted({*_STOPS, *own})
        flag_at, review_at = stops.index(own[0]), stops.index(own[1])
        remove_at = len(stops) if remove is None else stops.index(own[2])
        return cls(
            name=name,
            stops=stops,
            flag=min(flag_at, remove_at),
            review=min(review_at, remove_at),
            remove=remove_at,
        )


class Sliders(BaseModel):
    """Rows that no slider can tell apart are one group, which keeps the page small."""

    columns: list[Column]
    own_flags: bool
    """False where the model's classes compete, so that it has no flag threshold for a slider to start at."""
    by_hand: list[str]
    """The kinds of threshold that the user has set."""
    budget: float | None
    precision_aim: float
    reached: list[list[int]]
    """For each group and column, the last stop that the score reaches."""
    y_true: list[list[int]]
    """For each group and column: 1 if harmful, 0 if not, and -1 if nobody has judged it."""
    own_actions: list[int]
    """For each group, the action that the model itself takes."""
    held: list[bool]
    """For each group, whether it goes to people whatever its scores."""
    counts: list[int]
    weights: list[float]
    traffic: list[float]
    """The weights at the share of harm that actions assume."""

    @classmethod
    def of(cls, rows: Predictions, by_hand: list[str]) -> Self | None:
        rule, band = rows.rule, rows.rule.band
        if not band:
            return None
        harm, flags = rule.harm(rows.scores), rule.flag_thresholds()
        starts = zip(rule.harm_names, harm.T, flags or [0.5], band.review, band.remove, strict=True)
        columns = [Column.of(*each) for each in starts]
        reached = [
            np.searchsorted(each.stops, harm[:, k], side="right") - 1 for k, each in enumerate(columns)
        ]
        y_true = np.where(rule.harm(rows.known), rule.harm(rows.y_true), -1)
        held = np.zeros(len(harm), dtype=bool) if rows.held is None else rows.held
        cells = np.column_stack([*reached, y_true, rows.actions, held])
        groups, group = np.unique(cells, axis=0, return_inverse=True)
        return cls(
            columns=columns,
            own_flags=flags is not None,
            by_hand=by_hand,
            budget=rule.settings.band.review_budget,
            precision_aim=rule.settings.band.precision,
            reached=groups[:, : len(columns)].tolist(),
            y_true=groups[:, len(columns) : -2].tolist(),
            own_actions=groups[:, -2].tolist(),
            held=groups[:, -1].astype(bool).tolist(),
            counts=np.bincount(group).tolist(),
            weights=np.bincount(group, rows.weights).round(6).tolist(),
            traffic=np.bincount(group, rows.traffic).round(6).tolist(),
        )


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
    """The content of a run's details.json. The sliders are of the held-out rows, and the rest of test."""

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
    order, kinds = np.argsort(-sureness, kind="stable"), 2 * columns + said
    rank = np.empty(len(rows))
    for kind in np.unique(kinds):
        rank[order[kinds[order] == kind]] = np.arange((kinds == kind).sum())
    for each in sorted(np.lexsort((-sureness, rank))[:ERRORS], key=lambda each: -sureness[each]):
        row, label = table.frame.iloc[rows[each]], model.labels[columns[each]]
        predicted, opposite = (label, f"not {label}") if said[each] else (f"not {label}", label)
        sign = 1 if said[each] else -1
        file = f"{row['file']}, " if isinstance(row["file"], str) else ""
        spans = explain(model, row["text"][:SHOWN_CHARACTERS], columns[each])
        yield Mistake(
            predicted=predicted,
            actual=row["labels"][0] if exclusive else opposite,
            probability=sureness[each],
            place=f"{file}line {row['line']}",
            spans=[(span.text, sign * span.effect) for span in spans],
            cut=len(row["text"]) > SHOWN_CHARACTERS,
        )


def details(
    model: Model,
    held_out: Predictions,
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
        weighted=any(np.ptp(each.weights) > 0 for each in (held_out, test)),
        warnings=[*training.get("warnings", []), *model.manifest.warnings],
        context_gain=model.manifest.context_gain(),
        texts_per_second=speed,
        started_from=model.started_from,
        borrowed=training.get("borrowed"),
        learning_curve=LearningCurve.of(training.get("learning_curve", [])),
        curves={label: Curves.of(*test.column(k)) for label, k in shown.items()},
        sliders=Sliders.of(held_out, list(training.get("manual_thresholds", ()))),
        confusion=_confusion(test),
        errors=list(_mistakes(model, test, table)),
        identity=identity_errors(table.texts(), test),
        answers=answers,
    )


def _points(names: Sequence[str], *values: Floats) -> list[dict[str, float | str]]:
    kept = np.unique(np.linspace(0, len(values[0]) - 1, MAX_POINTS).round().astype(int))
    return [dict(zip(names, row, strict=True)) for row in np.column_stack(values)[kept].tolist()]


def _plotted_curves(y_true: Mask, scores: Floats) -> dict[str, list[dict[str, float | str]]]:
    if y_true.all() or not y_true.any():
        return {"precision_recall": [], "roc": []}
    precision, recall, _ = precision_recall_curve(y_true, scores)
    return {
        "precision_recall": _points(["recall", "precision"], recall[-2::-1], precision[-2::-1]),
        "roc": _points(["false_positive_rate", "recall"], *roc_curve(y_true, scores)[:2]),
    }


def plot_data(rows: Predictions) -> dict[str, list[dict[str, float | str]]]:
    """Return the records of each plot. With more than two labels, the curves pool them."""
    space = rows.rule.space
    judged = rows.known[:, space.decided]
    curves = _plotted_curves(rows.y_true[:, space.decided][judged], rows.scores[:, space.decided][judged])
    if space.exclusive:
        # DVC puts these names inside a script element as they are.
        names = [label.replace("<", "‹") for label in space.labels]
        pairs = zip(rows.y_true.argmax(axis=1), rows.y_pred.argmax(axis=1), strict=True)
    else:
        names = ["absent", "present"]
        pairs = zip(rows.y_true[rows.known], rows.y_pred[rows.known], strict=True)
    return curves | {"confusion": [{"actual": names[int(a)], "predicted": names[int(p)]} for a, p in pairs]}
