"""Overlapping exports: one row for each id."""

from functools import reduce

import numpy as np

from modsift.core.errors import ModsiftError, quoted
from modsift.data.rows import Row
from modsift.data.split import text_key
from modsift.data.store import RowStore
from modsift.data.times import read_times

_FEW_EDITS = 10


def _update(old: Row, new: Row) -> Row:
    """The later row wins, but what it leaves empty stays as it was."""
    new = new._replace(group=new.group or old.group, context=new.context or old.context)
    if not new.text.strip():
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
