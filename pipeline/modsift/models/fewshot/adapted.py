"""Policies that are ready to score, alone or together."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.fewshot.card import PolicyRecord
from modsift.models.fewshot.model import Classifier
from modsift.models.fewshot.settings import Settings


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
        return Settings(level=self.classifier.encoder.level, rules=rules)


def data_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def combine(parts: Sequence[Adapted]) -> Adapted:
    """Return one multi-label classifier with a label for each policy."""
    if len({type(part.classifier.encoder) for part in parts}) > 1:  # only some are as ONNX
        parts = [part._replace(classifier=part.classifier.as_onnx()) for part in parts]
    heads = [head for part in parts for head in part.classifier.heads]
    if not 1 < len(names := [head.rule.name for head in heads]) == len(set(names)):
        raise ModsiftError("Name two or more different policies, and no other model.")
    encoder = parts[0].classifier.encoder
    if other := next((part.classifier for part in parts if part.classifier.encoder is not encoder), None):
        raise ModsiftError(
            f"{names[0]} and {other.heads[0].rule.name} have different encoders. Give them the same."
        )
    return Adapted(
        Classifier(LabelSpace(task="multilabel", labels=names), encoder, heads),
        dict(
            zip(names, (threshold for part in parts for threshold in part.thresholds.values()), strict=True)
        ),
        ",".join(dict.fromkeys(code for part in parts for code in part.language.split(","))),
        data_hash([part.data_sha256 for part in parts]),
        sum(part.labels_read for part in parts),
        {name: record for part in parts for name, record in part.records.items()},
    )
