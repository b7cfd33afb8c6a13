"""From a source's rows to a dataset's: erased, voted on, merged, split and reviewed."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from modsift.core.errors import ModsiftError, quoted
from modsift.data import authors
from modsift.data.decided import Decided, add_decided, apply_reviews, disagreement, read_reviews
from modsift.data.erasure.marks import Marks
from modsift.data.records import resolve_contexts
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import LabelSpace
from modsift.data.split import VALIDATION, assign_splits_in, held_out_keys, text_key, without_leaks
from modsift.data.store import RowStore
from modsift.data.times import hold_out_latest, read_times

_FEW_EDITS = 10


def _update(old: Row, new: Row) -> Row:
    """The later row wins, but what it leaves empty stays as it was."""
    new = new._replace(group=new.group or old.group, context=new.context or old.context)
    if not new.text.strip():
        # A platform that blanks a comment blanks its author too.
        new = new._replace(author=old.author, author_name=old.author_name, bot=old.bot)
        new = new._replace(
            text=old.text, placeholder=old.placeholder or (new.placeholder and not old.text.strip())
        )
    if old.labels is None or new.unknown_label:
        return new
    if new.labels is None:
        return new._replace(labels=old.labels, missing=old.missing, split=new.split or old.split)
    gaps = new.missing or []
    return new._replace(
        labels=new.labels + [label for label in gaps if label in old.labels],
        missing=[label for label in gaps if label in (old.missing or [])] or None,
    )


class _Merger:
    """Joins the versions of one id after another, and counts how they differ."""

    def __init__(self) -> None:
        self.ids = self.relabelled = self.edited = self.edits = 0
        self._example: list[Row] = []

    def __call__(self, versions: list[Row]) -> Row:
        texts = {row.text for row in versions if row.text.strip()}
        if len(texts) > 1 and len(set(map(text_key, texts))) > 1:
            self.edited, self.edits = self.edited + 1, self.edits + len(versions) - 1
            self._example = self._example or versions
        self.ids += 1
        self.relabelled += len({frozenset(row.labels) for row in versions if row.labels is not None}) > 1
        return reduce(_update, versions)

    def check_identity(self) -> None:
        """A few comments are edited. If most are, each file has numbered its rows from 1."""
        if self.edits >= _FEW_EDITS and 2 * self.edited > self.ids:
            first, *_, last = self._example
            raise ModsiftError(
                f"Most repeated ids are on different texts, such as {quoted(first.id or '')} ({first.place}; "
                f"{last.place}). Name a column that identifies a comment in every file, or merge nothing "
                "with --id ''."
            )


def merge(rows: RowStore, date_order: str | None) -> int:
    """Leave one row for each id, and return how many of them had their label changed.

    Rows are ordered by time, and then by file and line. One with no time is the earliest.
    """
    ids, merger = np.where(rows.among("id", [""]), -1, rows.codes("id")), _Merger()
    if np.bincount(ids[ids >= 0]).max(initial=0) > 1:
        rows.collapse(ids, merger, read_times(rows, date_order))
        merger.check_identity()
    return merger.relabelled


class Agreement(NamedTuple):
    comments: int
    """Those that several annotators labelled."""
    undecided: int
    observed: float
    alpha: float

    def __str__(self) -> str:
        return (
            f"{self.comments:,} comments have several annotators, and were decided by majority. "
            f"Two of them agree {self.observed:.0%} of the time (Krippendorff's alpha {self.alpha:.2f}). "
            f"With no majority, and so unlabelled: {self.undecided:,}."
        )


def krippendorff(units: Sequence[Counter[Hashable]]) -> tuple[float, float]:
    """Return the observed agreement and alpha for nominal values, given each unit's two or more votes."""
    totals = Counter[Hashable]()
    for unit in units:
        totals.update(unit)
    votes = totals.total()
    observed = sum(n * (n - 1) / (unit.total() - 1) for unit in units for n in unit.values()) / votes
    expected = sum(n * (n - 1) for n in totals.values()) / (votes * (votes - 1))
    return observed, (observed - expected) / (1 - expected) if expected < 1 else 1.0


