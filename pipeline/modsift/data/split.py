"""Which split a row belongs to: by the source's word, or by a hash.

The keys and the hashes are frozen. A change would move rows from test to training in users' workspaces,
so a different rule needs a new KEY_VERSION and a setting that selects it.
"""

import hashlib
import html
import re
import unicodedata
from collections.abc import Container, Iterable
from itertools import repeat
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from modsift.core.errors import ModsiftError, quoted
from modsift.core.settings import Settings, Share
from modsift.data.rows import Row

if TYPE_CHECKING:
    from modsift.data.store import RowStore

KEY_VERSION = 1
TRAIN, VALIDATION, GATE, TEST = SPLITS = ("train", "validation", "gate", "test")
IGNORED = "ignored"
"""The key in a table's `about` of the warning that its split ignores a time, thread or author."""
_ENTITY = re.compile(r"&#?\w{1,32};")
_INCIDENTAL = re.compile(r"\b(?:https?://|www\.)\S+|(?:\brt:? ?)?(?<!\w)@\w+:?")
_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~‘’“”]")


class SplitShares(Settings):
    """The held-out shares; the rest is for training."""

    test: float = Field(0.1, gt=0)
    gate: Share = 0.1
    validation: float = Field(0.1, gt=0)

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.test + self.gate + self.validation >= 1:
            raise ValueError("the shares leave no rows for training; they must add up to less than 1")
        return self


def _digest(value: str) -> str:
    return hashlib.blake2b(f"{KEY_VERSION}:{value}".encode(), digest_size=8).hexdigest()


def text_key(text: str) -> str:
    """Return a hash shared by texts that differ only in case, spacing, punctuation, links or mentions."""
    plain = unicodedata.normalize(
        "NFKC", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    ).casefold()
    incidental = "@" in plain or "://" in plain or "www." in plain  # a tenth of the pattern's time
    core = _ASCII_PUNCTUATION.sub("", _INCIDENTAL.sub(" ", plain) if incidental else plain).split()
    return _digest(" ".join(core or plain.split()))


def assign(key: str, group: str | None, shares: SplitShares) -> str:
    """Return a row's split, which depends on no other row."""
    position = int(_digest(f"group:{group}") if group else key, 16) / 2**64
    for split, share in ((TEST, shares.test), (GATE, shares.gate), (VALIDATION, shares.validation)):
        if position < share:
            return split
        position -= share
    return TRAIN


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


def assign_splits_in(rows: "RowStore", shares: SplitShares) -> None:
    """Give each row its key and its split: the source's own, or else that of its hash."""
    if (rows.given("group") & rows.given("split")).any():
        _check_groups(rows.read("group", "split"))
    carve = not rows.among("split", [VALIDATION]).any()
    rows.assign("key", map(text_key, rows.values("text")))
    hashed = list(map(assign, rows.values("key"), rows.values("group"), repeat(shares)))
    official = list(map(_is_official, rows.values("split"), hashed, repeat(carve)))
    splits = zip(rows.values("split"), hashed, official, strict=True)
    rows.assign("split", (own if stands else other for own, other, stands in splits))
    rows.assign("official", official)


def assign_splits(rows: Iterable[Row], shares: SplitShares) -> list[Row]:
    """Return some rows that fit in memory, as `assign_splits_in` leaves them."""
    from modsift.data.store import RowStore  # scoring loads no Arrow

    store = RowStore(rows)
    assign_splits_in(store, shares)
    return list(store)


def held_out_keys(rows: Iterable[Row]) -> set[str]:
    return {row.key for row in rows if row.split != TRAIN and row.labels is not None}


def without_leaks(rows: list[Row], held_out: Container[str]) -> list[Row]:
    """Leave out the training rows whose key is held out."""
    return [row for row in rows if row.split != TRAIN or row.key not in held_out]
