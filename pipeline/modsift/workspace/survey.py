"""Work out a file's label values for `modsift dataset add`."""

from pathlib import Path
from typing import Any

from modsift.config.dataset import Columns
from modsift.config.errors import ModsiftError
from modsift.datasets.csvfile import csv_files
from modsift.datasets.labels import MAX_CLASSES, canonical, count_values

STRAY_ROWS, STRAY_SHARE = 5, 0.01
"""A value below both, or on one row only, is taken for a slip, not a class."""


def label_values(
    source: Path, columns: Columns, encoding: str, positive: list[str], negative: list[str]
) -> dict[str, Any]:
    """Return the ingest settings that list the label values. Any other value will be an unknown label."""
    files = list(csv_files(source, [columns.text, *columns.label], encoding))
    for column in columns.label:
        counts = count_values(cells[file.positions[column]] for file in files for _, cells in file)
        shown = (
            ", ".join(f"{value[:40]!r} ({count:,})" for value, count in list(counts.items())[:10])
            or "nothing"
        )
        if len(columns.label) > 1 and not {"0", "1"} <= set(map(canonical, counts)):
            raise ModsiftError(
                f"{source}: each of several label columns holds 0 or 1, and needs both; "
                f"'{column}' holds {shown}."
            )
    if len(columns.label) > 1:
        return {"positive": positive, "negative": negative}
    if len(counts) > MAX_CLASSES:
        raise ModsiftError(
            f"{source}: the column '{column}' has {len(counts):,} different values, "
            f"and a model takes at most {MAX_CLASSES}. Is it the label column?"
        )
    for value in positive + negative:
        if canonical(value) not in map(canonical, counts):
            raise ModsiftError(f"{source}: no row has '{value}' in the column '{column}'. It holds {shown}.")
    if negative:
        return {"positive": positive, "negative": negative}
    least = min(STRAY_ROWS, max(STRAY_SHARE * sum(counts.values()), 2))
    others = [
        value
        for value, count in counts.items()
        if count >= least and canonical(value) not in map(canonical, positive)
    ]
    if len(others) < (1 if positive else 2):
        raise ModsiftError(
            f"{source}: a model needs several rows of at least two classes, "
            f"and the column '{column}' holds {shown}."
        )
    return {"positive": positive, "negative": others} if positive else {"classes": others}
