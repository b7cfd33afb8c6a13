"""From a source's rows to a dataset's: erased, voted on, merged, split and reviewed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from modsift.core.errors import ModsiftError
from modsift.data.context import resolve_contexts
from modsift.data.decided import Decided, add_decided
from modsift.data.erasure.marks import Marks
from modsift.data.holdout import assign_stored_splits, without_leaks
from modsift.data.latest import hold_out_latest
from modsift.data.merging import merge
from modsift.data.reviews import apply_reviews, disagreement, read_reviews
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import LabelSpace
from modsift.data.split import VALIDATION
from modsift.data.store import RowStore
from modsift.data.voting import by_majority


class Assembled(NamedTuple):
    rows: RowStore
    notes: list[str]
    """A sentence on each thing that was done to the rows."""
    warnings: list[str]
    """What a reader of the metrics should know, such as how far the labellers agree."""


def assemble(
    source: Iterable[Row],
    space: LabelSpace,
    settings: IngestSettings,
    mixed: Sequence[Row] = (),
    decided: Iterable[Decided] = (),
    harmless: int | None = None,
) -> Assembled:
    """Return the dataset's rows. Those of `mixed` have their splits already.

    `decided` are the queue's items, and `harmless` is the position of the class that allowing one stands for.
    """
    rows, notes, warnings = RowStore(source), [], []
    if not rows and (settings.columns or not (mixed or settings.queue)):
        raise ModsiftError("The source has a header but no rows.")
    erased, before = Marks(settings.erased), len(rows)
    erased.leave_out(rows)
    if len(rows) < before:
        notes.append(f"Left out {before - len(rows):,} erased rows that the source still holds.")
    if settings.columns and settings.columns.annotator:
        agreement = by_majority(rows, space)
        warnings += [str(agreement)] if agreement else []
    before = len(rows)
    changed = merge(rows, settings.date_order)
    if len(rows) < before:
        notes.append(
            f"Merged {before - len(rows):,} rows that repeat an id; the latest label differs for {changed:,}."
        )
    if settings.columns and settings.columns.context:
        resolve_contexts(rows)
    if rows.given("split").any() and not rows.among("split", [VALIDATION]).any():
        notes.append(
            f"The source has no validation split, so {settings.shares.validation:.0%} of train is used."
        )
    assign_stored_splits(rows, settings.shares)
    if settings.test_weeks:
        before = len(rows)
        start = hold_out_latest(rows, settings.test_weeks, settings.date_order)
        notes.append(f"The test split is the rows after {start:%Y-%m-%d %H:%M} UTC.")
        if len(rows) < before:
            notes.append(
                f"Left out {before - len(rows):,} rows, so that no group is on both sides of that time."
            )
    if settings.queue:
        note, doubts = add_decided(rows, erased.left_of(decided), space, harmless, settings.shares)
        notes, warnings = [*notes, note], warnings + doubts
    if mixed:
        kept = [row for row in mixed if erased.keeps(row.id, row.group, row.text)]
        (same,) = rows.among("key", [row.key for row in kept]).nonzero()
        rows.extend(kept := without_leaks(kept, [*rows.take(same), *kept]))
        sources = dict.fromkeys(str(row.file) for row in mixed)
        notes.append(f"Mixed in {len(kept):,} rows of {', '.join(sources)}.")
    erased.remove_traces(rows)
    if reviews := read_reviews(settings.reviews, space):
        used = apply_reviews(rows, reviews, space)
        rest = (
            f" Not used, as their rows are gone or held out: {len(reviews) - used:,}."
            if used < len(reviews)
            else ""
        )
        notes.append(f"Reviewed texts in training: {used:,}.{rest}")
    return Assembled(rows, notes, warnings + disagreement(settings.reviews, space))
