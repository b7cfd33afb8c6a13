"""Fine-tuning the encoder."""

import math
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from modsift.core.errors import ModsiftError
from modsift.encoders.export import check_size, to_onnx
from modsift.encoders.network import Network, open_encoder
from modsift.encoders.pieces import Pieces
from modsift.models.nn.batches import Loader
from modsift.models.nn.training import RunSummary, accelerator, train_network
from modsift.models.protocol import TrainingData
from modsift.models.settings import Compute
from modsift.models.transformer.model import Settings

MIN_STEPS_PER_EPOCH = 50
"""A small training set gets smaller batches: fine-tuning needs a hundred steps or so."""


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


def train(settings: Settings, data: TrainingData) -> tuple[Network, Pieces, RunSummary]:
    torch.manual_seed(settings.seed)
    encoder, pieces, width = open_encoder(settings.hub_models()[0], settings.max_tokens, settings.layers)
    check_size(encoder, settings.encoder)
    freeze(encoder, settings)
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = settings.dropout
    network = Network(encoder, nn.Linear(width, len(data.space.labels)))
    to_onnx(network, pieces)  # a design that cannot be exported is refused before its training, not after
    network.train()
    size = min(settings.batch_size, math.ceil(len(data.train.docs) / MIN_STEPS_PER_EPOCH))
    batches = Loader(pieces.starts(data.train.docs), data.train, size, shuffle=True)
    validation = Loader(pieces.starts(data.validation.docs), data.validation, settings.batch_size)
    steps, data = settings.epochs * len(batches), replace(data, compute=with_precision(data.compute))
    return network, pieces, train_network(network, batches, validation, settings, data, planned_steps=steps)
