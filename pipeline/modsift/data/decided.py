"""Moderators' answers, from review sheets and from the queue, as a dataset's rows."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from modsift.core.arrays import sharing
from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.data.rows import Row
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION, SplitShares, assign, text_key

if TYPE_CHECKING:
    from modsift.data.store import RowStore

FORMAT_VERSION = 1
"""That of a file of reviews, which holds the labels under the hash of each text, without the text."""
Reviews = dict[str, dict[str, bool]]
"""For each text's key, whether it has each label that was judged."""
FILE, ORIGIN = "decisions.jsonl", "the review queue"
_AUDITED, _FOREIGN = "audited_share", "foreign_labels"
MIN_AUDITED = 30
"""With this many comments of each kind in the audit sample, its share of harm is known to about a third."""
_MIN_POOLED = 10
"""A queue that is the main source has no export's share to fall back on, and this many beat a guess."""
MIN_EXAMPLES = 5
"""A rule with fewer decisions is learned as plain harm."""
MIN_SAMPLE = 30
"""A smaller sample may leave a split empty."""
SAMPLE = "queue_sample"
"""In a table's `about`, if a queue is its main source: how many of its decisions are a sample of traffic."""
_NO_SAMPLE = (
    "Too little of the audit sample is decided, so these figures are of the comments that moderators read, "
    "and not of all traffic."
)


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:16]}.json"


def write_reviews(folder: Path, reviews: Reviews) -> Path:
    """The name follows from the content, so DVC sees any change in params.yaml."""
    content = json.dumps({"format_version": FORMAT_VERSION, "labels": reviews}, sort_keys=True).encode()
    path = folder / _name(content)
    with atomic(path) as draft:
        draft.write_bytes(content)
    return path


def _sheets(files: Iterable[str], space: LabelSpace) -> Iterator[Reviews]:
    for path in map(Path, files):
        advice = "Restore it, or take it out of ingest.reviews in params.yaml."
        content = path.read_bytes() if path.is_file() else b""
        if _name(content) != path.name:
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
                if first[key][label] != answers[label]:
                    disputed.add(key)
            first[key] = answers | first.get(key, {})
    if not disputed:
        return []
    return [
        f"Review sheets disagree on {len(disputed):,} of the {len(shared):,} texts that several of them "
        "answer. The sheet that was imported last counts."
    ]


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
    answered = rows.among("key", reviews)
    labelled, training = rows.given("labels"), rows.among("split", [TRAIN])
    held_out = ~training & (labelled | rows.among("official", [True]))
    keys = {row.key for row in rows.take((answered & held_out).nonzero()[0], ["key"])}
    touches = rows.among("key", keys) | sharing(rows.codes("group"), held_out)
    (free,) = (answered & ((training & labelled) | ~touches)).nonzero()
    joined = [with_answers(row, reviews[row.key], space) for row in rows.take(free)]
    rows.put(free, [row._replace(split=TRAIN, reviewed=True) for row in joined])
    return len({row.key for row in joined})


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
    rule: str | None = None
    """The community's rule that the moderator named."""
    audited: bool = False
    """Whether it was drawn for the audit sample. It has no weight until moderators have got that far."""
    pooled: float | None = None
    """Its weight in the larger sample that has the held comments too."""

    @property
    def names(self) -> list[str]:
        """What the moderator said was wrong with it."""
        if not self.harmful:
            return []
        if self.rule:
            return [self.rule.replace("|", "/")]
        # A model of two classes gives its harmful one to every removal, whatever that was for.
        is_choice = len(self.offered) > 2 or OK not in self.offered
        return self.labels if self.labels and is_choice else []


def with_rules(space: LabelSpace, decided: Sequence[Decided], has_export: bool) -> LabelSpace:
    """Give each rule that enough decisions name a class of its own, where the labels are ok and flagged."""
    removed = {text_key(each.text): each.names for each in decided if each.harmful and not each.feedback}
    counts = Counter(name for names in removed.values() for name in names[:1])
    common = sorted(name for name in counts.keys() - {OK, FLAGGED} if counts[name] >= MIN_EXAMPLES)
    if space.labels != [OK, FLAGGED] or not common:
        return space
    has_plain_harm = has_export or any(set(each.names).isdisjoint(common) for each in decided if each.harmful)
    labels = [OK, *common, *[FLAGGED] * has_plain_harm]
    return LabelSpace(task="multiclass" if labels[2:] else "binary", labels=labels)


def _sampled(decided: Sequence[Decided]) -> list[Decided]:
    """Return the pooled sample, unless it is too small to measure anything."""
    sample = [each for each in decided if each.pooled]
    return sample if len(sample) >= MIN_SAMPLE else []


def read_decided(folder: Path) -> Iterator[Decided]:
    if not (folder / FILE).is_file():
        raise ModsiftError(f"{folder / FILE} is missing. If dvc.yaml has no stage `collect`: modsift upgrade")
    with (folder / FILE).open(encoding="utf-8") as file:
        yield from (Decided(**json.loads(line)) for line in file)


def _answers(decided: Decided, space: LabelSpace, harmless: int | None) -> dict[str, bool]:
    """Return what a decision says of each label. The model that was live may have had other labels."""
    named = [label for label in decided.labels or () if label in space.labels]
    chosen = [name for name in decided.names if name in space.labels]
    if not space.exclusive:
        if not decided.harmful:
            return dict.fromkeys(space.labels, False)
        return {
            label: label in named for label in space.labels if decided.labels and label in decided.offered
        }
    if harmless is not None and (space.task == "binary" or not decided.harmful):
        named = [space.labels[1 - harmless if decided.harmful else harmless]]
    elif decided.harmful and FLAGGED in space.labels:
        named = chosen[:1] or [FLAGGED]  # a rare rule, or none, is plain harm
    elif chosen:
        named = chosen[:1] if space.labels[0] == OK else chosen
    return {label: label in named for label in space.labels} if len(named) == 1 else {}


