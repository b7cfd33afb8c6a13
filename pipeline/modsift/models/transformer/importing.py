"""From a transformers classifier to one that runs without torch, as a model or as a corpus's teacher."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from huggingface_hub import ModelCard, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from modsift.core.arrays import Floats, Scores
from modsift.core.cache import cache_folder, remembered
from modsift.core.errors import ModsiftError
from modsift.encoders.export import ExportError, as_int8, check_size, longest_input, traced, typical_texts
from modsift.encoders.hub import loading, located, pinned
from modsift.encoders.network import as_pieces, open_config, open_weights
from modsift.encoders.pieces import Pieces
from modsift.encoders.reader import Reader
from modsift.encoders.stored import StoredEncoder
from modsift.models.transformer.imported import Classifier, Settings
from modsift.models.transformer.meaning import POLITE, Meaning, Stated, interpret

MAX_TOKENS = 512
_EXACT, _INT8_MEAN, _INT8_MOST = 1e-4, 0.02, 0.15
"""How far a score may be from the source's own."""


class Converted(NamedTuple):
    classifier: Classifier
    settings: Settings
    meaning: Meaning
    labels: list[str]
    """As the source names them."""
    licence: str
    score_change: float
    """The mean change of a score of some typical texts, against the source's own."""


class _Logits(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        return self.network(input_ids=ids).logits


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
    check_size(network, name)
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


def convert(name: str, stated: Stated, exact: bool = False) -> Converted:
    """The weights stay float32 if `exact`, or if int8 would move the scores too far."""
    network, tokeniser, pieces = _open(name)
    with loading(name):
        labels = [str(network.config.id2label[k]) for k in range(network.config.num_labels)]
        licence = _licence(name)
    meaning = interpret(network.config, labels, _own_logits(name, network, tokeniser, POLITE), stated)
    logits, texts = _Logits(network), _probes(pieces)
    own = _own_logits(name, network, tokeniser, texts)

    def compared(encoder: StoredEncoder, weights: str) -> tuple[Converted, Floats]:
        classifier = Classifier(meaning.space, encoder, meaning.harmless_outputs)
        settings = Settings(source=name, weights=weights, harmless_outputs=meaning.harmless_outputs)
        change = np.abs(classifier.predict_proba(texts) - classifier.scores_of(own))
        mean = round(float(change.mean()), 6)
        return Converted(classifier, settings, meaning, labels, licence, mean), change

    if not exact:
        rounded, change = compared(as_int8(logits, network.get_input_embeddings(), pieces, True), "int8")
        if change.mean() <= _INT8_MEAN and change.max() <= _INT8_MOST:
            return rounded
    converted, change = compared(StoredEncoder(pieces, traced(logits, longest_input(pieces))), "float32")
    if not change.max() <= _EXACT:
        raise ExportError(f"its scores would change by up to {change.max():.4f}")
    return converted


def teacher_scores(name: str, texts: Sequence[str]) -> list[dict[str, float]]:
    """Return each text's score for each label. They are cached, so the texts must be public ones."""
    source = pinned(name)
    classifier = convert(source, Stated()).classifier
    file = cache_folder() / "scores" / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.sqlite"
    found = remembered(file, Reader()(texts), lambda some: list(classifier.predict_proba(some)))
    return [dict(zip(classifier.space.labels, each.tolist(), strict=True)) for each in found]
