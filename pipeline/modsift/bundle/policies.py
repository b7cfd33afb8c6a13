"""Policies as bundles."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from modsift.bundle.comments import Comments, read_comments
from modsift.bundle.manifest import Manifest
from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.windows import Windows
from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError
from modsift.models.policy.adapted import Adapted, combine, policy_card
from modsift.models.policy.model import Classifier
from modsift.models.settings import POLICY
from modsift.text.markup.reading import read_markup
from modsift.text.settings import TextSettings

_WINDOWS = Windows(longest=400, width=250)
"""The default encoders read 128 tokens or more."""


def policy_model(adapted: Adapted, markup: bool = True) -> Model:
    rule = DecisionRule.unmeasured(adapted.classifier.space, DecisionSettings(), adapted.thresholds)
    manifest = Manifest(
        family=POLICY,
        settings=adapted.settings.model_dump(),
        language=adapted.language,
        text=TextSettings(preset="none", markup=markup),
        space=adapted.classifier.space,
        thresholds=adapted.thresholds,
        band=rule.band,
        windows=_WINDOWS,
        training={
            "data_sha256": adapted.data_sha256,
            "labels_read": adapted.labels_read,
            "policies": adapted.records,
        },
    )
    return Model(manifest, None, adapted.classifier, policy_card(adapted.settings.rules, adapted.records))


def _adapted(model: Model) -> Adapted:
    if not isinstance(model.classifier, Classifier):
        raise ModsiftError("Name two or more different policies, and no other model.")
    manifest = model.manifest
    digest, records = manifest.training["data_sha256"], manifest.training["policies"]
    return Adapted(
        model.classifier, manifest.thresholds, manifest.language, digest, model.labels_read, records
    )


def combine_policies(models: Sequence[Model]) -> Model:
    """Return one model with a label for each policy, which encodes a text once."""
    return policy_model(
        combine(list(map(_adapted, models))), all(each.manifest.text.markup for each in models)
    )


def rule_scores(model: Model, texts: Comments) -> dict[str, Scores]:
    """Return the texts' scores for each rule, by its name. The highest of a policy's rules has its score.

    A policy that is no list is one rule, with the policy's name. In a combined model, a rule's name follows
    its policy's, as in "forum: No spam".
    """
    if not isinstance(classifier := model.classifier, Classifier):
        raise ModsiftError("Only a policy's model has rules to score.")
    posts, windows = read_comments(texts, model.inputs)[0], model.manifest.windows
    wholes = read_markup(posts).whole if model.manifest.text.markup else posts
    long = set(windows.too_long(wholes))
    parts = [list(windows.cut(text)) if row in long else [text] for row, text in enumerate(wholes)]
    rows = np.repeat(np.arange(len(parts)), np.array(list(map(len, parts)), dtype=np.intp))
    chances = classifier.rule_chances([each for part in parts for each in part], [wholes[k] for k in rows])
    scores, found = model.predict_proba(posts)[:, -len(chances) :], dict[str, Scores]()
    for head, each, score in zip(classifier.heads, chances, scores.T, strict=True):
        worst = np.full((len(parts), each.shape[1]), -np.inf)
        np.maximum.at(worst, rows, logit(each.clip(1e-12, 1 - 1e-12)))
        # A policy's score is lowered for many windows and for a quote, and its rules' scores go with it.
        lowered = expit(logit(score)[:, None] + worst - worst.max(axis=1, keepdims=True))
        prefix = f"{head.rule.name}: " * (len(chances) > 1)
        names = [prefix + rule.name for rule in head.rule.listed] or [head.rule.name]
        found.update(zip(names, lowered.T, strict=True))
    return found
