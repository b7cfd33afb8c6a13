"""From a source's rows to a dataset's: erased, merged, split and reviewed."""

import hashlib
from collections.abc import Iterable, Sequence

from modsift.core.errors import ModsiftError
from modsift.data.holdout import assign_splits, hold_out_latest, without_leaks
from modsift.data.merging import merge
from modsift.data.reviews import apply_reviews, read_reviews
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import LabelSpace
from modsift.data.split import VALIDATION, text_key


def text_mark(text: str) -> str:
    """Return what `ingest.erased` holds for a text and its near-copies."""
    return f"text-{text_key(text)}"


def id_mark(id: str) -> str:
    return f"id-{hashlib.blake2b(id.encode(), digest_size=8).hexdigest()}"


def assemble(
    source: Iterable[Row], space: LabelSpace, settings: IngestSettings, mixed: Sequence[Row] = ()
) -> tuple[list[Row], list[str]]:
    """Return the rows, and a sentence on each thing that was done to them. `mixed` have their splits."""
    rows, notes = list(source), []
    if not rows and (settings.columns or not mixed):
        raise ModsiftError("The source has a header but no rows.")
    if erased := set(settings.erased):
        before = len(rows)
        rows = [
            row
            for row in rows
            if text_mark(row.text) not in erased and not (row.id and id_mark(row.id) in erased)
        ]
        if len(rows) < before:
            notes.append(f"Left out {before - len(rows):,} erased rows that the source still holds.")
    before = len(rows)
    rows, changed = merge(rows, settings.date_order)
    if len(rows) < before:
        notes.append(
            f"Merged {before - len(rows):,} rows that repeat an id; the latest label differs for {changed:,}."
        )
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
    if mixed:
        kept = [row for row in mixed if not erased or text_mark(row.text) not in erased]
        rows += (kept := without_leaks(kept, [*rows, *kept]))
        notes.append(f"Mixed in {len(kept):,} rows of {', '.join(settings.mix)}.")
    if reviews := read_reviews(settings.reviews, space):
        rows = apply_reviews(rows, reviews, space)
        used = len({row.key for row in rows if row.reviewed})
        rest = (
            f" Not used, as their rows are gone or held out: {len(reviews) - used:,}."
            if used < len(reviews)
            else ""
        )
        notes.append(f"Reviewed texts in training: {used:,}.{rest}")
    return rows, notes
