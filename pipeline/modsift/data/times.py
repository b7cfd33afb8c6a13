"""The time column as seconds since 1970, and a test split of the latest weeks. No zone means UTC."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
from dateutil import parser

from modsift.core.arrays import Floats, sharing
from modsift.core.errors import ModsiftError, quoted
from modsift.data.cells import is_empty
from modsift.data.rows import Row
from modsift.data.split import TEST, TRAIN
from modsift.data.store import RowStore

_NUMERIC_DATE = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-]\d{2,4}\b")
_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}){0,3}(\.\d+)?")
"""In seconds, or in thousandths, millionths or billionths of them."""


def _day_first(rows: Iterable[Row], order: str | None) -> bool:
    """Return how to read 01/02/2024: as the user says, or as the only order that fits all the dates."""
    dates: dict[tuple[int, int], Row] = {}
    for each in rows:
        if found := _NUMERIC_DATE.match(each.time or ""):
            dates.setdefault((int(found[1]), int(found[2])), each)
    against = {
        "day-first": next((row for (_, second), row in dates.items() if second > 12), None),
        "month-first": next((row for (first, _), row in dates.items() if first > 12), None),
    }
    if all(against.values()):
        places = " and ".join(f"{quoted(row.time or '')} ({row.place})" for row in against.values() if row)
        raise ModsiftError(
            f"The dates {places} put day and month in different orders. Write them as 2024-12-31."
        )
    if order and (row := against[order]):
        raise ModsiftError(
            f"The date {quoted(row.time or '')} ({row.place}) is not {order}. Change --date-order."
        )
    if not order and not any(against.values()):
        for (first, second), row in dates.items():
            if first != second:
                raise ModsiftError(
                    f"The date {quoted(row.time or '')} ({row.place}) may be day-first or month-first. "
                    "Say which with --date-order."
                )
    return order == "day-first" or against["month-first"] is not None


def _written(value: str, day_first: bool) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    # dateutil takes what a value lacks from its default, so a whole date is the same under two.
    first, second = (
        parser.parse(value, dayfirst=day_first and bool(_NUMERIC_DATE.match(value)), default=default)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError
    return first


def _seconds(row: Row, day_first: bool) -> float:
    if row.time is None or is_empty(row.time) or row.time.startswith("0000-00-00"):  # MySQL's "no time"
        return -np.inf
    if found := _EPOCH.fullmatch(row.time):
        return float(row.time) / 10 ** (len(row.time) - len(found[1]) - len(found[2] or ""))
    try:
        moment = _written(row.time, day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
        raise ModsiftError(
            f"{quoted(row.time)} ({row.place}) is not a time. Write it as 2024-12-31, "
            "as 2024-12-31T18:30:00-03:00, or as seconds since 1970."
        ) from None


def is_time(value: str) -> bool:
    """Return whether `read_times` can read a cell, in one order of day and month or the other."""
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        try:
            _seconds(Row(0, "", None, time=value), day_first=False)
        except ModsiftError:
            return False
    return True


def read_times(rows: RowStore, order: str | None) -> Floats:
    """A row with no time is the earliest, at minus infinity."""
    if not rows.given("time").any():
        return np.full(len(rows), -np.inf)
    day_first = _day_first(rows.read("time"), order)
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        return np.fromiter((_seconds(row, day_first) for row in rows.read("time")), float)


def hold_out_latest(rows: RowStore, weeks: float, date_order: str | None) -> datetime:
    """Make the test split the last `weeks` of labelled rows, and return when those weeks begin.

    A group with labelled rows on both sides keeps one side only: the later if its hash is in the test share.
    """
    times, labelled = read_times(rows, date_order), rows.given("labels")
    dated = times[labelled & np.isfinite(times)]
    if not len(dated):
        raise ModsiftError("No labelled row has a time, so there are no latest weeks.")
    start = dated.max() - timedelta(weeks=weeks).total_seconds()
    if dated.min() > start:
        raise ModsiftError(
            f"The labelled rows span less than {weeks:g} weeks, so none is left for training. "
            "Lower --test-weeks."
        )
    late, groups = times > start, rows.codes("group")
    both = sharing(groups, labelled & late) & sharing(groups, labelled & ~late)
    kept = ~both | (late == rows.among("split", [TEST]))
    earlier = (TRAIN if own == TEST else own for own in rows.values("split"))
    rows.assign("split", (TEST if is_late else split for split, is_late in zip(earlier, late, strict=True)))
    rows.keep(kept)
    return datetime.fromtimestamp(start, UTC)
