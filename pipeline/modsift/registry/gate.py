"""Whether a candidate's answers are better than the incumbent's, or than chance."""

from typing import NamedTuple

import numpy as np

from modsift.core.arrays import Floats, Mask
from modsift.core.errors import ModsiftError, nearest
from modsift.evaluation.metrics import decision_metrics, paired_gains, shuffled_macro_f1
from modsift.evaluation.predictions import Predictions
from modsift.registry.index import Comparison
from modsift.registry.settings import GateSettings


class GateResult(NamedTuple):
    passed: bool
    reason: str
    comparison: Comparison | None = None


def floors(labels: list[str], settings: GateSettings) -> list[tuple[str, int, float]]:
    """Return each floor's metric, label and value."""
    result = []
    for metric, floor in (("precision", settings.min_precision), ("recall", settings.min_recall)):
        for label, value in (floor if isinstance(floor, dict) else dict.fromkeys(labels, floor)).items():
            if label not in labels:
                raise ModsiftError(
                    f"gate.min_{metric}: there is no label '{label}'; "
                    f"did you mean '{nearest(label, labels)}'?"
                )
            result.append((metric, labels.index(label), value))
    return result


def _too_few(rows: int, settings: GateSettings) -> GateResult:
    return GateResult(
        False, f"only {rows} rows are fit for the comparison, and gate.min_rows is {settings.min_rows}"
    )


def _macro_f1(y_true: Mask, y_pred: Mask, weights: Floats) -> float:
    return float(np.nan_to_num(decision_metrics(y_true, y_pred, weights[None])["macro_f1"][0]))


def _under_floors(
    y_true: Mask, y_pred: Mask, weights: Floats, labels: list[str], settings: GateSettings
) -> list[str]:
    metrics = decision_metrics(y_true, y_pred, weights[None])
    # A floor on a label that no row has is not met by default: it cannot be measured.
    return [
        f"the {metric} of '{labels[k]}' is {found:.3f}, under its floor of {floor:g}"
        if y_true[:, k].any()
        else f"no row has '{labels[k]}', so its {metric} floor cannot be checked"
        for metric, k, floor in floors(labels, settings)
        if (found := metrics[f"class_{metric}"][0, k]) < floor
    ]


def judge(
    y_true: Mask,
    candidate: Mask,
    incumbent: Mask,
    labels: list[str],
    settings: GateSettings,
    weights: Floats | None = None,
) -> GateResult:
    """Compare macro-F1 by a paired bootstrap, in which both models are scored on the same draws of rows."""
    if (rows := len(y_true)) < settings.min_rows:
        return _too_few(rows, settings)
    weights = np.ones(rows) if weights is None else weights
    gains = paired_gains(y_true, candidate, incumbent, weights, settings.bootstrap_samples, settings.seed)
    bound = float(np.quantile(gains, 1 - settings.confidence))
    ours, theirs = (_macro_f1(y_true, y_pred, weights) for y_pred in (candidate, incumbent))
    beats, failures = bound > settings.margin, _under_floors(y_true, candidate, weights, labels, settings)
    reason = (
        f"macro-F1 {ours:.3f} against {theirs:.3f} on {rows:,} rows; "
        f"the gain's {settings.confidence * 100:g}% lower bound, {bound:+.3f}, "
        f"is {'' if beats else 'not '}above the margin of {settings.margin:g}"
    )
    comparison = Comparison(rows=rows, candidate=ours, incumbent=theirs, lower_bound=bound)
    return GateResult(beats and not failures, "; ".join([reason, *failures]), comparison)


def judge_against_chance(candidate: Predictions, settings: GateSettings) -> GateResult:
    """Compare macro-F1 with that of the same answers in random orders, by a permutation test."""
    if (rows := len(candidate.y_true)) < settings.min_rows:
        return _too_few(rows, settings)
    answers = candidate.y_true, candidate.y_pred & candidate.known, candidate.weights
    ours, chance = (
        _macro_f1(*answers),
        shuffled_macro_f1(candidate, settings.bootstrap_samples, settings.seed),
    )
    # The real order counts as one of the shuffles, and a tie may be off by a rounding error.
    p_value = (1 + (chance + settings.margin >= ours - 1e-12).sum()) / (1 + len(chance))
    limit = round(1 - settings.confidence, 12)
    beats, failures = bool(p_value <= limit), _under_floors(*answers, candidate.rule.labels, settings)
    margin = f" with the margin of {settings.margin:g}" * bool(settings.margin)
    reason = (
        f"macro-F1 {ours:.3f} against {chance.mean():.3f} on {rows:,} rows; by a permutation test{margin}, "
        f"p = {p_value:.2g}, which is {'within' if beats else 'above'} the limit of {limit:g}"
    )
    bound = ours - np.quantile(chance, settings.confidence)
    comparison = Comparison(
        rows=rows, candidate=ours, incumbent=chance.mean(), lower_bound=bound, p_value=p_value
    )
    return GateResult(beats and not failures, "; ".join([reason, *failures]), comparison)
