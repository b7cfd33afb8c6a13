"""Data for `dvc plots`."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from modsift.core.arrays import Floats, Mask
from modsift.evaluation.predictions import Predictions

MAX_POINTS = 200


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
