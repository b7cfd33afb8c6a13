"""Overlapping exports: one row for each id."""

import math
from collections import Counter, defaultdict
from functools import reduce

from modsift.core.errors import ModsiftError, quoted
from modsift.data.rows import Row
from modsift.data.split import text_key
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


def _check_identity(versions: list[list[Row]]) -> None:
    """A few comments are edited. If most are, each file has numbered its rows from 1."""
    edited = [rows for rows in versions if len({text_key(row.text) for row in rows if row.text.strip()}) > 1]
    if sum(len(rows) - 1 for rows in edited) >= _FEW_EDITS and 2 * len(edited) > len(versions):
        first, *_, last = edited[0]
        raise ModsiftError(
            f"Most repeated ids are on different texts, such as {quoted(first.id or '')} ({first.place}; "
            f"{last.place}). Name a column that identifies a comment in every file, or merge nothing "
            "with --id ''."
        )


def merge(rows: list[Row], date_order: str | None) -> tuple[list[Row], int]:
    """Return the merged rows, and how many of them had their label changed.

    Rows are ordered by time, and then by file and line. One with no time is the earliest.
    """
    copies = Counter(row.id for row in rows if row.id)
    repeated = [position for position, row in enumerate(rows) if row.id and copies[row.id] > 1]
    if not repeated:
        return rows, 0
    times = [-math.inf if time is None else time for time in read_times(rows, date_order)]
    versions: dict[str | None, list[Row]] = defaultdict(list)
    for position in sorted(repeated, key=times.__getitem__):
        versions[rows[position].id].append(rows[position])
    _check_identity(list(versions.values()))
    merged = {id: reduce(_update, each) for id, each in versions.items()}
    changed = sum(
        len({frozenset(row.labels) for row in each if row.labels is not None}) > 1
        for each in versions.values()
    )
    return [merged.pop(row.id, row) for row in rows if row.id in merged or row.id not in versions], changed
