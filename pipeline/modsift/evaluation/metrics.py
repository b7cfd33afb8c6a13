"""Classification metrics with bootstrap intervals.

Every metric is computed for many weightings of the rows at once: all ones gives the metric itself,
and counts of draws with replacement give its bootstrap distribution.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, PositiveInt, model_validator

from modsift.core.arrays import Floats, Mask
from modsift.core.settings import Seed, Settings
from modsift.core.shares import highest_share
from modsift.data.space import FLAGGED, OK
from modsift.evaluation.predictions import Predictions

HEADLINE = ("macro_f1", "accuracy", "weighted_f1", "auroc", "average_precision", "recall_at_fpr")
_RANKING = HEADLINE[3:]
_PER_CLASS = ("precision", "recall", "f1", *_RANKING)
_MAX_CELLS = 500_000
_BINS, _FEW_ROWS, _FEW_OF_A_CLASS = 10, 50, 10


class EvaluateSettings(Settings):
    false_positive_rate: float = Field(0.05, gt=0, lt=1)
    bootstrap_samples: PositiveInt = 1000
    seed: Seed = 0


class ClassMetrics(BaseModel):
    """One label's metrics. None stands for a metric that is undefined on these rows."""

    precision: float | None
    recall: float | None
    f1: float | None
    auroc: float | None
    average_precision: float | None
    recall_at_fpr: float | None
    support: int
    """The number of rows that have the label."""
    f1_interval: list[float | None]


class Metrics(BaseModel):
    """A model's metrics on some labelled rows. None stands for a metric that is undefined on them."""

    macro_f1: float | None
    """None if the rows lack a class, as `weighted_f1` then is."""
    accuracy: float
    weighted_f1: float | None
    auroc: float | None
    """Of several labels, this and the next two are the mean over those that some rows have and some lack."""
    average_precision: float | None
    recall_at_fpr: float | None
    """The recall at the threshold that flags `false_positive_rate` of the other rows."""
    ece: float | None
    """The expected calibration error."""
    rows: int
    false_positive_rate: float
    intervals: dict[str, list[float | None]]
    """The 95% bootstrap interval of each metric above `ece`."""
    per_class: dict[str, ClassMetrics]

    @model_validator(mode="after")
    def _averages_every_class_or_none(self) -> Self:
        """A mean F1 over fewer classes is another figure."""
        if self.gap():
            self.macro_f1 = self.weighted_f1 = None
            self.intervals |= {"macro_f1": [None, None], "weighted_f1": [None, None]}
        return self

    def gap(self, row: str = "row") -> str | None:
        """Say why there is no macro-F1, if there is none. `row` is what to call one, such as 'test row'."""
        absent = [label for label, each in self.per_class.items() if not each.support]
        constant = [label for label, each in self.per_class.items() if each.f1 is None]
        if absent in ([FLAGGED], [OK]):
            cause = f"No {row} is {absent[0]}"
        elif absent:
            cause = f"No {row} has the label {' or '.join(map(repr, absent))}"
        elif constant:
            cause = f"No {row} is known to lack the label {' or '.join(map(repr, constant))}"
        else:
            return None
        rest = "" if self.auroc is None else " The AUROC is that of the other labels."
        return f"{cause}, so those rows give no macro-F1.{rest}"


def _divide(top: Floats, bottom: Floats, otherwise: float = 0) -> Floats:
    return np.divide(
        top, bottom, out=np.full(np.broadcast(top, bottom).shape, float(otherwise)), where=bottom > 0
    )


