"""Seven public corpora as one, in English and Portuguese, with four labels. Each judges only some of them."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from modsift.data.catalog import parsers, subtypes
from modsift.data.catalog.parsers import Read, Rows, records
from modsift.data.holdout import assign_splits, without_leaks
from modsift.data.rows import Row
from modsift.data.space import FLAGGED
from modsift.data.split import SPLITS, TRAIN, SplitShares

LABELS = ["toxicity", "identity_attack", "insult", "threat"]
HELD_OUT_ROWS = 400
"""Of each corpus, in each split."""

Verdict = tuple[bool | None, bool | None, bool | None, bool | None]
"""For each label. None is not judged."""


def _convabuse(read: Read) -> Rows:
    kinds = {
        "identity": ("type.ableism", "type.homophobic", "type.racist", "type.sexist", "type.transphobic"),
        "insult": ("type.intellectual",),
    }
    votes: dict[str, list[dict[str, str]]] = {}
    for _, record in records(read("ConvAbuseEMNLPfull.csv")):
        votes.setdefault(record["user"], []).append(record)
    for row in parsers.convabuse(read):
        found = [
            kind
            for kind, columns in kinds.items()
            if fmean(any(each[name] == "1" for name in columns) for each in votes[row.text]) >= 0.5
        ]
        yield row._replace(labels=[*(row.labels or []), *found])


class Part(NamedTuple):
    parse: Callable[[Read], Rows]
    judge: Callable[[set[str]], Verdict]
    rows: int
    """The most for training, which keeps it under half an hour on two cores."""
    copies: int = 1


_TOLD_BR_HATE = {"homophobia", "racism", "misogyny", "xenophobia"}
PARTS = {
    "davidson": Part(
        parsers.davidson_classes, lambda has: ("neither" not in has, "hate" in has, None, None), 3000
    ),
    "olid": Part(parsers.olid, lambda has: (FLAGGED in has, None, None, None), 3000),
    # These two judge no other abuse. With only their hate as toxic, all talk of a group would seem to be.
    "edos": Part(subtypes.edos_categories, lambda has: (None, bool(has), None, "threats" in has), 4000),
    # The only English corpus that covers many groups has under a thousand rows.
    "ethos": Part(
        subtypes.ethos_categories,
        lambda has: (None, bool(has), None, "violence" in has),
        1000,
        3,
    ),
    "convabuse": Part(
        _convabuse, lambda has: (FLAGGED in has, "identity" in has, "insult" in has or None, None), 2000
    ),
    "told-br": Part(
        parsers.told_br_categories,
        lambda has: (bool(has), bool(has & _TOLD_BR_HATE), "insult" in has, None),
        6000,
    ),
    "tupy": Part(subtypes.tupy_categories, lambda has: (bool(has), "hate" in has, None, None), 3000),
}


def _judged(row: Row, part: Part, name: str) -> Row:
    verdict = part.judge(set(row.labels or ()))
    if verdict[0] is False:  # what is not toxic is none of its kinds
        verdict = (False, False, False, False)
    return row._replace(
        labels=[label for label, says in zip(LABELS, verdict, strict=True) if says],
        missing=[label for label, says in zip(LABELS, verdict, strict=True) if says is None] or None,
        id=None,
        group=None,
        file=name,
    )


def _sample(rows: list[Row], most: int) -> list[Row]:
    """Choose by hash, but give up to half of the places to the scarce labels, threats first."""
    rows = sorted(rows, key=lambda row: row.key[::-1])  # the start of the key decides the split
    scarce = [row for row in rows if {"identity_attack", "threat"}.intersection(row.labels or ())]
    scarce.sort(key=lambda row: "threat" not in (row.labels or ()))
    others = [row for row in rows if not {"identity_attack", "threat"}.intersection(row.labels or ())]
    return (scarce[: most // 2] + others)[:most]


def general(reader: Callable[[str], Read]) -> Rows:
    """Each row keeps the split that it has in its own corpus, so their test splits stay unseen."""
    placed = {name: assign_splits(part.parse(reader(name)), SplitShares()) for name, part in PARTS.items()}
    held_out = [row for rows in placed.values() for row in rows]
    for name, part in PARTS.items():
        rows = [_judged(row, part, name) for row in without_leaks(placed[name], held_out)]
        for split in SPLITS:
            most, copies = (part.rows, part.copies) if split == TRAIN else (HELD_OUT_ROWS, 1)
            yield from _sample([row for row in rows if row.split == split], most) * copies