def _majority(votes: list[Row], space: LabelSpace) -> Row:
    yes = Counter(label for row in votes for label in row.labels or ())
    judges = {label: sum(label not in (row.missing or ()) for row in votes) for label in space.labels}
    labels = [label for label in space.labels if 2 * yes[label] > judges[label]]
    tied = [label for label in space.labels if 2 * yes[label] == judges[label]]
    if space.exclusive:
        return votes[0]._replace(labels=labels or None)
    return votes[0]._replace(labels=labels if len(tied) < len(space.labels) else None, missing=tied or None)


def _comment(row: Row) -> int:
    return hash(((row.file or "").lower().partition(".zip/")[0], row.id, row.text))


def by_majority(rows: RowStore, space: LabelSpace) -> Agreement | None:
    """Leave one row for each comment of each export. An annotator's last label counts.

    An export is a file, or a zip with a file for each annotator. A later one corrects it in `merge`.
    """
    units, undecided = list[Counter[Hashable]](), 0
    alike: dict[Hashable, Counter[Hashable]] = {}  # millions of comments have few different tallies

    def decide(labels: list[Row]) -> Row:
        nonlocal undecided
        ballot = {row.annotator or number: row for number, row in enumerate(labels)}.values()
        votes = [row for row in ballot if row.labels is not None]
        if len(votes) < 2:
            return max(ballot, key=lambda row: (row.labels is not None, bool(row.unknown_label)))
        unit = Counter[Hashable](frozenset(row.labels or ()) for row in votes)
        units.append(alike.setdefault(frozenset(unit.items()), unit))
        decided = _majority(votes, space)
        undecided += decided.labels is None
        return decided

    comments = np.fromiter(map(_comment, rows.read("id", "text")), np.int64)
    rows.collapse(np.where(rows.written(), np.unique(comments, return_inverse=True)[1], -1), decide)
    return Agreement(len(units), undecided, *krippendorff(units)) if units else None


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
    unwanted = authors.spellings(rows, settings.without_authors)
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
    # Only now, since a reply to a bot keeps its parent.
    notes += authors.leave_out(rows, unwanted, settings) + authors.prolific(rows)
    if rows.given("split").any() and not rows.among("split", [VALIDATION]).any():
        notes.append(
            f"The source has no validation split, so {settings.shares.validation:.0%} of train is used."
        )
    assign_splits_in(rows, settings.shares)
    if settings.test_weeks:
        before = len(rows)
        start = hold_out_latest(rows, settings.test_weeks, settings.date_order)
        notes.append(f"The test split is the rows after {start:%Y-%m-%d %H:%M} UTC.")
        if len(rows) < before:
            notes.append(
                f"Left out {before - len(rows):,} rows, so that no group is on both sides of that time."
            )
    if settings.queue:
        left = erased.left_of(decided)
        note, doubts = add_decided(rows, left, space, harmless, settings.shares, settings.queue_first)
        notes, warnings = [*notes, note], warnings + doubts
    if mixed:
        kept = [row for row in mixed if erased.keeps(row.id, row.group, row.text)]
        (same,) = rows.among("key", [row.key for row in kept]).nonzero()
        kept = without_leaks(kept, held_out_keys([*rows.take(same), *kept]))
        rows.extend(kept)
        sources = dict.fromkeys(str(row.file) for row in mixed)
        notes.append(f"Mixed in {len(kept):,} rows of {', '.join(sources)}.")
    erased.remove_traces(rows)
    if reviews := read_reviews(settings.reviews, space):
        used = apply_reviews(rows, reviews, space)
        notes.append(f"Reviewed texts in training: {used:,}.")
        if used < len(reviews):
            notes[-1] += f" Not used, as their rows are gone or held out: {len(reviews) - used:,}."
    return Assembled(rows, notes, warnings + disagreement(settings.reviews, space))
