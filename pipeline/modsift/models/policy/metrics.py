"""The metrics of a trial, and their means over its tasks."""

from typing import Literal, TypedDict

import numpy as np
from rich.console import Console
from rich.table import Table

OURS, CONTRAST, ALL_LAYERS = "meta-trained", "contrast", ", all layers"
_Z = 1.96
Summary = dict[str, dict[str, dict[str, float]]]
"""Each metric and its margin, by method and then by the number of examples."""


class Record(TypedDict):
    """An entry of tasks.json. Each metric is a mean and its variance."""

    method: str
    task: str
    family: str
    """The task's group."""
    shots: int
    split: str
    auroc: tuple[float, float]
    accuracy: tuple[float, float]


def mean_over_tasks(records: list[Record], metric: Literal["auroc", "accuracy"]) -> dict[str, float]:
    """Return the mean, and as its margin half the width of its 95% interval for these same tasks."""
    means, variances = np.transpose([record[metric] for record in records])
    margin = _Z * variances.sum() ** 0.5 / len(records)
    return {metric: round(float(means.mean()), 4), f"{metric}_margin": round(float(margin), 4)}


def summarise(records: list[Record], split: str) -> Summary:
    groups: dict[str, dict[str, list[Record]]] = {}
    for record in records:
        if record["split"] == split:
            groups.setdefault(record["method"], {}).setdefault(str(record["shots"]), []).append(record)
    return {
        method: {
            shots: mean_over_tasks(some, "auroc") | mean_over_tasks(some, "accuracy")
            for shots, some in by_shots.items()
        }
        for method, by_shots in groups.items()
    }


def show(name: str, summary: Summary) -> None:
    shots = list(summary.get(OURS, ()))
    title = f"{name}: AUROC and accuracy on held-out task groups, by examples of each class"
    table = Table("method", *shots, title=title, title_justify="left", box=None)
    form = "{auroc:.3f} ±{auroc_margin:.3f}\n{accuracy:.3f} ±{accuracy_margin:.3f}"
    for method, found in sorted(summary.items(), key=lambda each: each[0] != OURS):
        table.add_row(method, *(form.format(**found[each]) if each in found else "" for each in shots))
    Console().print(table)
