"""Classification figures with bootstrap intervals.

Every figure is computed for many weightings of the rows at once: all ones gives the figure itself,
and counts of draws with replacement give its bootstrap distribution.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsift.config.labels import LabelSpace
from modsift.config.params import EvaluateSettings

Floats = NDArray[np.float64]
Marks = NDArray[np.bool_]

HEADLINE = ("macro_f1", "accuracy", "weighted_f1", "auroc", "average_precision", "recall_at_fpr")
_RANKING = HEADLINE[3:]
_PER_CLASS = ("precision", "recall", "f1", *_RANKING)
_MAX_CELLS = 500_000
_BINS = 10


def _divide(top: Floats, bottom: Floats, otherwise: float = 0) -> Floats:
    return np.divide(
        top, bottom, out=np.full(np.broadcast(top, bottom).shape, float(otherwise)), where=bottom > 0
    )


def flagged_at_each_cut(truth: Marks, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the true and false positives as the threshold falls past each distinct score, from none."""
    order = np.argsort(-scores, kind="stable")
    last = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    hits, alarms = (np.cumsum(weights[:, order] * marks[order], axis=1)[:, last] for marks in (truth, ~truth))
    return np.pad(hits, ((0, 0), (1, 0))), np.pad(alarms, ((0, 0), (1, 0)))


def _ranking(truth: Marks, scores: Floats, weights: Floats, rate: float) -> Floats:
    """Return the figures in `_RANKING`, which are NaN where a label is never, or always, present."""
    hits, alarms = flagged_at_each_cut(truth, scores, weights)
    recall, fallout = _divide(hits, hits[:, -1:]), _divide(alarms, alarms[:, -1:])
    figures = [
        np.trapezoid(recall, fallout, axis=1),
        (np.diff(recall, axis=1) * _divide(hits, hits + alarms)[:, 1:]).sum(axis=1),
        np.where(fallout <= rate, recall, 0).max(axis=1),
    ]
    return np.where((hits[:, -1] > 0) & (alarms[:, -1] > 0), figures, np.nan)


def bootstrap_weights(rows: int, samples: int, seed: int) -> Iterator[Floats]:
    """Yield how often each row is drawn in each sample, some samples at a time to bound memory."""
    random, step = np.random.default_rng(seed), max(_MAX_CELLS // rows, 1)
    for start in range(0, samples, step):
        draws = random.integers(rows, size=(min(step, samples - start), rows))
        yield np.array([np.bincount(each, minlength=rows) for each in draws], dtype=np.float64)


def decision_figures(truth: Marks, chosen: Marks, weights: Floats) -> dict[str, Floats]:
    """Return the figures that need no scores for each weighting; under 'class_*', a column for each label."""
    hits, actual, predicted = weights @ (truth & chosen), weights @ truth, weights @ chosen
    # As in scikit-learn, a class that is neither present nor predicted stays out of the mean.
    f1 = _divide(2 * hits, actual + predicted, np.nan)
    return {
        "macro_f1": _divide(np.nansum(f1, axis=1), np.isfinite(f1).sum(axis=1), np.nan),
        "accuracy": weights @ (truth == chosen).all(axis=1) / weights.sum(axis=1),
        "weighted_f1": _divide(np.nansum(f1 * actual, axis=1), actual.sum(axis=1)),
        "class_precision": _divide(hits, predicted),
        "class_recall": _divide(hits, actual),
        "class_f1": f1,
    }


def calibration_bins(truth: Marks, scores: Floats, weights: Floats) -> Floats:
    """Return the share of rows, the mean score and the share of hits in each used tenth of the scale."""
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    mass, *sums = (np.bincount(bins, weights * each, _BINS).astype(np.float64) for each in (1, scores, truth))
    return np.column_stack([_divide(mass, mass.sum()), *(_divide(each, mass) for each in sums)])[mass > 0]


def calibration_error(
    truth: Marks, scores: Floats, known: Marks, weights: Floats, space: LabelSpace
) -> float:
    """Return the expected calibration error of the likeliest of several classes, or the labels' mean."""
    if space.task == "multiclass":
        columns = [(truth[np.arange(len(truth)), scores.argmax(axis=1)], scores.max(axis=1), weights)]
    else:
        columns = [
            (truth[:, k], scores[:, k], weights * known[:, k]) for k in space.decided if known[:, k].any()
        ]
    bins = [calibration_bins(*column).T for column in columns]
    return float(np.mean([share @ np.abs(score - hits) for share, score, hits in bins]))


def _number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 6)


def measure(
    truth: Marks,
    chosen: Marks,
    scores: Floats,
    space: LabelSpace,
    settings: EvaluateSettings,
    known: Marks | None = None,
    weights: Floats | None = None,
) -> dict[str, Any]:
    """Return the figures and their 95% percentile intervals. An undefined figure is None.

    Only `known` cells count, and each row counts by its weight.
    """
    rows, rate = len(truth), settings.false_positive_rate
    judged = np.ones_like(truth) if known is None else known
    weights = np.ones(rows) if weights is None else weights

    def figures(weightings: Floats, labels: Sequence[int]) -> dict[str, Floats]:
        found = decision_figures(truth, chosen & judged, weightings)
        ranking = np.full((len(_RANKING), len(weightings), len(space.labels)), np.nan)
        for k in labels:
            ranking[:, :, k] = _ranking(truth[:, k], scores[:, k], weightings * judged[:, k], rate)
        for name, values in zip(_RANKING, ranking, strict=True):
            found |= {name: np.nanmean(values[:, space.decided], axis=1), f"class_{name}": values}
        return found

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # means of nothing are NaN on purpose
        point = figures(weights[None], range(len(space.labels)))
        draws = [
            figures(counts * weights, space.decided)
            for counts in bootstrap_weights(rows, settings.bootstrap_samples, settings.seed)
        ]
        bounds = {
            name: np.nanpercentile(np.concatenate([each[name] for each in draws]), [2.5, 97.5], axis=0)
            for name in point
        }
    per_class = {
        label: {name: _number(point[f"class_{name}"][0, k]) for name in _PER_CLASS}
        | {"support": int(truth[:, k].sum()), "f1_interval": list(map(_number, bounds["class_f1"][:, k]))}
        for k, label in enumerate(space.labels)
    }
    return {name: _number(point[name][0]) for name in HEADLINE} | {
        "ece": _number(calibration_error(truth, scores, judged, weights, space)),
        "rows": rows,
        "false_positive_rate": rate,
        "intervals": {name: list(map(_number, bounds[name])) for name in HEADLINE},
        "per_class": per_class,
    }


def majority(
    training: Marks, rows: int, space: LabelSpace, weights: Floats | None = None
) -> tuple[Marks, Floats]:
    """Return the choices and scores of always giving the commonest answer in training."""
    share = np.average(training, axis=0, weights=weights)
    answer = share > 0.5 if space.task == "multilabel" else np.arange(len(share)) == share.argmax()
    return np.tile(answer, (rows, 1)), np.tile(share, (rows, 1))


def format_figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"
