"""Fine-tuning the encoder."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.encoders.conversion import convert, convert_to_int8
from modsift.encoders.networks import LastLayer, open_encoder
from modsift.encoders.pieces import Pieces
from modsift.models.nn.batches import Loader
from modsift.models.nn.training import RunSummary, accelerator, train_network
from modsift.models.protocol import Fitted, Labelled, TrainingData
from modsift.models.scores import macro_f1
from modsift.models.settings import Compute
from modsift.models.transformer.model import Classifier, Settings
from modsift.text.vocabulary import Sequences

MIN_STEPS_PER_EPOCH = 50
"""A small training set gets smaller batches: fine-tuning needs a hundred steps or so."""


class Padded(nn.Module):
    """The network for batches of texts of several lengths, as training has them."""

    def __init__(self, network: LastLayer) -> None:
        super().__init__()
        self.encoder, self.head = network.encoder, network.head

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`ids` is steps by texts by 1."""
        real = torch.arange(len(ids), device=ids.device) < lengths[:, None]
        states = self.encoder(input_ids=ids[..., 0].T, attention_mask=real.long())[0]
        return self.head((states * real[..., None]).sum(dim=1) / lengths[:, None])


def freeze(encoder: Any, settings: Settings) -> None:
    depth = encoder.config.num_hidden_layers
    if not settings.tune_embeddings:
        getattr(encoder, "embeddings", encoder.get_input_embeddings()).requires_grad_(False)
    if not settings.frozen_layers:
        return
    stacks = [each for each in encoder.modules() if isinstance(each, nn.ModuleList) and len(each) == depth]
    if not stacks or settings.frozen_layers > depth:
        raise ModsiftError(
            f"frozen_layers is {settings.frozen_layers}, but {settings.encoder} has "
            f"{depth if stacks else 'no separate'} layers."
        )
    stacks[0][: settings.frozen_layers].requires_grad_(False)


def with_precision(compute: Compute) -> Compute:
    """bfloat16 halves an encoder's time on a CPU with instructions for it, and slows any other down."""
    native = torch.cpu.get_capabilities().get("avx512_bf16")
    if compute.precision == "auto" and native and accelerator(compute) == "cpu":
        return compute.model_copy(update={"precision": "bf16-mixed"})
    return compute


def _loader(pieces: Pieces, rows: Labelled, size: int, shuffle: bool = False) -> Loader:
    ids, lengths = pieces.flat(rows.docs)
    return Loader(Sequences(ids[:, None], lengths), rows, size, shuffle=shuffle)


def fine_tune(settings: Settings, data: TrainingData) -> tuple[LastLayer, Pieces, RunSummary]:
    torch.manual_seed(settings.seed)
    encoder, pieces = open_encoder(settings.hub_models()[0], settings.max_tokens, settings.layers)
    freeze(encoder, settings)
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = settings.dropout
    network = LastLayer(encoder, nn.Linear(encoder.config.hidden_size, len(data.space.labels)))
    convert(settings.encoder, network, pieces)  # what cannot be converted is refused before its training
    size = min(settings.batch_size, math.ceil(len(data.train.docs) / MIN_STEPS_PER_EPOCH))
    batches = _loader(pieces, data.train, size, shuffle=True)
    summary = train_network(
        Padded(network).train(),
        batches,
        _loader(pieces, data.validation, settings.batch_size),
        settings,
        replace(data, compute=with_precision(data.compute)),
        planned_steps=settings.epochs * len(batches),
    )
    return network, pieces, summary


def quantisation_loss(exact: Scores, rounded: Scores, rows: Labelled, space: LabelSpace) -> dict[str, float]:
    """Compare the scores before and after, by the likeliest class or with thresholds of one half."""
    before, after = (
        (each >= (each.max(axis=1, keepdims=True) if space.exclusive else 0.5)) & rows.known
        for each in (exact, rounded)
    )
    found = {
        "float32_macro_f1": macro_f1(rows.targets, before),
        "int8_macro_f1": macro_f1(rows.targets, after),
        "same_decisions": (before == after).all(axis=1).mean(),
        "mean_score_change": np.abs(exact - rounded).mean(),
    }
    return {name: round(float(value), 4) for name, value in found.items()}


def fit(settings: Settings, data: TrainingData) -> Fitted:
    network, pieces, summary = fine_tune(settings, data)
    encoder = convert(settings.encoder, network, pieces)
    exact = Fitted.supervised(Classifier(data.space, encoder), data, **summary)
    if settings.weights == "float32":
        return exact
    encoder = convert_to_int8(settings.encoder, network, pieces, data.train.docs)
    rounded = Fitted.supervised(Classifier(data.space, encoder), data, **summary)
    loss = quantisation_loss(exact.scores, rounded.scores, data.validation, data.space)
    return replace(rounded, details=rounded.details | {"quantisation": loss})
