"""Data for `dvc plots`."""

from typing import Any

import numpy as np

from modsift.config.labels import LabelSpace
from modsift.evaluation.metrics import Floats, Marks, flagged_at_each_cut

MAX_POINTS = 200


def plot_data(
    truth: Marks, chosen: Marks, scores: Floats, space: LabelSpace, known: Marks | None = None
) -> dict[str, list[dict[str, Any]]]:
    """Return the records of each plot. With more than two labels, the curves pool them."""
    known = np.ones_like(truth) if known is None else known
    judged = known[:, space.decided]
    marks, ranked = truth[:, space.decided][judged], scores[:, space.decided][judged]
    (hits,), (alarms,) = flagged_at_each_cut(marks, ranked, np.ones((1, len(marks))))
    cuts = np.unique(np.linspace(1, len(hits) - 1, MAX_POINTS).round().astype(int))
    recall, fallout = hits / max(hits[-1], 1), alarms / max(alarms[-1], 1)
    if space.task == "multilabel":
        names, actual, predicted = ["absent", "present"], truth[known], chosen[known]
    else:
        # DVC puts these names inside a script element as they are.
        names = [label.replace("<", "‹") for label in space.labels]
        actual, predicted = truth.argmax(axis=1), chosen.argmax(axis=1)
    return {
        "precision_recall": [
            {"recall": recall[k], "precision": hits[k] / (hits[k] + alarms[k])} for k in cuts
        ],
        "roc": [{"false_positive_rate": fallout[k], "recall": recall[k]} for k in [0, *cuts]],
        "confusion": [
            {"actual": names[int(a)], "predicted": names[int(p)]}
            for a, p in zip(actual, predicted, strict=True)
        ],
    }