def _held_out_split(key: str, shares: SplitShares) -> str:
    """The audit sample is all held out. A text that an export would hold out gets the same split here."""
    split = assign(key, None, shares)
    if split != TRAIN:
        return split
    position = int(hashlib.blake2b(f"audit:{key}".encode(), digest_size=8).hexdigest(), 16) / 2**64
    position *= shares.test + shares.gate + shares.validation
    if position < shares.test:
        return TEST
    return GATE if position < shares.test + shares.gate else VALIDATION


def _as_main_source(decided: Sequence[Decided], is_alone: bool) -> list[Decided]:
    """Give each decision its weight in the pooled sample. With no sample and no export, each counts once."""
    if _sampled(decided):
        return [each._replace(weight=each.pooled) for each in decided]
    return [each._replace(weight=1 if is_alone else None) for each in decided]


def _split_as_an_export(sample: list[Row], shares: SplitShares) -> list[Row]:
    """Split by a hash of its own, since traffic may replay one split of an export.

    Nobody is there to mend a run that cannot start. So a label with very few rows keeps them all for
    training, and a split that chance has left empty takes a text.
    """
    labels = {row.key: row.labels or [] for row in sample}
    counts = Counter(label for own in labels.values() for label in own)
    free = [key for key, own in labels.items() if all(counts[label] > MIN_EXAMPLES for label in own)]
    splits = {key: assign(key, f"queue:{key}", shares) for key in free}
    spare = [key for key in free if splits[key] == TRAIN]
    for split in (VALIDATION, TEST):
        if spare and split not in splits.values():
            splits[spare.pop()] = split
    return [row._replace(split=splits.get(row.key, TRAIN)) for row in sample]


def add_decided(
    rows: "RowStore",
    decided: Sequence[Decided],
    space: LabelSpace,
    harmless: int | None,
    shares: SplitShares,
    queue_first: bool = False,
) -> tuple[str, list[str]]:
    """Add the decisions to rows that have their splits. Those that are in no sample only train.

    Feedback counts only for a text that neither the rows nor a moderator have labelled.
    Return a note on what was added, and any warnings.
    """
    doubts = [_NO_SAMPLE] if queue_first and not (rows or _sampled(decided)) else []
    if queue_first:
        decided = _as_main_source(decided, not rows)
    else:
        # The others would train now, and be held out once moderators have got that far.
        decided = [each for each in decided if each.weight or not each.audited]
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
        answers = _answers(each, space, harmless)
        if not answers:
            unusable += 1
            continue
        row = Row(line, each.text, None, id=each.id, time=each.time, file=ORIGIN, key=key)
        row = row._replace(context=each.parent, features=each.features, split=TRAIN)
        if each.weight and row.key not in labelled:
            split = _held_out_split(row.key, shares)
            sample.append(with_answers(row, answers, space)._replace(split=split, weight=each.weight))
        else:
            chosen[row.key], reviews[row.key] = row, reviews.get(row.key, {}) | answers
    if queue_first:
        sample = _split_as_an_export(sample, shares)
    # Beside an export, a row of the sample counts as one of the export's does, on average.
    mean = sum(row.weight for row in sample) / max(len(sample), 1)
    rows.extend(row._replace(weight=row.weight / mean) for row in sample)
    rows.extend(row for key, row in chosen.items() if key not in present)
    training = apply_reviews(rows, reviews, space)
    note = _note(training, sample, len(reviews) - training, outranked)
    return note, [*doubts, *_warnings(decided, unusable)]


def _note(training: int, sample: list[Row], held_out: int, outranked: int) -> str:
    splits = Counter(row.split for row in sample)
    counts = ", ".join(f"{split} {splits[split]:,}" for split in (VALIDATION, GATE, TEST))
    note = f"From the queue: {training + splits[TRAIN]:,} decisions train, and the sample gives {counts}."
    if held_out:
        note += f" Not used, as their texts are held out: {held_out:,}."
    if outranked:
        note += f" Feedback not used, as the export or a moderator labels its text: {outranked:,}."
    return note


def _warnings(decided: Iterable[Decided], unusable: int) -> Iterator[str]:
    if disputed := sum(each.disputed for each in decided):
        yield (
            f"Moderators disagree on {disputed:,} comments of the queue, and the latest decision counts. "
            "The review page's search lists them."
        )
    if unusable:
        yield f"{unusable:,} decisions of the queue name none of this dataset's labels, and teach nothing."


def standing(decided: Sequence[Decided], foreign: Iterable[str], queue_first: bool = False) -> dict[str, str]:
    """Return the entries for a queue's decisions, and for the labels that only public corpora have."""
    labels = list(foreign)
    entries = {_FOREIGN: json.dumps(labels)} if labels else {}
    if queue_first:
        decided = [each._replace(weight=each.pooled) for each in _sampled(decided)]
        entries[SAMPLE] = str(len(decided))
    harmful = [each.weight for each in decided if each.weight and each.harmful]
    harmless = [each.weight for each in decided if each.weight and not each.harmful]
    if min(len(harmless), len(harmful)) >= (_MIN_POOLED if queue_first else MIN_AUDITED):
        entries[_AUDITED] = f"{sum(harmful) / sum(harmful + harmless):.6g}"
    return entries


def audited_share(about: Mapping[str, str]) -> float | None:
    return float(about[_AUDITED]) if _AUDITED in about else None


def foreign_labels(about: Mapping[str, str]) -> list[str]:
    return json.loads(about.get(_FOREIGN, "[]"))
