"""From a transformers classifier to one that runs without torch, as a model or as a corpus's teacher.

A source seldom says how its outputs become scores, and which are harm. What is in doubt is refused.
"""

import hashlib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import torch
from huggingface_hub import ModelCard, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from transformers import AutoModelForSequenceClassification

from modsift.core.arrays import Floats, Scores
from modsift.core.cache import cache_folder, remembered
from modsift.core.errors import ModsiftError
from modsift.data.labels import plain_name, says_harmful, says_harmless
from modsift.data.space import LabelSpace, as_attributes
from modsift.encoders.conversion import ConversionError, convert, convert_to_int8, typical_texts
from modsift.encoders.encoder import Encoder
from modsift.encoders.hub import loading, located, pinned
from modsift.encoders.networks import Logits, as_pieces, open_config, open_weights
from modsift.encoders.pieces import Pieces, Reader
from modsift.models.transformer.imported import Activation, Classifier, Settings

MAX_TOKENS = 512
_EXACT, _INT8_MEAN, _INT8_MOST = 1e-4, 0.02, 0.15
"""How far a score may be from the source's own."""
_POLITE = ["Thanks, that helped a lot.", "The library opens at nine on Sundays.", "What a lovely photo!"]
_PROBLEMS: dict[str | None, Activation] = {
    "multi_label_classification": "sigmoid",
    "single_label_classification": "softmax",
}
_REST = {"other", "others", "not", "non", "0", "real"}
"""Beside one harmful class, these name all else. Beside several, 'other' may be another harm."""
_IDENTITIES = {
    *("male", "female", "transgender", "other gender", "heterosexual", "homosexual gay or lesbian"),
    *("bisexual", "other sexual orientation", "christian", "jewish", "muslim", "hindu", "buddhist"),
    *("atheist", "other religion", "black", "white", "asian", "latino", "other race or ethnicity"),
    *("physical disability", "intellectual or learning disability", "psychiatric or mental illness"),
    "other disability",
}
"""Civil Comments' labels for the mere mention of a group."""
_MAX_IMBALANCE = 0.2
"""A sigmoid network that is as sure of its no as of its yes has at least 0.35."""


@dataclass(frozen=True)
class Stated:
    """What the user says of the source."""

    harmless: str | None = None
    harmful: Sequence[str] = ()
    activation: Activation | None = None


class Meaning(NamedTuple):
    space: LabelSpace
    harmful: list[str]
    harmless_outputs: list[int]
    """Of classes that exclude each other, the positions of the source's that are no harm."""
    basis: str
    """The activation, and how it is known."""


def _position(name: str, labels: list[str], option: str) -> int:
    """A label answers to its own name and to its attribute's."""
    for names in (labels, as_attributes(labels)):
        if name in names:
            return names.index(name)
    raise ModsiftError(f"{option} {name}: the model's labels are {', '.join(labels)}.")


def _imbalance(logits: Scores) -> float:
    """Return the size of the outputs' mean, against their spread around it.

    A softmax's gradients add up to zero, so its training leaves that mean where it began, near zero.
    """
    mean = logits.mean(axis=1, keepdims=True)
    return float(np.sqrt(np.mean(mean**2) / max(np.mean((logits - mean) ** 2), 1e-12)))


def _activation(config: Any, labels: list[str], polite: Scores, stated: Stated) -> tuple[Activation, str]:
    declared = _PROBLEMS.get(config.problem_type, getattr(config, "function_to_apply", None))
    has_harmless = stated.harmless is not None or any(map(says_harmless, labels))
    if stated.activation:
        return stated.activation, "as you said"
    if declared in get_args(Activation):
        return declared, "as its configuration says"  # type: ignore[return-value]
    if not has_harmless and polite.max() < -1:
        return "sigmoid", "since it gives polite texts none of its labels"
    if len(labels) == 2:
        return "softmax", "since it has two classes, of which one is harmless"
    if len(labels) > 2 and _imbalance(polite) < _MAX_IMBALANCE:
        return "softmax", "since its outputs add up to about zero, as a softmax's do"
    raise ModsiftError(
        f"The model does not say how its outputs for {', '.join(labels)} become scores. Its card should. "
        "Add --activation softmax if a text has exactly one of the labels, or --activation sigmoid if it may "
        "have any number of them (activation= in Python)."
    )


