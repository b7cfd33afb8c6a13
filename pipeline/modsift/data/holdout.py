"""Giving each row its split: by the source's word, by hash, or by time."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from modsift.core.errors import ModsiftError, quoted
from modsift.data.rows import Row
from modsift.data.split import TEST, TRAIN, VALIDATION, SplitShares, assign, text_key
from modsift.data.times import read_times


def _check_groups(rows: list[Row]) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        if row.group and row.split and (other := first.setdefault(row.group, row)).split != row.split:
            raise ModsiftError(
                f"The group {quoted(row.group)} is in {other.split} ({other.place}) and in {row.split} "
                f"({row.place}). Correct the split column, or use only one of --split and --group."
            )


def assign_splits(rows: Iterable[Row], shares: SplitShares) -> list[Row]:
    """A source that has splits, but none for validation, gives up that share of its training rows."""
    rows = list(rows)
    _check_groups(rows)
    carve = not any(row.split == VALIDATION for row in rows)
    placed = []
    for row in rows:
        hashed = assign(key := text_key(row.text), row.group, shares)
        official = row.split is not None and not (carve and (row.split, hashed) == (TRAIN, VALIDATION))
        placed.append(row._replace(key=key, split=row.split if official else hashed, official=official))
    return placed


def without_leaks(rows: list[Row], others: Iterable[Row]) -> list[Row]:
    """Leave out the training rows whose text is held out, with a label, among `others`."""
    held_out = {row.key for row in others if row.split != TRAIN and row.labels is not None}
    return [row for row in rows if row.split != TRAIN or row.key not in held_out]


def hold_out_latest(rows: list[Row], weeks: float, date_order: str | None) -> tuple[list[Row], datetime]:
    """Make the test split the last `weeks` of labelled rows. Return the rows, and when those weeks begin.

    A group with labelled rows on both sides keeps one side only: the later if its hash is in the test share.
    """
    times = read_times(rows, date_order)
    dated = [
        time for row, time in zip(rows, times, strict=True) if time is not None and row.labels is not None
    ]
    if not dated:
        raise ModsiftError("No labelled row has a time, so there are no latest weeks.")
    start = max(dated) - timedelta(weeks=weeks).total_seconds()
    if min(dated) > start:
        raise ModsiftError(
            f"The labelled rows span less than {weeks:g} weeks, so none is left for training. "
            "Lower --test-weeks."
        )
    late = [time is not None and time > start for time in times]
    early_groups, late_groups = (
        {row.group for row, each in zip(rows, late, strict=True) if each == side and row.labels is not None}
        for side in (False, True)
    )
    both = (early_groups & late_groups) - {None}
    kept = [
        row._replace(split=TEST if is_late else TRAIN if row.split == TEST else row.split)
        for row, is_late in zip(rows, late, strict=True)
        if row.group not in both or is_late == (row.split == TEST)
    ]
    return kept, datetime.fromtimestamp(start, UTC)
