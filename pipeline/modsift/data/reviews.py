"""Labels from review sheets. They are stored under the hash of a text, without the text."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from modsift.core.arrays import sharing
from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN

if TYPE_CHECKING:
    from modsift.data.store import RowStore

FORMAT_VERSION = 1

Reviews = dict[str, dict[str, bool]]
"""For each text's key, whether it has each label that was judged."""


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:16]}.json"


def write_reviews(folder: Path, reviews: Reviews) -> Path:
    """The name follows from the content, so DVC sees any change in params.yaml."""
    content = json.dumps({"format_version": FORMAT_VERSION, "labels": reviews}, sort_keys=True).encode()
    with atomic(path := folder / _name(content)) as draft:
        draft.write_bytes(content)
    return path


def _sheets(files: Iterable[str], space: LabelSpace) -> Iterator[Reviews]:
    for path in map(Path, files):
        advice = "Restore it, or take it out of ingest.reviews in params.yaml."
        if not path.is_file() or _name(content := path.read_bytes()) != path.name:
            raise ModsiftError(f"{path} is missing or has been edited. {advice}")
        stored = json.loads(content)
        if stored["format_version"] != FORMAT_VERSION:
            raise ModsiftError(f"{path} has format {stored['format_version']}. Upgrade modsift.")
        for answers in stored["labels"].values():
            if gone := answers.keys() - space.labels:
                raise ModsiftError(f"{path} has the label '{min(gone)}', and the dataset does not. {advice}")
        yield stored["labels"]


def read_reviews(files: Iterable[str], space: LabelSpace) -> Reviews:
    reviews: Reviews = {}
    for sheet in _sheets(files, space):
        reviews |= {key: reviews.get(key, {}) | answers for key, answers in sheet.items()}
    return reviews


def disagreement(files: Iterable[str], space: LabelSpace) -> list[str]:
    """Return a warning if two sheets answer differently for one text."""
    first, shared, disputed = Reviews(), set[str](), set[str]()
    for sheet in _sheets(files, space):
        for key, answers in sheet.items():
            for label in answers.keys() & first.get(key, {}).keys():
                shared.add(key)
                disputed.update([key] * (first[key][label] != answers[label]))
            first[key] = answers | first.get(key, {})
    return [
        f"Review sheets disagree on {len(disputed):,} of the {len(shared):,} texts that several of them "
        "answer. The sheet that was imported last counts."
    ] * bool(disputed)


def with_answers(row: Row, answers: dict[str, bool], space: LabelSpace) -> Row:
    if not space.exclusive and row.labels is not None:
        answers = {
            label: label in row.labels for label in space.labels if label not in (row.missing or [])
        } | answers
    missing = [label for label in space.labels if label not in answers] if not space.exclusive else []
    labels = [label for label in space.labels if answers.get(label)]
    return row._replace(labels=labels, missing=missing or None, unknown_label=None)


def apply_reviews(rows: "RowStore", reviews: Reviews, space: LabelSpace) -> int:
    """Reviewed rows join the training split, unless that would touch a held-out row, its text or its group.

    They were chosen for being hard, so metrics measured on them would mislead. Return how many texts joined.
    """
    answered, labelled, training = (
        rows.among("key", reviews),
        rows.given("labels"),
        rows.among("split", [TRAIN]),
    )
    held_out = ~training & (labelled | rows.among("official", [True]))
    keys = {row.key for row in rows.take((answered & held_out).nonzero()[0], ["key"])}
    touches = rows.among("key", keys) | sharing(rows.codes("group"), held_out)
    (free,) = (answered & ((training & labelled) | ~touches)).nonzero()
    joined = [with_answers(row, reviews[row.key], space) for row in rows.take(free)]
    rows.put(free, [row._replace(split=TRAIN, reviewed=True) for row in joined])
    return len({row.key for row in joined})