def _harmful_classes(labels: list[str], stated: Stated) -> list[int]:
    if stated.harmless is not None:
        harmless = _position(stated.harmless, labels, "--harmless")
        return [k for k in range(len(labels)) if k != harmless]
    harmful = [k for k, label in enumerate(labels) if says_harmful(label)]
    others = [label for label in labels if not says_harmful(label)]
    is_rest = len(labels) == 2 and len(others) == 1 and plain_name(others[0]) in _REST
    if harmful and others and (is_rest or all(map(says_harmless, others))):
        return harmful
    raise ModsiftError(
        f"Which of {', '.join(labels)} calls for no action? The names leave a doubt, and the model's card "
        "should say. Name that class with --harmless, or each of the others with --harmful (harmless= and "
        "harmful= in Python). If a text may have none of them, add --activation sigmoid."
    )


def _harmful_labels(labels: list[str], stated: Stated) -> list[int]:
    if stated.harmless is not None:
        raise ModsiftError(
            "The model's labels do not exclude each other, so none is the harmless class. In place of "
            "--harmless, name each label that calls for action with --harmful (harmful= in Python)."
        )
    harmful = [k for k, label in enumerate(labels) if says_harmful(label)]
    unknown = [
        label
        for label in labels
        if not (says_harmful(label) or says_harmless(label) or plain_name(label) in _IDENTITIES)
    ]
    if harmful and not unknown:
        return harmful
    sure = " ".join(f"--harmful {shlex.quote(labels[k])}" for k in harmful)
    raise ModsiftError(
        f"Which of the model's labels call for action? The names leave a doubt about "
        f"{', '.join(unknown or labels)}. Name each one that does with --harmful (harmful= in Python)"
        + (f", starting from: {sure}" if sure else ".")
    )


def _check(config: Any, labels: list[str], stated: Stated) -> None:
    if config.problem_type == "regression":
        raise ModsiftError("The model predicts a number, and not labels.")
    if len(set(labels)) < len(labels) or any("|" in label for label in labels):
        raise ModsiftError(f"The model's labels must differ, and hold no '|': {', '.join(labels)}.")
    if stated.harmless is not None and stated.harmful:
        raise ModsiftError("Give --harmless or --harmful, and not both: each implies the other.")
    if stated.activation not in (None, *get_args(Activation)):
        raise ModsiftError(f"The activation is sigmoid or softmax, and not '{stated.activation}'.")


def interpret(config: Any, labels: list[str], polite: Scores, stated: Stated) -> Meaning:
    """`polite` has the network's outputs for some polite texts."""
    _check(config, labels, stated)
    activation, why = _activation(config, labels, polite, stated)
    names, basis = as_attributes(labels), f"{activation}, {why}"
    given = sorted({_position(each, labels, "--harmful") for each in stated.harmful})
    if activation == "sigmoid":
        harmful = [names[k] for k in given or _harmful_labels(labels, stated)]
        return Meaning(LabelSpace(task="multilabel", labels=names), harmful, [], basis)
    harmful = [names[k] for k in given or _harmful_classes(labels, stated)]
    harmless = [k for k, name in enumerate(names) if name not in harmful]
    if not (harmless and harmful):
        raise ModsiftError(
            f"Every text gets one of {', '.join(labels)}, so one must be harmless and one harmful. "
            "If a text may have none of them, add --activation sigmoid."
        )
    names[harmless[0]] = " or ".join(names[k] for k in harmless)
    names = [name for k, name in enumerate(names) if k not in harmless[1:]]
    space = LabelSpace(task="binary" if len(names) == 2 else "multiclass", labels=names)
    return Meaning(space, harmful, harmless, basis)


class Converted(NamedTuple):
    classifier: Classifier
    settings: Settings
    meaning: Meaning
    labels: list[str]
    """As the source names them."""
    licence: str
    score_change: float
    """The mean change of a score of some typical texts, against the source's own."""


