"""Policies as bundles."""

from collections.abc import Sequence

import numpy as np

from modsift.bundle.manifest import Manifest
from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.windows import Windows
from modsift.core.errors import ModsiftError
from modsift.models.policy.adapted import Adapted, combine, policy_card
from modsift.models.policy.model import Classifier
from modsift.models.settings import POLICY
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
    markup = all(each.manifest.text.markup for each in models)
    return policy_model(combine(list(map(_adapted, models))), markup)


def broken_rules(model: Model, texts: Sequence[str]) -> list[tuple[str, ...]]:
    """Return what each text most likely breaks: its rule, if the policy is a list, and then the policy."""
    adapted, names, cuts = _adapted(model), list[tuple[str, ...]](), list[float]()
    for policy, label in zip(adapted.settings.rules, model.rule.harm_names, strict=True):
        names += [(each.name, policy.name) for each in policy.listed] or [(policy.name,)]
        cuts += [adapted.thresholds[label]] * policy.size
    if len(names) == 1:
        return names * len(texts)
    scores = np.column_stack(list(model.rule_scores(texts).values()))
    # Combined policies each have their own threshold, and one that flags a text comes before any other.
    return [names[k] for k in (scores + (scores >= cuts)).argmax(axis=1)]
