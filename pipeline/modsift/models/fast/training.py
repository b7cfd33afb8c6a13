"""Fitting the student to its teacher's scores and the labels."""

import math
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from modsift.models.fast.distillation import distillation_set
from modsift.models.fast.features import Features, Tokens
from modsift.models.fast.network import Network
from modsift.models.fast.settings import Settings
from modsift.models.nn.batches import Batches, Shuffled, Spilled
from modsift.models.nn.training import RunSummary, checks_every, train_network
from modsift.models.protocol import Labelled, Stream, TrainingData
from modsift.models.storage import Arrays
from modsift.text.keys import Indices
from modsift.text.lexicon import MIN_COUNT

MIN_STEPS_PER_EPOCH = 30
VECTORS_PER_BATCH = 50_000
"""Each step updates the whole tables, so batches grow with them."""


def _streamed(
    stream: Stream, features: Features, sample: Tokens, targets: NDArray[np.float32], size: int, seed: int
) -> Spilled:
    """The teacher has scored only the sample, so the other rows teach by their labels alone."""

    def encode(part: Labelled, share: Indices) -> Shuffled:
        new, (rows, lengths) = features.encode(part.texts), sample.take(share)
        both = Tokens(np.vstack([new.rows, rows]), np.append(new.firsts, new.firsts[-1] + lengths.cumsum()))
        return Shuffled(both.take, np.vstack([part.with_gaps(), targets[share]]), size)

    return Spilled(stream, len(targets), encode, seed)


def train(settings: Settings, data: TrainingData) -> tuple[Features, Arrays, RunSummary]:
    texts = [*data.train.texts, *data.unlabelled_texts]
    features = Features.fit(texts, settings.stem, data.tokeniser)
    originals, (texts, targets) = len(texts), distillation_set(settings, data, texts)
    tokens = features.encode(texts)
    (buckets,) = (np.bincount(tokens.rows[: tokens.firsts[originals], -1]) >= MIN_COUNT).nonzero()
    size = settings.batch_size * math.ceil(
        (len(features.keys) + len(features.lexicon.counts) + 1) / VECTORS_PER_BATCH
    )
    size = min(size, math.ceil(len(texts) / MIN_STEPS_PER_EPOCH))
    batches: Batches = (
        _streamed(data.stream, features, tokens, targets, size, settings.seed)
        if data.stream
        else Shuffled(tokens.take, targets, size)
    )
    validation = Shuffled(
        features.encode(list(data.validation.texts)).take, data.validation.with_gaps(), 4096
    )
    torch.manual_seed(settings.seed)
    network, every = Network(settings, features, buckets, len(data.space.labels)), checks_every(len(batches))
    # The network is too small to gain from a GPU.
    data = replace(data, compute=data.compute.on_one_device("cpu"))
    summary = train_network(network, batches, validation, settings, data, every, average_over=every)
    return features, network.arrays(features), summary
