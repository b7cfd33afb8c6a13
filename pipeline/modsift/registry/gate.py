"""Whether a candidate's answers are better than the incumbent's."""

from typing import Any, NamedTuple

import numpy as np

from modsift.config.errors import ModsiftError, nearest
from modsift.config.operations import GateSettings
from modsift.evaluation.metrics import Floats, Marks, bootstrap_weights, decision_figures


class Verdict(NamedTuple):
    passed: bool
    reason: str
    comparison: dict[str, Any] | None = None


def floors(labels: list[str], settings: GateSettings) -> list[tuple[str, int, float]]:
    """Return each floor's figure, label and value."""
    result = []
    for figure, floor in (("precision", settings.min_precision), ("recall", settings.min_recall)):
        for label, value in (floor if isinstance(floor, dict) else dict.fromkeys(labels, floor)).items():
            if label not in labels:
                raise ModsiftError(
                    f"gate.min_{figure}: there is no label '{label}'; "
                    f"did you mean '{nearest(label, labels)}'?"
                )
            result.append((figure, labels.index(label), value))
    return result


def judge(
    truth: Marks,
    candidate: Marks,
    incumbent: Marks,
    labels: list[str],
    settings: GateSettings,
    weights: Floats | None = None,
) -> Verdict:
    """Compare macro-F1 by a paired bootstrap, in which both models are scored on the same draws of rows."""
    rows, limits = len(truth), floors(labels, settings)
    if rows < settings.min_rows:
        return Verdict(
            False, f"only {rows} rows are fit for the comparison, and gate.min_rows is {settings.min_rows}"
        )
    weights = np.ones(rows) if weights is None else weights
    new, old = (decision_figures(truth, chosen, weights[None]) for chosen in (candidate, incumbent))
    gains = [
        decision_figures(truth, candidate, counts * weights)["macro_f1"]
        - decision_figures(truth, incumbent, counts * weights)["macro_f1"]
        for counts in bootstrap_weights(rows, settings.bootstrap_samples, settings.seed)
    ]
    bound = float(np.quantile(np.nan_to_num(np.concatenate(gains)), 1 - settings.confidence))
    ours, theirs = (float(np.nan_to_num(each["macro_f1"][0])) for each in (new, old))
    # A floor on a label that no row has is not met by default: it cannot be measured.
    failures = [
        f"the {figure} of '{labels[k]}' is {found:.3f}, under its floor of {floor:g}"
        if truth[:, k].any()
        else f"no row has '{labels[k]}', so its {figure} floor cannot be checked"
        for figure, k, floor in limits
        if (found := new[f"class_{figure}"][0, k]) < floor
    ]
    beats = bound > settings.margin
    reason = (
        f"macro-F1 {ours:.3f} against {theirs:.3f} on {rows:,} rows; "
        f"the gain's {settings.confidence * 100:g}% lower bound, {bound:+.3f}, "
        f"is {'' if beats else 'not '}above the margin of {settings.margin:g}"
    )
    comparison = {"rows": rows, "candidate": ours, "incumbent": theirs, "lower_bound": bound}
    return Verdict(beats and not failures, "; ".join([reason, *failures]), comparison)
