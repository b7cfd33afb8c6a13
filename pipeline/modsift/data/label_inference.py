"""Working out a source's label values from its rows."""

import re
from collections.abc import Iterable

from modsift.core.errors import ModsiftError
from modsift.data.labels import MAX_CLASSES, canonical, count_values, is_empty, number
from modsift.data.options import SourceOptions
from modsift.data.records import Sheets
from modsift.data.settings import IngestSettings

STRAY_ROWS, STRAY_SHARE = 5, 0.01
"""A value below both, or on one row only, is taken for a slip, not a class."""

Counts = dict[str, int]


def show_counts(counts: Counts) -> str:
    return ", ".join(f"{value[:40]!r} ({count:,})" for value, count in list(counts.items())[:10]) or "nothing"


def _check_numbers(column: str, counts: Counts, cutoff: float | None, combine: str | None) -> None:
    values = {value for value in map(number, counts) if value is not None}
    if not values:
        raise ModsiftError(
            "Several label columns hold 0 or 1, and votes or scores are numbers; "
            f"'{column}' holds {show_counts(counts)}."
        )
    if cutoff is None and combine != "most" and not values <= {0, 1}:
        raise ModsiftError(
            f"'{column}' holds {show_counts(counts)}, not just 0 or 1. For votes or scores, add --cutoff."
        )
    if not combine and not min(values) < (0.5 if cutoff is None else cutoff) <= max(values):
        needed = "both 0 and 1" if cutoff is None else f"values on both sides of the cut-off, {cutoff:g}"
        raise ModsiftError(
            f"'{column}' needs {needed}, and runs from {min(values):g} to {max(values):g}. "
            "An empty cell is unlabelled, and never a no."
        )


def with_variants(values: list[str], found: Iterable[str]) -> list[str]:
    named = set(map(canonical, values))
    return values + [
        each for each in found if canonical(each) not in named and canonical(each.rstrip(".!")) in named
    ]


def _classes(column: str, counts: Counts, positive: list[str], negative: list[str]) -> dict[str, list[str]]:
    if any(re.fullmatch(r"\[.*[\"'].*\]", value) for value in counts):
        raise ModsiftError(
            f"The column '{column}' holds lists. Give each label a column of 0 and 1, and repeat --label."
        )
    if len(counts) > MAX_CLASSES:
        raise ModsiftError(
            f"The column '{column}' has {len(counts):,} different values, and a model takes at most "
            f"{MAX_CLASSES}. Is it the label column? If it holds scores, add --cutoff."
        )
    for value in positive + negative:
        if canonical(value) not in map(canonical, counts):
            raise ModsiftError(
                f"No row has '{value}' in the column '{column}'. It holds {show_counts(counts)}."
            )
    # 'removed.' beside 'removed' must not become the opposite class.
    positive, negative = (with_variants(values, counts) for values in (positive, negative))
    if positive and negative:
        return {"positive": positive, "negative": negative}
    least = min(STRAY_ROWS, max(STRAY_SHARE * sum(counts.values()), 2))
    named = set(map(canonical, positive + negative))
    others = [
        value
        for value, count in counts.items()
        if count >= least and not is_empty(value) and canonical(value) not in named
    ]
    if len(others) < (1 if named else 2):
        raise ModsiftError(
            f"A model needs several rows of at least two classes, and the column '{column}' holds "
            f"{show_counts(counts)}."
        )
    return {"positive": positive or others, "negative": negative or others} if named else {"classes": others}


def infer_settings(sheets: Sheets, options: SourceOptions, source: str) -> IngestSettings:
    """Return ingest settings that list the source's label values. Any other will be an unknown label."""
    columns = options.columns
    rows = [
        [cells[sheet.positions[name]] for name in columns.label]
        for sheet in sheets.values()
        for _, cells in sheet
    ]
    counts = {name: count_values(row[k] for row in rows) for k, name in enumerate(columns.label)}
    values = options.model_dump(include=set(IngestSettings.model_fields))
    if len(counts) == 1 and options.cutoff is None:
        values |= _classes(*counts.popitem(), options.positive, options.negative)
    else:
        for column, each in counts.items():
            _check_numbers(column, each, options.cutoff, options.combine)
    return IngestSettings.parse(values | {"source": source, "columns": columns}, "The options")
