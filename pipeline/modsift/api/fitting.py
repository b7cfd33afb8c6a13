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
from modsift.core.cores import keep_to_quota
from modsift.core.errors import needs_extra
from modsift.data.split import TRAIN, VALIDATION
from modsift.encoders.hub import is_at_hand, origins
from modsift.models.calibration import logits_of
from modsift.models.context.model import shifted
from modsift.models.families import family_training
from modsift.models.nn.memory import fit_in_memory
from modsift.models.protocol import Fitted, TrainingData
from modsift.models.scores import macro_f1, mean_auroc
from modsift.models.settings import RunSettings


def _data_hash(data: TrainingData) -> str:
    digest = hashlib.sha256(data.stream.digest() if data.stream else b"")
    for docs in (data.train.docs, data.validation.docs, data.unlabelled):
        digest.update("\n".join(map(" ".join, docs)).encode() + b"\0")
    for split in (data.train, data.validation):
        digest.update(split.targets.tobytes() + np.flatnonzero(~split.known).tobytes())
    return digest.hexdigest()


def _with_best_teacher(data: TrainingData) -> TrainingData:
    rows = data.validation

    def merit(name: str) -> float:
        model = data.others[name]
        return macro_f1(
            rows.targets, model.decide(model.predict_proba(rows.texts)) & rows.known, rows.sampling
        )

    best = max(data.others, key=merit)
    return replace(data, others={best: data.others[best]})


def _held_out_metrics(trained: Trained) -> dict[str, float]:
    rows, model = trained.held_out, trained.model
    scores, space = trained.verdicts(model).scores, model.rule.space
    # evaluation/ is not imported, so that a change to it retrains nothing.
    weights = model.rule.weights(rows.targets, rows.known, rows.weights)
    found = {
        "macro_f1": macro_f1(rows.targets, model.decide(scores) & rows.known, rows.weights),
        "auroc": mean_auroc(scores, rows.targets, rows.known, space, weights),
    }
    return {name: round(float(value), 4) for name, value in found.items()}


def _with_context(alone: Trained, data: TrainingData, fitted: Fitted) -> Trained:
    """Add what the context says, and record the held-out metrics without it and with it."""
    from modsift.models.context.training import fit_context

    context_model, evidence = fit_context(data, fitted, alone.model.tokens)
    held_out = alone.held_out._replace(
        scores=shifted(fitted.scores, evidence, data.space), offsets=alone.held_out.offsets + evidence
    )
    joint = replace(alone, model=replace(alone.model, context_model=context_model), held_out=held_out)
    joint = replace(joint, model=joint.tuned(alone.model.rule.settings))
    training = joint.model.manifest.training
    if unused := context_model.terms.unused(data.inputs.features):
        training["warnings"] = [*training.get("warnings", []), *unused]
    present, judged = held_out.targets.sum(axis=0), held_out.known.sum(axis=0)
    if ((present > 0) & (present < judged)).all():  # or the rows give no macro-F1
        gain = {"without": _held_out_metrics(alone), "with": _held_out_metrics(joint)}
        training["context"] = gain
    return joint


def _started_from(settings: RunSettings, data: TrainingData) -> list[str]:
    """Return the pretrained models that a run has read, each with its commit. Their licences bind it."""
    names = [each for name in settings.hub_models() if is_at_hand(name) for each in origins(name)]
    names += [
        name for each in filter(None, [data.prior, *data.others.values()]) for name in each.started_from
    ]
    return list(dict.fromkeys([*names, *filter(None, [settings.outside_model()])]))


def _with_stream(fitted: Fitted, family: str, settings: RunSettings, data: TrainingData) -> Fitted:
    """Count the labels beyond a large dataset's sample, or else warn that the model has not read them."""
    if not data.stream or settings.needs == "members":
        return fitted
    if settings.streams:
        return replace(fitted, labels_read=fitted.labels_read + data.stream.rows)
    return fitted.warning(
        f"The {family} family holds its rows in memory, so it had only a sample of {len(data.train.docs):,} "
        f"of the {len(data.train.docs) + data.stream.rows:,} labelled training rows."
    )


def fit(family: str, settings: RunSettings, data: TrainingData, harmless: str | None = None) -> Trained:
    """Train a model, and score the held-out rows from which any thresholds can then be chosen."""
    keep_to_quota()
    rule = DecisionRule(data.space, DecisionSettings(harmless=harmless))
    knows_harm = rule.knows_harm  # a misspelt class should not wait for the training
    data = replace(data, harmless=rule.harmless)
    if settings.needs == "teachers" and not settings.learns_from() and len(data.others) > 1:
        data = _with_best_teacher(data)
    if outside := settings.outside_model():
        data = replace(data, prior=Model.load(outside))
    with needs_extra("train", f"Training the {family} model"):
        fitted = fit_in_memory(family_training(family), settings, data)
    fitted = _with_stream(fitted, family, settings, data)
    manifest = Manifest(
        family=family,
        settings=settings.model_dump(),
        language=data.tokeniser.language,
        text=data.tokeniser.settings,
        inputs=data.inputs,
        space=data.space,
        thresholds={},
        windows=Windows.sized_for(data.train.texts, settings.parts_from, settings.whole_to),
        training={"data_sha256": _data_hash(data), "labels_read": fitted.labels_read, **fitted.details},
    )
    if started_from := _started_from(settings, data):
        manifest.training["started_from"] = started_from
    if "borrowed" in data.about:
        manifest.training.setdefault("borrowed", data.about["borrowed"])
    model, rows = (
        Model(manifest, None if settings.reads_text else data.tokeniser, fitted.classifier),
        fitted.held_out,
    )
    harmless_rows = ~rule.is_harmful(rows.targets) & knows_harm
    if settings.slow:  # a window is as long as a typical text, so those stand in for them
        whole = windowed = fitted.scores[harmless_rows]
    else:
        samples = manifest.windows.samples(list(compress(rows.texts, harmless_rows)))
        whole, windowed = (model.raw_scores(texts) if texts else fitted.scores[:0] for texts in samples)
    sizes = {
        TRAIN: len(data.train.docs) + (data.stream.rows if data.stream and settings.streams else 0),
        VALIDATION: len(data.validation.docs),
        "unlabelled": len(data.unlabelled),
    }
    own = fitted.scores if fitted.own_scores is None else fitted.own_scores
    offsets = logits_of(fitted.scores, data.space) - logits_of(own, data.space)
    copies = np.ones(len(own), dtype=bool)
    copies[np.unique(list(rows.keys) or range(len(own)), return_index=True)[1]] = False
    trained = Trained(
        model,
        HeldOut(fitted.scores, offsets, rows.targets, rows.known, whole, windowed, rows.sampling, copies),
        Provenance(
            about=data.about,
            rows=sizes,
            held_out_texts=list(rows.written) or list(rows.texts),
            cross_validated_keys=list(rows.keys) if settings.cross_validates() else [],
        ),
        dict(zip(rows.texts, own.tolist(), strict=True)),
    )
    trained = replace(trained, model=trained.tuned(rule.settings))
    return _with_context(trained, data, fitted) if data.inputs.context or data.inputs.features else trained
