"""A test split of the latest weeks."""

from datetime import UTC, datetime, timedelta

import numpy as np

from modsift.core.arrays import sharing
from modsift.core.errors import ModsiftError
from modsift.data.split import TEST, TRAIN
from modsift.data.store import RowStore
from modsift.data.times import read_times


def hold_out_latest(rows: RowStore, weeks: float, date_order: str | None) -> datetime:
    """Make the test split the last `weeks` of labelled rows, and return when those weeks begin.

    A group with labelled rows on both sides keeps one side only: the later if its hash is in the test share.
    """
    times, labelled = read_times(rows, date_order), rows.given("labels")
    if not len(dated := times[labelled & np.isfinite(times)]):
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
    splits = zip(rows.values("split"), late, strict=True)
    rows.assign("split", (TEST if is_late else TRAIN if own == TEST else own for own, is_late in splits))
    rows.keep(kept)
    return datetime.fromtimestamp(start, UTC)
