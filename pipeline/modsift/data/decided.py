"""Moderators' decisions from the review queue as a dataset's rows, and what they show of its traffic."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from modsift.core.errors import ModsiftError
from modsift.data.reviews import Reviews, apply_reviews, with_answers
from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION, SplitShares, assign, text_key

if TYPE_CHECKING:
    from modsift.data.store import RowStore

FILE, ORIGIN = "decisions.jsonl", "the review queue"
_AUDITED, _FOREIGN = "audited_share", "foreign_labels"
MIN_AUDITED = 30
"""With this many comments of each kind in the audit sample, its share of harm is known to about a third."""


class Decided(NamedTuple):
    id: str
    text: str
    parent: str | None
    features: dict[str, str] | None
    time: str
    harmful: bool
    labels: list[str] | None
    """None for a removal that names no label."""
    offered: list[str]
    """The labels from which the moderator chose."""
    weight: float | None
    """For the audit sample only: how many comments of all traffic this one stands for."""
    disputed: bool
    feedback: bool = False
    """Whether a client suggested it, and no moderator has decided."""


def read_decided(folder: Path) -> Iterator[Decided]:
    if not (folder / FILE).is_file():
        raise ModsiftError(f"{folder / FILE} is missing. If dvc.yaml has no stage `collect`: modsift upgrade")
    with (folder / FILE).open(encoding="utf-8") as file:
        yield from (Decided(**json.loads(line)) for line in file)


def _answers(decided: Decided, space: LabelSpace, harmless: int | None) -> dict[str, bool]:
    """Return what a decision says of each label. The model that was live may have had other labels."""
    named = [label for label in decided.labels or () if label in space.labels]
    if not space.exclusive:
        if not decided.harmful:
            return dict.fromkeys(space.labels, False)
        return {
            label: label in named for label in space.labels if decided.labels and label in decided.offered
        }
    if harmless is not None and (space.task == "binary" or not decided.harmful):
        named = [space.labels[1 - harmless if decided.harmful else harmless]]
    return {label: label in named for label in space.labels} if len(named) == 1 else {}


def _held_out_split(key: str, shares: SplitShares) -> str:
    """The audit sample is all held out. A text that an export would hold out gets the same split here."""
    if (split := assign(key, None, shares)) != TRAIN:
        return split
    position = int(hashlib.blake2b(f"audit:{key}".encode(), digest_size=8).hexdigest(), 16) / 2**64
    position *= shares.test + shares.gate + shares.validation
    return TEST if position < shares.test else GATE if position < shares.test + shares.gate else VALIDATION


def add_decided(
    rows: "RowStore", decided: Sequence[Decided], space: LabelSpace, harmless: int | None, shares: SplitShares
) -> tuple[str, list[str]]:
    """Add the decisions to rows that have their splits. Those that the model chose for review only train.

    Feedback counts only for a text that neither the rows nor a moderator have labelled.
    Return a note on what was added, and any warnings.
    """
    sample, chosen, reviews = list[Row](), dict[str, Row](), Reviews()
    unusable = outranked = 0
    keys = [text_key(each.text) for each in decided]
    (same,) = rows.among("key", keys).nonzero()
    copies = rows.take(same, ["key", "labels"])
    present, labelled = {row.key for row in copies}, {row.key for row in copies if row.labels is not None}
    settled = labelled | {key for key, each in zip(keys, decided, strict=True) if not each.feedback}
    for line, (key, each) in enumerate(zip(keys, decided, strict=True), start=1):
        if each.feedback and key in settled:
            outranked += 1
            continue
        if not (answers := _answers(each, space, harmless)):
            unusable += 1
            continue
        row = Row(line, each.text, None, id=each.id, time=each.time, file=ORIGIN, key=key)
        row = row._replace(context=each.parent, features=each.features, split=TRAIN)
        if each.weight and row.key not in labelled:
            split = _held_out_split(row.key, shares)
            sample.append(with_answers(row, answers, space)._replace(split=split, weight=each.weight))
        else:
            chosen[row.key], reviews[row.key] = row, reviews.get(row.key, {}) | answers
    # Beside an export, a row of the sample counts as one of the export's does, on average.
    mean = sum(row.weight for row in sample) / max(len(sample), 1)
    rows.extend(row._replace(weight=row.weight / mean) for row in sample)
    rows.extend(row for key, row in chosen.items() if key not in present)
    training = apply_reviews(rows, reviews, space)
    return _note(training, sample, len(reviews) - training, outranked), list(_warnings(decided, unusable))


def _note(training: int, sample: list[Row], held_out: int, outranked: int) -> str:
    splits = Counter(row.split for row in sample)
    return (
        f"From the queue: {training:,} decisions train, and the audit sample gives "
        + ", ".join(f"{split} {splits[split]:,}" for split in (VALIDATION, GATE, TEST))
        + "."
        + f" Not used, as their texts are held out: {held_out:,}." * bool(held_out)
        + f" Feedback not used, as the export or a moderator labels its text: {outranked:,}."
        * bool(outranked)
    )


def _warnings(decided: Iterable[Decided], unusable: int) -> Iterator[str]:
    if disputed := sum(each.disputed for each in decided):
        yield (
            f"Moderators disagree on {disputed:,} comments of the queue, and the latest decision counts. "
            "The review page's search lists them."
        )
    if unusable:
        yield f"{unusable:,} decisions of the queue name none of this dataset's labels, and teach nothing."


def standing(decided: Sequence[Decided], foreign: Iterable[str]) -> dict[str, str]:
    """Return the entries for a queue's decisions, and for the labels that only public corpora have."""
    entries = {_FOREIGN: json.dumps(labels)} if (labels := list(foreign)) else {}
    harmless, harmful = (
        [each.weight for each in decided if each.weight and each.harmful == kind] for kind in (False, True)
    )
    if min(len(harmless), len(harmful)) >= MIN_AUDITED:
        entries[_AUDITED] = f"{sum(harmful) / sum(harmful + harmless):.6g}"
    return entries


def audited_share(about: Mapping[str, str]) -> float | None:
    return float(about[_AUDITED]) if _AUDITED in about else None


def foreign_labels(about: Mapping[str, str]) -> list[str]:
    return json.loads(about.get(_FOREIGN, "[]"))
