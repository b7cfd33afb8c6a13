"""Giving each row its split: by the source's word, or by hash."""

from collections.abc import Iterable
from itertools import repeat
from typing import TYPE_CHECKING

from modsift.core.errors import ModsiftError, quoted
from modsift.data.rows import Row
from modsift.data.split import TRAIN, VALIDATION, SplitShares, assign, text_key

if TYPE_CHECKING:
    from modsift.data.store import RowStore


def _check_groups(rows: Iterable[Row]) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        if row.group and row.split and (other := first.setdefault(row.group, row)).split != row.split:
            raise ModsiftError(
                f"The group {quoted(row.group)} is in {other.split} ({other.place}) and in {row.split} "
                f"({row.place}). Correct the split column, or use only one of --split and --group."
            )


def _is_official(own: str | None, hashed: str, carve: bool) -> bool:
    """A source that has splits, but none for validation, gives up that share of its training rows."""
    return own is not None and not (carve and (own, hashed) == (TRAIN, VALIDATION))


def assign_splits(rows: Iterable[Row], shares: SplitShares) -> list[Row]:
    """Return the rows with their keys and splits."""
    rows = list(rows)
    _check_groups(rows)
    carve = not any(row.split == VALIDATION for row in rows)
    placed = []
    for row in rows:
        hashed = assign(key := text_key(row.text), row.group, shares)
        official = _is_official(row.split, hashed, carve)
        placed.append(row._replace(key=key, split=row.split if official else hashed, official=official))
    return placed


def assign_stored_splits(rows: "RowStore", shares: SplitShares) -> None:
    """Do the same in a store, a column at a time."""
    if (rows.given("group") & rows.given("split")).any():
        _check_groups(rows.read("group", "split"))
    carve = not rows.among("split", [VALIDATION]).any()
    rows.assign("key", map(text_key, rows.values("text")))
    hashed = list(map(assign, rows.values("key"), rows.values("group"), repeat(shares)))
    official = list(map(_is_official, rows.values("split"), hashed, repeat(carve)))
    splits = zip(rows.values("split"), hashed, official, strict=True)
    rows.assign("split", (own if stands else other for own, other, stands in splits))
    rows.assign("official", official)


def without_leaks(rows: list[Row], others: Iterable[Row]) -> list[Row]:
    """Leave out the training rows whose text is held out, with a label, among `others`."""
    held_out = {row.key for row in others if row.split != TRAIN and row.labels is not None}
    return [row for row in rows if row.split != TRAIN or row.key not in held_out]
