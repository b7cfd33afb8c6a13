"""A trial's figures, as means over its tasks."""

from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

OURS, CONTRAST, ALL_LAYERS = "meta-trained", "contrast", ", all layers"
_Z = 1.96
Record = dict[str, Any]
"""A method, a task, a number of examples and a split, with the mean and variance of each figure."""
Figures = dict[str, dict[str, dict[str, float]]]


def mean_over_tasks(records: list[Record], figure: str) -> tuple[float, float]:
    """Return the mean, and half the width of its 95% interval for these same tasks."""
    means, variances = np.transpose([record[figure] for record in records])
    return round(float(means.mean()), 4), round(float(_Z * variances.sum() ** 0.5 / len(records)), 4)


def summarise(records: list[Record], split: str) -> Figures:
    """Return the figures by method and by number of examples."""
    groups: dict[str, dict[str, list[Record]]] = {}
    for record in records:
        if record["split"] == split:
            groups.setdefault(record["method"], {}).setdefault(str(record["shots"]), []).append(record)
    return {
        method: {
            shots: {
                name: value
                for figure in ("auroc", "accuracy")
                for name, value in zip(
                    (figure, f"{figure}_margin"), mean_over_tasks(some, figure), strict=True
                )
            }
            for shots, some in by_shots.items()
        }
        for method, by_shots in groups.items()
    }


def show(name: str, figures: Figures) -> None:
    shots = list(figures.get(OURS, ()))
    title = f"{name}: AUROC and accuracy on held-out task groups, by examples of each class"
    table = Table("method", *shots, title=title, title_justify="left", box=None)
    form = "{auroc:.3f} ±{auroc_margin:.3f}\n{accuracy:.3f} ±{accuracy_margin:.3f}"
    for method, found in sorted(figures.items(), key=lambda each: each[0] != OURS):
        table.add_row(method, *(form.format(**found[each]) if each in found else "" for each in shots))
    Console().print(table)
