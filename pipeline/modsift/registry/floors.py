"""The least precision and recall that the gate accepts."""

from typing import NamedTuple

import numpy as np

from modsift.core.arrays import Mask, Targets
from modsift.core.errors import ModsiftError, nearest
from modsift.core.shares import highest_share
from modsift.evaluation.metrics import decision_metrics
from modsift.evaluation.predictions import Predictions
from modsift.registry.settings import DEFAULT_FLOOR, GateSettings


class Floor(NamedTuple):
    metric: str
    column: int
    value: float
    is_default: bool


def floors(labels: list[str], settings: GateSettings) -> list[Floor]:
    result = []
    for metric, given in (("precision", settings.min_precision), ("recall", settings.min_recall)):
        for label, value in (given if isinstance(given, dict) else dict.fromkeys(labels, given)).items():
            if label not in labels:
                raise ModsiftError(
                    f"gate.min_{metric}: there is no label '{label}'; "
                    f"did you mean '{nearest(label, labels)}'?"
                )
            # Older workspaces have the default written in params.yaml, so only its value tells it.
            result.append(Floor(metric, labels.index(label), value, given == DEFAULT_FLOOR))
    return result


def _measured(floor: Floor, rows: Predictions, y_pred: Targets) -> float:
    metrics = decision_metrics(rows.y_true, y_pred & rows.known, rows.weights[None])
    return float(metrics[f"class_{floor.metric}"][0, floor.column])


def _default_floor(floor: Floor, rows: Predictions, confidence: float) -> float:
    """Return what a default floor asks of these rows. It is there to stop a broken model, and no other."""
    present: Mask = rows.y_true[:, floor.column]
    aims = rows.rule.settings
    traded_away = aims.recall if floor.metric == "precision" else aims.precision
    never_given = floor.column not in (rows.rule.harmless, *rows.rule.harmful)
    if traded_away or never_given or not present.any():
        return 0
    # Guessing gives a class its share as both precision and recall. For a rare one, 0.2 is far above that.
    value = min(floor.value, 2 * float(np.average(present, weights=rows.weights)))
    chosen = (rows.y_pred & rows.known)[:, floor.column]
    wrong = chosen & ~present if floor.metric == "precision" else present & ~chosen
    weights = rows.weights
    highest = highest_share(weights[chosen & present], weights[wrong], weights[present].mean(), confidence)
    return value if highest < value else 0


def under_floors(rows: Predictions, live: Targets | None, settings: GateSettings) -> list[str]:
    """Return a sentence for each floor that holds the candidate. `live` has the live model's labels."""
    failures = []
    for floor in floors(rows.rule.labels, settings):
        metric, label = floor.metric, rows.rule.labels[floor.column]
        value = _default_floor(floor, rows, settings.confidence) if floor.is_default else floor.value
        found = _measured(floor, rows, rows.y_pred)
        theirs = None if live is None else _measured(floor, rows, live)
        if found >= value:
            continue
        under = f"the {metric} of '{label}' is {found:.3f}, under its floor of {value:.3g}"
        if not rows.y_true[:, floor.column].any():
            failures.append(f"no row has '{label}', so its {metric} floor cannot be checked")
        elif theirs is None:
            failures.append(under)
        elif found < theirs:
            failures.append(f"{under} and the live model's {theirs:.3f}")
    return failures
