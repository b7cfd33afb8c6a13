"""Fine-tuning the encoder."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.encoders.compact import compacted
from modsift.encoders.conversion import convert, convert_to_int8
from modsift.encoders.embeddings import Embeddings
from modsift.encoders.encoder import Encoder
from modsift.encoders.hub import is_compact
from modsift.encoders.networks import WithHead, open_compact, open_encoder
from modsift.encoders.pieces import Pieces, Reader
from modsift.encoders.pruning import prune
from modsift.models.nn.batches import Loader, Rounds
from modsift.models.nn.devices import count_gpus
from modsift.models.nn.training import RunSummary, train_network
from modsift.models.protocol import Fitted, Labelled, TrainingData
from modsift.models.scores import macro_f1
from modsift.models.settings import Compute
from modsift.models.transformer.model import Classifier, CompactSettings, Settings
from modsift.text.vocabulary import Docs, Sequences

MIN_STEPS_PER_EPOCH = 50
"""A small training set gets smaller batches: fine-tuning needs a hundred steps or so."""
_HEAD_ROWS = 400


class Padded(nn.Module):
    """The network for batches of texts of several lengths, as training has them."""

    def __init__(self, network: WithHead) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`ids` is steps by texts by 1."""
        return self.network.logits(*self.pooled(ids, lengths))

    def pooled(self, ids: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        real = (torch.arange(len(ids), device=ids.device) < lengths[:, None])[..., None]
        states = self.network.encoder(input_ids=ids[..., 0].T, attention_mask=real[..., 0].long())[0]
        mean = (states * real).sum(dim=1) / lengths[:, None]
        return mean, states.masked_fill(~real, -math.inf).amax(dim=1)


class Tuned(NamedTuple):
    network: WithHead
    pieces: Pieces
    embeddings: Embeddings | None
    """The table as it is stored, if that is apart from the network."""
    summary: RunSummary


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
    if compute.precision == "auto" and native and not count_gpus(compute):
        return compute.model_copy(update={"precision": "bf16-mixed"})
    return compute


def _inputs(settings: Settings, rows: Labelled) -> Docs:
    return Reader()(list(rows.texts)) if settings.reads_text else rows.docs


def _loader(settings: Settings, pieces: Pieces, rows: Labelled, size: int) -> Loader:
    ids, lengths = pieces.flat(_inputs(settings, rows))
    return Loader(Sequences(ids[:, None], lengths), rows, size)


def _within(settings: Settings, space: LabelSpace) -> dict[int, int]:
    if settings.within and (
        space.exclusive or not {*settings.within, *settings.within.values()} <= {*space.labels}
    ):
        raise ModsiftError(
            f"within takes labels that do not exclude each other, of {', '.join(space.labels)}."
        )
    return {space.labels.index(inner): space.labels.index(outer) for inner, outer in settings.within.items()}


@torch.no_grad()
def start_head(network: WithHead, weight: Tensor, bias: Tensor, loader: Loader, space: LabelSpace) -> None:
    """Begin each label with the mix of an earlier head's outputs that best fits some training rows.

    So no label's name matters, and a label that has nothing to do with the earlier ones begins near zero.
    """
    batches = list(loader.drawn(np.random.default_rng(0), slice(math.ceil(_HEAD_ROWS / loader.size))))
    pooled = torch.cat([torch.cat(Padded(network).pooled(*inputs), dim=1) for inputs, _ in batches])
    earlier, targets = (pooled @ weight.T + bias).numpy(), torch.cat([each for _, each in batches]).numpy()
    mix, shift = torch.zeros(len(space.labels), len(weight)), torch.zeros(len(space.labels))
    for label in space.decided:
        known = np.isfinite(targets[:, label])
        present = targets[known, label] >= 0.5
        if present.any() and not present.all():
            found = LogisticRegression(C=0.1, max_iter=1000).fit(earlier[known], present)
            mix[label], shift[label] = torch.from_numpy(found.coef_[0]), float(found.intercept_[0])
    network.head.weight.copy_(mix @ weight)
    network.head.bias.copy_(mix @ bias + shift)


def fine_tune(settings: Settings, data: TrainingData) -> Tuned:
    torch.manual_seed(settings.seed)
    name, start = settings.hub_models()[0], None
    if is_compact(name):
        encoder, pieces, start = open_compact(name, settings.max_tokens, settings.layers)
    else:
        encoder, pieces = open_encoder(name, settings.max_tokens, settings.layers)
    embeddings = start.embeddings if start and not settings.tune_embeddings else None
    if isinstance(settings, CompactSettings):
        pieces, embeddings = prune(encoder, pieces, settings.pieces, settings.scripts, embeddings)
    freeze(encoder, settings)
    for module in encoder.modules():
        if isinstance(module, nn.Dropout):
            module.p = settings.dropout
    network = WithHead(encoder, len(data.space.labels), _within(settings, data.space))
    if not start:
        convert(settings.encoder, network, pieces)  # what cannot be converted is refused before its training
    size = min(settings.batch_size, math.ceil(len(data.train.docs) / MIN_STEPS_PER_EPOCH))
    batches = Rounds(_loader(settings, pieces, data.train, size), settings.seed)
    if start:
        start_head(network, *start.head(), batches.loader, data.space)
    trained = [each for each in encoder.parameters() if each.requires_grad and settings.revert]
    starts = [each.detach().clone() for each in trained]
    rounds = math.ceil(settings.epochs * batches.per_epoch)
    summary = train_network(
        Padded(network).train(),
        batches,
        _loader(settings, pieces, data.validation, settings.batch_size),
        settings.model_copy(update={"epochs": rounds}),
        replace(data, compute=with_precision(data.compute)),
        planned_steps=rounds * len(batches),
        epochs_per_check=min(batches.per_epoch, rounds),
    )
    for weight, first in zip(trained, starts, strict=True):
        weight.detach().lerp_(first, settings.revert)
    return Tuned(network, pieces, embeddings, summary)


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
    network, pieces, embeddings, summary = fine_tune(settings, data)

    def fitted(encoder: Encoder) -> Fitted:
        classifier = Classifier(data.space, encoder, Reader() if settings.reads_text else None)
        inputs = list(data.validation.texts) if settings.reads_text else None
        return Fitted.supervised(classifier, data, inputs, **summary)

    exact = fitted(convert(settings.encoder, network, pieces))
    if settings.weights == "float32":
        return exact
    encoder = convert_to_int8(settings.encoder, network, pieces, _inputs(settings, data.train))
    if embeddings:
        encoder = compacted(encoder, embeddings, network.encoder.config)
    rounded = fitted(encoder)
    loss = quantisation_loss(exact.scores, rounded.scores, data.validation, data.space)
    return replace(rounded, details=rounded.details | {"quantisation": loss})
