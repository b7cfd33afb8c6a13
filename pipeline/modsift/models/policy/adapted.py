"""Policies that are ready to score, alone or together, and their model card."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from modsift.core.errors import ModsiftError
from modsift.core.text import escape_markdown
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.models.policy.model import Classifier
from modsift.models.policy.settings import Rule, Settings


class Accuracy(TypedDict):
    """How many examples of one class were judged right when each was held out."""

    examples: int
    right: int
    interval: list[float]


class PolicyRecord(TypedDict):
    start: str
    terms: list[str]
    cross_validation: dict[str, Accuracy]


def evidence(record: PolicyRecord) -> list[str]:
    """Return which start was used, and how little the examples show."""
    lines, judged = [f"It began from {record['start']}."], record["cross_validation"]
    if not judged:
        return [
            *lines,
            "It had no examples, so nothing is known of its accuracy. Eight of each kind help most.",
        ]
    for name, each in judged.items():
        lines.append(
            f"Of {each['examples']} {name} examples, each held out in turn, it got {each['right']} right. "
            "The true share may be anywhere from {:.0%} to {:.0%}.".format(*each["interval"])
        )
    if OK not in judged:
        lines.append("No example is ok, so everyday comments stood in. Its false alarms are not measured.")
    if FLAGGED not in judged:
        lines.append("No example is flagged, so what it misses is not measured.")
    return [*lines, "Real posts differ from chosen examples, so have people check its verdicts."]


def _quoted(rule: Rule) -> Iterator[str]:
    if not rule.listed:
        yield from (f"> - {escape_markdown(each)}" for each in rule.sentences)
    for listed in rule.listed:
        yield f"> - **{escape_markdown(listed.title)}**"
        if listed.sentences != [listed.name]:
            yield from (f">   - {escape_markdown(each)}" for each in listed.sentences)


def policy_card(rules: list[Rule], records: dict[str, PolicyRecord]) -> str:
    lines = []
    for rule in rules:
        record = records[rule.name]
        lines += [f"# The policy {escape_markdown(rule.name)}\n", *_quoted(rule)]
        lines += ["", *(f"- {escape_markdown(line)}" for line in evidence(record)), ""]
        if record["terms"]:
            lines += ["The start learned from this data, under these terms:\n"]
            lines += [*(f"- {escape_markdown(each)}" for each in record["terms"]), ""]
    lines.append(
        "It judges by likeness of meaning and style. It does not reason: it misses exceptions, and takes "
        "a post about a forbidden thing for the thing. Its scores are for an even mix of posts, so they "
        "overstate the chance that a post in real traffic breaks the policy. It has the biases and the "
        "licence of its encoder."
    )
    return "\n".join(lines) + "\n"


class Adapted(NamedTuple):
    """One or more policies, ready to be made a bundle."""

    classifier: Classifier
    thresholds: dict[str, float]
    language: str
    data_sha256: str
    labels_read: int
    records: dict[str, PolicyRecord]

    @property
    def settings(self) -> Settings:
        rules = [head.rule for head in self.classifier.heads]
        return Settings(level=self.classifier.embedder.level, rules=rules)


def data_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def combine(parts: Sequence[Adapted]) -> Adapted:
    """Return one multi-label classifier with a label for each policy."""
    heads = [head for part in parts for head in part.classifier.heads]
    names = [head.rule.name for head in heads]
    if not 1 < len(names) == len(set(names)):
        raise ModsiftError("Name two or more different policies, and no other model.")
    embedder = parts[0].classifier.embedder
    for other in (part.classifier for part in parts):
        if other.embedder.encoder.fingerprint != embedder.encoder.fingerprint:
            raise ModsiftError(
                f"{names[0]} and {other.heads[0].rule.name} have different encoders. Give them the same."
            )
    thresholds = [threshold for part in parts for threshold in part.thresholds.values()]
    return Adapted(
        Classifier(LabelSpace(task="multilabel", labels=names), embedder, heads),
        dict(zip(names, thresholds, strict=True)),
        ",".join(dict.fromkeys(code for part in parts for code in part.language.split(","))),
        data_hash([part.data_sha256 for part in parts]),
        sum(part.labels_read for part in parts),
        {name: record for part in parts for name, record in part.records.items()},
    )