def positives_at_thresholds(y_true: Mask, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the true and false positives as the threshold falls past each distinct score, from none."""
    order = np.argsort(-scores, kind="stable")
    last = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    tp, fp = (np.cumsum(weights[:, order] * marks[order], axis=1)[:, last] for marks in (y_true, ~y_true))
    return np.pad(tp, ((0, 0), (1, 0))), np.pad(fp, ((0, 0), (1, 0)))


def _ranking(y_true: Mask, scores: Floats, weights: Floats, rate: float) -> Floats:
    """Return the metrics in `_RANKING`, which are NaN where a label is never, or always, present."""
    tp, fp = positives_at_thresholds(y_true, scores, weights)
    recall, fallout = _divide(tp, tp[:, -1:]), _divide(fp, fp[:, -1:])
    metrics = [
        np.trapezoid(recall, fallout, axis=1),
        (np.diff(recall, axis=1) * _divide(tp, tp + fp)[:, 1:]).sum(axis=1),
        np.where(fallout <= rate, recall, 0).max(axis=1),
    ]
    return np.where((tp[:, -1] > 0) & (fp[:, -1] > 0), metrics, np.nan)


def bootstrap_weights(rows: int, samples: int, seed: int) -> Iterator[Floats]:
    """Yield how often each row is drawn in each sample, some samples at a time to bound memory."""
    random, step = np.random.default_rng(seed), max(_MAX_CELLS // rows, 1)
    for start in range(0, samples, step):
        draws = random.integers(rows, size=(min(step, samples - start), rows))
        yield np.array([np.bincount(each, minlength=rows) for each in draws], dtype=np.float64)


def _f1(tp: Floats, actual: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """Return each class's F1, and their mean."""
    # As in scikit-learn, a class that is neither present nor predicted stays out of the mean.
    f1 = _divide(2 * tp, actual + predicted, np.nan)
    return f1, _divide(np.nansum(f1, axis=1), np.isfinite(f1).sum(axis=1), np.nan)


def decision_metrics(y_true: Mask, y_pred: Mask, weights: Floats) -> dict[str, Floats]:
    """Return the metrics that need no scores for each weighting; under 'class_*', a column for each label."""
    tp, actual, predicted = weights @ (y_true & y_pred), weights @ y_true, weights @ y_pred
    f1, macro_f1 = _f1(tp, actual, predicted)
    return {
        "macro_f1": macro_f1,
        "accuracy": weights @ (y_true == y_pred).all(axis=1) / weights.sum(axis=1),
        "weighted_f1": _divide(np.nansum(f1 * actual, axis=1), actual.sum(axis=1)),
        "class_precision": _divide(tp, predicted),
        "class_recall": _divide(tp, actual),
        "class_f1": f1,
    }


def paired_gains(y_true: Mask, ours: Mask, theirs: Mask, weights: Floats, samples: int, seed: int) -> Floats:
    """Return the gain in macro-F1 in each bootstrap sample. Both models are scored on the same draws."""
    gains = [
        decision_metrics(y_true, ours, counts * weights)["macro_f1"]
        - decision_metrics(y_true, theirs, counts * weights)["macro_f1"]
        for counts in bootstrap_weights(len(y_true), samples, seed)
    ]
    return np.nan_to_num(np.concatenate(gains))


def shuffled_macro_f1(rows: Predictions, samples: int, seed: int) -> Floats:
    """Return the macro-F1 of the answers in each of many random orders, which is what chance would give."""
    random, step, found = np.random.default_rng(seed), max(_MAX_CELLS // rows.y_true.size, 1), []
    for start in range(0, samples, step):
        orders = random.permuted(
            np.tile(np.arange(len(rows.y_true)), (min(step, samples - start), 1)), axis=1
        )
        y_pred = rows.y_pred[orders] & rows.known
        counts = (rows.weights @ each for each in (rows.y_true & y_pred, rows.y_true, y_pred))
        found.append(_f1(*counts)[1])
    return np.nan_to_num(np.concatenate(found))


def calibration_bins(y_true: Mask, scores: Floats, weights: Floats) -> Floats:
    """Return the share of rows, the mean score and the share of positives in each used tenth of the scale."""
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    mass, *sums = (
        np.bincount(bins, weights * each, _BINS).astype(np.float64) for each in (1, scores, y_true)
    )
    return np.column_stack([_divide(mass, mass.sum()), *(_divide(each, mass) for each in sums)])[mass > 0]


def calibration_error(rows: Predictions) -> float:
    """Return the expected calibration error of the likeliest of several classes, or the labels' mean."""
    if rows.rule.space.task == "multiclass":
        right = rows.y_true[np.arange(len(rows.y_true)), rows.scores.argmax(axis=1)]
        columns = [(right, rows.scores.max(axis=1), rows.weights)]
    else:
        columns = [rows.column(k) for k in rows.rule.space.decided if rows.known[:, k].any()]
    bins = [calibration_bins(*column).T for column in columns]
    return float(np.mean([share @ np.abs(score - positives) for share, score, positives in bins]))


def rounded(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 6)


def wilson(count: int, rows: int) -> tuple[float, float]:
    """Return Wilson's 95% interval of a share."""
    from scipy.stats import binomtest  # it takes a second to import, and every stage imports this module

    return binomtest(count, rows).proportion_ci(method="wilson")


def _if_few(value: float, rows: int, enough: int) -> Floats:
    """Return Wilson's interval of a share of these rows, or the share alone where resampling will do."""
    if np.isnan(value) or not rows or (rows >= enough and value < 1):
        return np.array([value, value])
    return np.array(wilson(round(value * rows), rows))


def _union(bounds: Floats, others: Floats) -> Floats:
    return np.array([np.fmin(bounds[0], others[0]), np.fmax(bounds[1], others[1])])


def _f1_with_unseen_errors(rows: Predictions) -> Floats:
    """Return each label's F1 if its false alarms were as many as the rows allow.

    Where the harmless rows stand for most of the traffic, the few that are flagged decide the F1, and
    resampling those shows too little doubt.
    """
    found = np.full(len(rows.rule.labels), np.nan)
    for k in range(len(found)):
        known = rows.known[:, k]
        present, said, weights = rows.y_true[known, k], rows.y_pred[known, k], rows.weights[known]
        if present.any() and not present.all():
            passed, alarms = weights[~present & ~said], weights[~present & said]
            most = highest_share(alarms, passed, weights[~present].mean(), 0.975) * weights[~present].sum()
            right = weights[present & said].sum()
            found[k] = 2 * right / (right + most + weights[present].sum())
    return found


def _widened(bounds: dict[str, Floats], point: dict[str, Floats], rows: Predictions) -> dict[str, Floats]:
    """Take in Wilson's interval where resampling is too sure: few rows, few of a class, or no error."""
    found, support = dict(bounds), rows.y_true.sum(axis=0).tolist()
    for name in HEADLINE:
        found[name] = _union(found[name], _if_few(point[name][0], len(rows.y_true), _FEW_ROWS))
    for name in ("f1", *_RANKING):
        classes = zip(point[f"class_{name}"][0], support, strict=True)
        each = np.column_stack([_if_few(value, count, _FEW_OF_A_CLASS) for value, count in classes])
        if name == "f1":
            found["class_f1"] = _union(found["class_f1"], each)
            found["macro_f1"] = _union(found["macro_f1"], each.mean(axis=1))
        else:
            found[name] = _union(found[name], np.nanmean(each[:, rows.rule.space.decided], axis=1))
    if np.ptp(rows.weights) > 0:
        lowest = _f1_with_unseen_errors(rows)
        found["class_f1"] = _union(found["class_f1"], np.array([lowest, lowest]))
        found["macro_f1"] = _union(found["macro_f1"], np.full(2, lowest.mean()))
    return found


def _measured(rows: Predictions, weightings: Floats) -> dict[str, Floats]:
    """Return `decision_metrics`, with NaN for each figure that a weighting's rows cannot show."""
    y_pred = rows.y_pred & rows.known
    found = decision_metrics(rows.y_true, y_pred, weightings)
    some_have, some_lack, some_predicted = (
        weightings @ marks > 0 for marks in (rows.y_true, ~rows.y_true & rows.known, y_pred)
    )
    shown = {
        "class_precision": some_predicted & some_lack,
        "class_recall": some_have,
        "class_f1": some_have & some_lack,
        "macro_f1": (some_have & some_lack).all(axis=1),
    }
    return found | {name: np.where(where, found[name], np.nan) for name, where in shown.items()}


def measure(rows: Predictions, settings: EvaluateSettings) -> Metrics:
    """Return the metrics and their 95% percentile intervals. Judged cells count, by their rows' weights."""
    space, y_true, rate = rows.rule.space, rows.y_true, settings.false_positive_rate

    def metrics(weightings: Floats, labels: Sequence[int]) -> dict[str, Floats]:
        found = _measured(rows, weightings)
        ranking = np.full((len(_RANKING), len(weightings), len(space.labels)), np.nan)
        for k in labels:
            ranking[:, :, k] = _ranking(y_true[:, k], rows.scores[:, k], weightings * rows.known[:, k], rate)
        for name, values in zip(_RANKING, ranking, strict=True):
            found |= {name: np.nanmean(values[:, space.decided], axis=1), f"class_{name}": values}
        return found

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # means of nothing are NaN on purpose
        point = metrics(rows.weights[None], range(len(space.labels)))
        draws = [
            metrics(counts * rows.weights, space.decided)
            for counts in bootstrap_weights(len(y_true), settings.bootstrap_samples, settings.seed)
        ]
        bounds = {
            name: np.nanpercentile(np.concatenate([each[name] for each in draws]), [2.5, 97.5], axis=0)
            for name in point
        }
        bounds = _widened(bounds, point, rows)
    found = {
        "ece": rounded(calibration_error(rows)),
        "rows": len(y_true),
        "false_positive_rate": rate,
        "intervals": {name: list(map(rounded, bounds[name])) for name in HEADLINE},
        "per_class": {
            label: {name: rounded(point[f"class_{name}"][0, k]) for name in _PER_CLASS}
            | {"support": y_true[:, k].sum(), "f1_interval": list(map(rounded, bounds["class_f1"][:, k]))}
            for k, label in enumerate(space.labels)
        },
    }
    return Metrics.model_validate({name: rounded(point[name][0]) for name in HEADLINE} | found)


def format_metric(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def format_interval(bounds: Sequence[float | None], dash: str = "–") -> str:
    return "" if None in bounds else dash.join(map(format_metric, bounds))


def with_interval(value: float | None, bounds: Sequence[float | None], dash: str = "–") -> str:
    interval = format_interval(bounds, dash)
    return format_metric(value) + (f" ({interval})" if interval else "")
