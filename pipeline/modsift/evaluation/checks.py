"""Figures on data that a model was not trained on, overall and for each part of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from modsift.config.files import read_json
from modsift.config.params import Params
from modsift.evaluation.metrics import Marks, format_figure

MAX_PARTS = 100
"""Of one column. The largest are kept."""

Checks = dict[str, dict[str, dict[str, Any]]]
"""By bundle, then by the data's name."""


def accuracies(harmful: Marks, right: Marks) -> dict[str, Any]:
    """Return the share that is right of the harmful rows and of the harmless, and the mean of the two."""
    shares = [round(float(right[rows].mean()), 6) if rows.any() else None for rows in (harmful, ~harmful)]
    return {
        "rows": len(right),
        "harmful": shares[0],
        "harmless": shares[1],
        "mean": round(float(np.mean([each for each in shares if each is not None])), 6),
    }


def by_part(parts: Sequence[str], harmful: Marks, right: Marks) -> dict[str, dict[str, Any]]:
    names, places, sizes = np.unique(np.array(parts, dtype=object), return_inverse=True, return_counts=True)
    kept = sorted(np.argsort(-sizes, kind="stable")[:MAX_PARTS])
    return {names[k]: accuracies(harmful[places == k], right[places == k]) for k in kept if names[k]}


def read_checks(params: Params) -> Checks:
    """Return the figures of each check that has run."""
    found: Checks = {}
    for check in params.checks.values():
        if (path := Path(check.output)).is_file():
            found.setdefault(check.bundle, {})[check.name] = read_json(path)
    return found


def show_checks(checks: Checks) -> None:
    if not checks:
        return
    names = list(dict.fromkeys(name for each in checks.values() for name in each))
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("model", overflow="fold")
    for name in names:
        table.add_column(name, justify="right", overflow="fold")
    for bundle, found in checks.items():
        cells = [format_figure(found[name]["macro_f1"]) if name in found else "" for name in names]
        table.add_row(bundle.removeprefix("models/"), *cells)
    Console(markup=False, highlight=False, emoji=False).print("Macro-F1 on other data", table)
