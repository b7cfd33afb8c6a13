"""The adaptation of a start to one policy and its examples."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.stats import binomtest
from torch import Tensor

from modsift.core.errors import ModsiftError
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.models.fewshot.card import Accuracy, PolicyRecord
from modsift.models.fewshot.learner import Learner, State, background_comments, centred, joined
from modsift.models.fewshot.model import Classifier, Head
from modsift.models.fewshot.sentences import policy_sentences
from modsift.models.fewshot.settings import Policy, Rule, Settings
from modsift.models.fewshot.start import LoadedStart

_FOLDS = 10


def _fit(learner: Learner, policy: Tensor, posts: Tensor, labels: Tensor, background: Tensor) -> State:
    """Adapt. Examples that all break the policy show no boundary, so background comments are added."""
    if len(labels) and labels.all():
        posts, labels = joined([posts, background]), torch.cat([labels, torch.zeros(len(background))])
    return learner.adapt(policy, posts, labels)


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


def _cross_validate(
    head: Head, posts: Tensor, labels: Tensor, background: Tensor, threshold: float
) -> dict[str, Accuracy]:
    """Judge each example by a model that adapted without it. Return the accuracy on each class."""
    folds, right = labels.argsort(stable=True).argsort() % _FOLDS, torch.zeros(len(labels), dtype=torch.bool)
    for out in (folds == fold for fold in folds.unique()):
        state = _fit(head.learner, head.policy, posts[~out], labels[~out], background)
        right[out] = (head.learner(state, head.policy, posts[out]).sigmoid() >= threshold) == labels[out]
    found = dict[str, Accuracy]()
    for name, rows in ((FLAGGED, labels > 0), (OK, labels == 0)):
        if count := int(rows.sum()):
            interval = binomtest(correct := int(right[rows].sum()), count).proportion_ci(method="wilson")
            found[name] = {"examples": count, "right": correct, "interval": np.round(interval, 3).tolist()}
    return found


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@torch.no_grad()
def adapt(name: str, text: str, examples: dict[str, bool], start: LoadedStart, settings: Policy) -> Adapted:
    """`examples` says of each post whether it breaks the policy."""
    manifest, encoder, learner = start
    rule = Rule(name=name, sentences=policy_sentences(text), learner=manifest.learner)
    policy, background, posts = (
        centred(torch.from_numpy(encoder(texts or [""])), learner.background)[: len(texts)]
        for texts in (rule.sentences, background_comments(), list(examples))
    )
    labels = torch.tensor(list(examples.values()), dtype=torch.float32)
    head = Head(rule, learner, policy, _fit(learner, policy, posts, labels, background))
    record: PolicyRecord = {
        "start": manifest.describe(),
        "terms": manifest.terms,
        "cross_validation": _cross_validate(head, posts, labels, background, settings.threshold),
    }
    classifier = Classifier(LabelSpace(task="binary", labels=[OK, FLAGGED]), encoder, [head])
    thresholds, digest = {FLAGGED: settings.threshold}, _hash([text, examples])
    return Adapted(classifier, thresholds, settings.language, digest, len(examples), {name: record})


def combine(parts: Sequence[Adapted]) -> Adapted:
    """Return one multi-label classifier with a label for each policy."""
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
        _hash([part.data_sha256 for part in parts]),
        sum(part.labels_read for part in parts),
        {name: record for part in parts for name, record in part.records.items()},
    )
