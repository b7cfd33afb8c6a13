"""Training one model family. Nothing here depends on what the thresholds aim for."""

import hashlib
from dataclasses import replace
from itertools import compress

import numpy as np

from modsift.bundle.manifest import Manifest
from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.tuning import HeldOut, Provenance, Trained
from modsift.bundle.windows import Windows
from modsift.core.errors import needs_extra
from modsift.data.split import TRAIN, VALIDATION
from modsift.models.families import family_classifier
from modsift.models.protocol import TrainingData
from modsift.models.scores import macro_f1
from modsift.models.settings import RunSettings


def _data_hash(data: TrainingData) -> str:
    digest = hashlib.sha256()
    for docs in (data.train.docs, data.validation.docs, data.unlabelled):
        digest.update("\n".join(map(" ".join, docs)).encode() + b"\0")
    for split in (data.train, data.validation):
        digest.update(split.targets.tobytes() + np.flatnonzero(~split.known).tobytes())
    return digest.hexdigest()


def _with_best_teacher(data: TrainingData) -> TrainingData:
    rows = data.validation

    def merit(name: str) -> float:
        model = data.others[name]
        return macro_f1(rows.targets, model.decide(model.predict_proba(rows.texts)) & rows.known)

    best = max(data.others, key=merit)
    return replace(data, others={best: data.others[best]})


def fit(family: str, settings: RunSettings, data: TrainingData, harmless: str | None = None) -> Trained:
    """Train a model, and score the held-out rows from which any thresholds can then be chosen."""
    rule = DecisionRule(data.space, DecisionSettings(harmless=harmless))
    knows_harm = rule.knows_harm  # a misspelt class should not wait for the training
    if settings.needs == "teachers" and not settings.learns_from() and len(data.others) > 1:
        data = _with_best_teacher(data)
    with needs_extra("train", f"Training the {family} model"):
        fitted = family_classifier(family).fit(settings, data)
    manifest = Manifest(
        family=family,
        settings=settings.model_dump(),
        language=data.tokeniser.language,
        text=data.tokeniser.settings,
        space=data.space,
        thresholds={},
        windows=Windows.sized_for(data.train.texts),
        training={"data_sha256": _data_hash(data), "labels_read": fitted.labels_read, **fitted.details},
    )
    model, rows = (
        Model(manifest, None if settings.reads_text else data.tokeniser, fitted.classifier),
        fitted.held_out,
    )
    samples = manifest.windows.samples(
        list(compress(rows.texts, ~rule.is_harmful(rows.targets) & knows_harm))
    )
    whole, windowed = (model.raw_scores(texts) if texts else fitted.scores[:0] for texts in samples)
    sizes = {
        TRAIN: len(data.train.docs),
        VALIDATION: len(data.validation.docs),
        "unlabelled": len(data.unlabelled),
    }
    trained = Trained(
        model,
        HeldOut(fitted.scores, rows.targets, rows.known, whole, windowed),
        Provenance(about=data.about, rows=sizes, held_out_texts=list(map(" ".join, rows.docs))),
    )
    return replace(trained, model=trained.tuned(rule.settings))
