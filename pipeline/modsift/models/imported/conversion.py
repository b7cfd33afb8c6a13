"""From a transformers sequence classifier to one that runs without torch."""

import inspect
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from huggingface_hub import ModelCard, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from modsift.core.errors import ModsiftError
from modsift.data.attributes import as_attributes
from modsift.data.space import LabelSpace
from modsift.features.pretrained.export import as_int8, check_size, traced, typical_texts
from modsift.features.pretrained.hub import loading, located
from modsift.features.pretrained.network import open_config
from modsift.features.pretrained.stored import StoredEncoder
from modsift.models.imported.model import Classifier
from modsift.models.imported.settings import Settings
from modsift.models.scores import from_logits

MAX_TOKENS = 512


class Converted(NamedTuple):
    classifier: Classifier
    labels: list[str]
    """As the source names them."""
    licence: str
    score_change: float
    """The mean change of a score of some typical texts, against the source's own."""


class _Logits(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.typed = "token_type_ids" in inspect.signature(network.forward).parameters

    def forward(self, ids: Tensor) -> Tensor:
        types = {"token_type_ids": torch.zeros_like(ids)} if self.typed else {}
        return self.network(input_ids=ids, **types).logits


def _space(name: str, config: Any, labels: list[str]) -> LabelSpace:
    if config.problem_type == "regression":
        raise ModsiftError(f"{name} predicts a number, and not labels.")
    if len(set(labels)) < len(labels) or any("|" in label for label in labels):
        raise ModsiftError(f"The labels of {name} must differ, and hold no '|': {', '.join(labels)}.")
    if config.problem_type == "multi_label_classification" or len(labels) == 1:
        return LabelSpace(task="multilabel", labels=as_attributes(labels))
    return LabelSpace(task="binary" if len(labels) == 2 else "multiclass", labels=as_attributes(labels))


def _licence(source: str, revision: str | None) -> str:
    try:
        card = Path(
            hf_hub_download(source, "README.md", revision=revision) if revision else f"{source}/README.md"
        )
    except EntryNotFoundError:
        return "not stated"
    stated = ModelCard.load(card, ignore_metadata_errors=True).data.get("license") if card.is_file() else None
    return ", ".join(stated) if isinstance(stated, list) else stated or "not stated"


def convert(settings: Settings) -> Converted:
    name = settings.source
    (config, pieces), (source, revision) = open_config(name, MAX_TOKENS), located(name)
    labels = [str(config.id2label[k]) for k in range(config.num_labels)]
    space = _space(name, config, labels)
    with loading(name):
        network, found = AutoModelForSequenceClassification.from_pretrained(
            source, revision=revision, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        licence = _licence(source, revision)
    if found["missing_keys"]:
        raise ModsiftError(
            f"{name} is not a trained text classifier: it has no weights for {min(found['missing_keys'])}. "
            f"To train it on your labels: modsift model add DATASET transformer --set encoder={name}"
        )
    check_size(network, name)
    logits, texts = _Logits(network).eval(), typical_texts()[:16]
    with torch.no_grad():
        own = np.vstack([logits(torch.tensor([pieces.parts([text])[0][1]])).numpy() for text in texts])
    encoder = (
        as_int8(logits, network.get_input_embeddings(), pieces, per_token=True)
        if settings.weights == "int8"
        else StoredEncoder(pieces, traced(logits))
    )
    classifier = Classifier(space, encoder)
    change = np.abs(classifier.predict_proba(texts) - from_logits(own, space)).mean()
    return Converted(classifier, labels, licence, round(float(change), 6))