def _licence(name: str) -> str:
    source, revision = located(name)
    try:
        card = Path(
            hf_hub_download(source, "README.md", revision=revision) if revision else f"{source}/README.md"
        )
    except EntryNotFoundError:
        return "not stated"
    stated = ModelCard.load(card, ignore_metadata_errors=True).data.get("license") if card.is_file() else None
    return ", ".join(stated) if isinstance(stated, list) else stated or "not stated"


def _open(name: str) -> tuple[Any, Any, Pieces]:
    """Return the network, and its tokeniser both as transformers and as a bundle has it."""
    config, tokeniser = open_config(name)
    network, missing = open_weights(AutoModelForSequenceClassification, name, config)
    if missing:
        raise ModsiftError(
            f"{name} is not a trained text classifier: it has no weights for {missing[0]}. "
            f"To train it on your labels: modsift model add DATASET transformer --set encoder={name}"
        )
    if getattr(network.config, "pad_token_id", None) is None:
        network.config.pad_token_id = -1  # without one, GPT-2 takes no batch, not even one with no padding
    return network, tokeniser, as_pieces(tokeniser, network, MAX_TOKENS)


def _probes(pieces: Pieces) -> list[str]:
    """Return typical texts, and two long ones that the network takes at once."""
    words = " ".join(typical_texts()).split()
    starts = [" ".join(words[:count]) for count in range(1, len(words), 4)]
    short, long = (
        [text for text in texts if len(pieces.parts([text])) == 1] for texts in (typical_texts()[:16], starts)
    )
    return [*short, long[len(long) // 2], long[-1]]


@torch.no_grad()
def _own_logits(name: str, network: Any, tokeniser: Any, texts: list[str]) -> Scores:
    """Run the source as its users do, with its own tokeniser and whatever inputs that makes."""
    with loading(name):
        return np.vstack([network(**tokeniser(text, return_tensors="pt")).logits.numpy() for text in texts])


def import_classifier(name: str, stated: Stated, exact: bool = False) -> Converted:
    """The weights stay float32 if `exact`, or if int8 would move the scores too far."""
    network, tokeniser, pieces = _open(name)
    with loading(name):
        labels = [str(network.config.id2label[k]) for k in range(network.config.num_labels)]
        licence = _licence(name)
    meaning = interpret(network.config, labels, _own_logits(name, network, tokeniser, _POLITE), stated)
    logits, texts = Logits(network), _probes(pieces)
    own = _own_logits(name, network, tokeniser, texts)

    def compared(encoder: Encoder, weights: str) -> tuple[Converted, Floats]:
        classifier = Classifier(meaning.space, encoder, meaning.harmless_outputs)
        settings = Settings(source=name, weights=weights, harmless_outputs=meaning.harmless_outputs)
        change = np.abs(classifier.predict_proba(texts) - classifier.scores_of(own))
        mean = round(float(change.mean()), 6)
        return Converted(classifier, settings, meaning, labels, licence, mean), change

    if not exact:
        rounded, change = compared(convert_to_int8(name, logits, pieces, per_token=True), "int8")
        if change.mean() <= _INT8_MEAN and change.max() <= _INT8_MOST:
            return rounded
    converted, change = compared(convert(name, logits, pieces), "float32")
    if not change.max() <= _EXACT:
        raise ConversionError(name, f"its scores would change by up to {change.max():.4f}")
    return converted


def teacher_scores(name: str, texts: Sequence[str]) -> list[dict[str, float]]:
    """Return each text's score for each label. They are cached, so the texts must be public ones."""
    source = pinned(name)
    config, _ = open_config(source)
    labels = as_attributes([config.id2label[k] for k in range(config.num_labels)])
    teacher = cache(lambda: import_classifier(source, Stated()).classifier)
    file = cache_folder() / "scores" / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.sqlite"
    found = remembered(file, Reader()(texts), lambda some: list(teacher().predict_proba(some)))
    return [dict(zip(labels, each.tolist(), strict=True)) for each in found]
