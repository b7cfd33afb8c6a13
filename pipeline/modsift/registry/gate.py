"""Whether a candidate's answers are better than the incumbent's."""

from typing import NamedTuple

import numpy as np

from modsift.core.arrays import Floats, Mask
from modsift.core.errors import ModsiftError, nearest
from modsift.evaluation.metrics import bootstrap_weights, decision_metrics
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


def judge(
    y_true: Mask,
    candidate: Mask,
    incumbent: Mask,
    labels: list[str],
    settings: GateSettings,
    weights: Floats | None = None,
) -> GateResult:
    """Compare macro-F1 by a paired bootstrap, in which both models are scored on the same draws of rows."""
    rows, limits = len(y_true), floors(labels, settings)
    if rows < settings.min_rows:
        return GateResult(
            False, f"only {rows} rows are fit for the comparison, and gate.min_rows is {settings.min_rows}"
        )
    weights = np.ones(rows) if weights is None else weights
    new, old = (decision_metrics(y_true, y_pred, weights[None]) for y_pred in (candidate, incumbent))
    gains = [
        decision_metrics(y_true, candidate, counts * weights)["macro_f1"]
        - decision_metrics(y_true, incumbent, counts * weights)["macro_f1"]
        for counts in bootstrap_weights(rows, settings.bootstrap_samples, settings.seed)
    ]
    bound = float(np.quantile(np.nan_to_num(np.concatenate(gains)), 1 - settings.confidence))
    ours, theirs = (float(np.nan_to_num(each["macro_f1"][0])) for each in (new, old))
    # A floor on a label that no row has is not met by default: it cannot be measured.
    failures = [
        f"the {metric} of '{labels[k]}' is {found:.3f}, under its floor of {floor:g}"
        if y_true[:, k].any()
        else f"no row has '{labels[k]}', so its {metric} floor cannot be checked"
        for metric, k, floor in limits
        if (found := new[f"class_{metric}"][0, k]) < floor
    ]
    beats = bound > settings.margin
    reason = (
        f"macro-F1 {ours:.3f} against {theirs:.3f} on {rows:,} rows; "
        f"the gain's {settings.confidence * 100:g}% lower bound, {bound:+.3f}, "
        f"is {'' if beats else 'not '}above the margin of {settings.margin:g}"
    )
    comparison = Comparison(rows=rows, candidate=ours, incumbent=theirs, lower_bound=bound)
    return GateResult(beats and not failures, "; ".join([reason, *failures]), comparison)
