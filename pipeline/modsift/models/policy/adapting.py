"""From a start, a policy and its examples to a model."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.stats import binomtest
from torch import Tensor

from modsift.config.errors import ModsiftError
from modsift.config.labels import FLAGGED, OK, LabelSpace
from modsift.config.policies import Policy
from modsift.config.text import TextSettings
from modsift.models.base.band import Band
from modsift.models.base.manifest import Manifest
from modsift.models.base.windows import Windows
from modsift.models.bundle import FORMAT_VERSION, Model
from modsift.models.policy.card import write_card
from modsift.models.policy.learner import Learner, State, centred, everyday_comments, joined
from modsift.models.policy.model import Classifier, Head
from modsift.models.policy.settings import Rule, Settings
from modsift.models.policy.start import Opened
from modsift.models.registry import POLICY
from modsift.text.policy import policy_sentences
from modsift.version import __version__

_WINDOWS = Windows(longest=400, width=250)
"""The default encoders read 128 tokens or more."""
_FOLDS = 10


def _fit(learner: Learner, policy: Tensor, posts: Tensor, labels: Tensor, everyday: Tensor) -> State:
    """Examples that all break the policy show no boundary, so the everyday comments stand in for the rest."""
    if len(labels) and labels.all():
        posts, labels = joined([posts, everyday]), torch.cat([labels, torch.zeros(len(everyday))])
    return learner.adapt(policy, posts, labels)


def _cross_validate(
    head: Head, posts: Tensor, labels: Tensor, everyday: Tensor, cut: float
) -> dict[str, Any]:
    """Judge each example by a model that adapted without it. Return each class's count, hits and interval."""
    folds, right = labels.argsort(stable=True).argsort() % _FOLDS, torch.zeros(len(labels), dtype=torch.bool)
    for out in (folds == fold for fold in folds.unique()):
        state = _fit(head.learner, head.policy, posts[~out], labels[~out], everyday)
        right[out] = (head.learner(state, head.policy, posts[out]).sigmoid() >= cut) == labels[out]
    found = {}
    for name, rows in ((FLAGGED, labels > 0), (OK, labels == 0)):
        if count := int(rows.sum()):
            interval = binomtest(hits := int(right[rows].sum()), count).proportion_ci(method="wilson")
            found[name] = {"examples": count, "right": hits, "interval": np.round(interval, 3).tolist()}
    return found


def _model(
    classifier: Classifier, thresholds: dict[str, float], language: str, training: dict[str, Any]
) -> Model:
    settings = Settings(level=classifier.encoder.level, rules=[head.rule for head in classifier.heads])
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        modsift_version=__version__,
        family=POLICY,
        settings=settings.model_dump(),
        language=language,
        text=TextSettings(preset="none"),
        space=classifier.space,
        thresholds=thresholds,
        # So few examples cannot show the precision that a removal needs.
        band=Band(review=list(thresholds.values()), remove=[None] * len(thresholds)),
        windows=_WINDOWS,
        training=training,
    )
    return Model(manifest, None, classifier, write_card(manifest))


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@torch.no_grad()
def adapt(name: str, text: str, examples: dict[str, bool], start: Opened, settings: Policy) -> Model:
    """`examples` says of each post whether it breaks the policy."""
    origin, encoder, learner = start
    rule = Rule(name=name, sentences=policy_sentences(text), learner=origin.learner)
    policy, everyday, posts = (
        centred(torch.from_numpy(encoder(texts or [""])), learner.everyday)[: len(texts)]
        for texts in (rule.sentences, everyday_comments(), list(examples))
    )
    labels = torch.tensor(list(examples.values()), dtype=torch.float32)
    head = Head(rule, learner, policy, _fit(learner, policy, posts, labels, everyday))
    record = {
        "start": origin.describe(),
        "terms": origin.terms,
        "cross_validation": _cross_validate(head, posts, labels, everyday, settings.threshold),
    }
    training = {
        "data_sha256": _hash([text, examples]),
        "labels_read": len(examples),
        "policies": {name: record},
    }
    classifier = Classifier(LabelSpace(task="binary", labels=[OK, FLAGGED]), encoder, [head])
    return _model(classifier, {FLAGGED: settings.threshold}, settings.language, training)


def combine(models: Sequence[Model]) -> Model:
    """Return one multi-label model with a label for each policy."""
    parts = [model._classifier for model in models if isinstance(model._classifier, Classifier)]
    heads, manifests = [head for part in parts for head in part.heads], [model.manifest for model in models]
    if len(parts) < len(models) or not 1 < len(names := [head.rule.name for head in heads]) == len(
        set(names)
    ):
        raise ModsiftError("Name two or more different policies, and no other model.")
    if other := next((part for part in parts if part.encoder is not parts[0].encoder), None):
        raise ModsiftError(
            f"{names[0]} and {other.heads[0].rule.name} have different encoders. Give them the same."
        )
    training = {
        "data_sha256": _hash([each.training["data_sha256"] for each in manifests]),
        "labels_read": sum(each.training["labels_read"] for each in manifests),
        "policies": {
            name: record for each in manifests for name, record in each.training["policies"].items()
        },
    }
    return _model(
        Classifier(LabelSpace(task="multilabel", labels=names), parts[0].encoder, heads),
        dict(zip(names, (cut for each in manifests for cut in each.thresholds.values()), strict=True)),
        ",".join(dict.fromkeys(code for each in manifests for code in each.language.split(","))),
        training,
    )
