"""From a source's rows to a dataset's: erased, voted on, merged, split and reviewed."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from modsift.core.errors import ModsiftError
from modsift.data.context import with_contexts
from modsift.data.decided import Decided, with_decided
from modsift.data.holdout import assign_splits, hold_out_latest, without_leaks
from modsift.data.merging import merge
from modsift.data.reviews import apply_reviews, disagreement, read_reviews
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import LabelSpace
from modsift.data.split import VALIDATION, text_key
from modsift.data.voting import by_majority


def text_mark(text: str) -> str:
    """Return what `ingest.erased` holds for a text and its near-copies."""
    return f"text-{text_key(text)}"


def id_mark(id: str) -> str:
    return f"id-{hashlib.blake2b(id.encode(), digest_size=8).hexdigest()}"


class Assembled(NamedTuple):
    rows: list[Row]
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
    rows, notes, warnings = list(source), [], []
    if not rows and (settings.columns or not (mixed or settings.queue)):
        raise ModsiftError("The source has a header but no rows.")
    if erased := set(settings.erased):
        before = len(rows)
        rows = [
            row._replace(context=None) if row.context and text_mark(row.context) in erased else row
            for row in rows
            if text_mark(row.text) not in erased and not (row.id and id_mark(row.id) in erased)
        ]
        if len(rows) < before:
            notes.append(f"Left out {before - len(rows):,} erased rows that the source still holds.")
    if settings.columns and settings.columns.annotator:
        rows, agreement = by_majority(rows, space)
        warnings += [str(agreement)] if agreement else []
    before = len(rows)
    rows, changed = merge(rows, settings.date_order)
    if len(rows) < before:
        notes.append(
            f"Merged {before - len(rows):,} rows that repeat an id; the latest label differs for {changed:,}."
        )
    if settings.columns and settings.columns.context:
        rows = with_contexts(rows)
    if any(row.split for row in rows) and not any(row.split == VALIDATION for row in rows):
        notes.append(
            f"The source has no validation split, so {settings.shares.validation:.0%} of train is used."
        )
    rows = assign_splits(rows, settings.shares)
    if settings.test_weeks:
        before = len(rows)
        rows, start = hold_out_latest(rows, settings.test_weeks, settings.date_order)
        notes.append(f"The test split is the rows after {start:%Y-%m-%d %H:%M} UTC.")
        if len(rows) < before:
            notes.append(
                f"Left out {before - len(rows):,} rows, so that no group is on both sides of that time."
            )
    if settings.queue:
        left = [
            each._replace(parent=None) if each.parent and text_mark(each.parent) in erased else each
            for each in decided
            if erased.isdisjoint([text_mark(each.text), id_mark(each.id)])
        ]
        rows, note, doubts = with_decided(rows, left, space, harmless, settings.shares)
        notes, warnings = notes + note, warnings + doubts
    if mixed:
        kept = [row for row in mixed if not erased or text_mark(row.text) not in erased]
        rows += (kept := without_leaks(kept, [*rows, *kept]))
        sources = dict.fromkeys(str(row.file) for row in mixed)
        notes.append(f"Mixed in {len(kept):,} rows of {', '.join(sources)}.")
    if reviews := read_reviews(settings.reviews, space):
        rows = apply_reviews(rows, reviews, space)
        used = len({row.key for row in rows if row.reviewed} & reviews.keys())
        rest = (
            f" Not used, as their rows are gone or held out: {len(reviews) - used:,}."
            if used < len(reviews)
            else ""
        )
        notes.append(f"Reviewed texts in training: {used:,}.{rest}")
    return Assembled(rows, notes, warnings + disagreement(settings.reviews, space))
