"""Data for `dvc plots`."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from modsift.core.arrays import Floats
from modsift.evaluation.predictions import Predictions

MAX_POINTS = 200


def _points(names: Sequence[str], *values: Floats) -> list[dict[str, float | str]]:
    kept = np.unique(np.linspace(0, len(values[0]) - 1, MAX_POINTS).round().astype(int))
    return [
        dict(zip(names, row, strict=True)) for row in np.nan_to_num(np.column_stack(values)[kept]).tolist()
    ]


def plot_data(rows: Predictions) -> dict[str, list[dict[str, float | str]]]:
    """Return the records of each plot. With more than two labels, the curves pool them."""
    space = rows.rule.space
    judged = rows.known[:, space.decided]
    pooled = rows.y_true[:, space.decided][judged], rows.scores[:, space.decided][judged]
    with warnings.catch_warnings(action="ignore"):  # a label that no test row has
        precision, recall, _ = precision_recall_curve(*pooled)
        roc = roc_curve(*pooled)[:2]
    if space.exclusive:
        # DVC puts these names inside a script element as they are.
        names = [label.replace("<", "‹") for label in space.labels]
        pairs = zip(rows.y_true.argmax(axis=1), rows.y_pred.argmax(axis=1), strict=True)
    else:
        names, pairs = (
            ["absent", "present"],
            zip(rows.y_true[rows.known], rows.y_pred[rows.known], strict=True),
        )
    return {
        "precision_recall": _points(["recall", "precision"], recall[-2::-1], precision[-2::-1]),
        "roc": _points(["false_positive_rate", "recall"], *roc),
        "confusion": [{"actual": names[int(a)], "predicted": names[int(p)]} for a, p in pairs],
    }
