"""Fitting the LSTM."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import distributed

from modsift.models.base.neural import Batch, checks_every, train_network
from modsift.models.base.protocol import Labelled, TrainingData
from modsift.models.lstm.batches import UNKNOWN, Sequences
from modsift.models.lstm.network import Network
from modsift.models.lstm.settings import Settings
from modsift.text.vocabulary import Vocabulary, stem

MIN_STEPS_PER_EPOCH = 10
"""A small training set gets smaller batches, or it would run out of epochs before it is learned."""
TOKENS_PER_BATCH = 25_000
"""Each step updates every token's vector, so batches grow with the vocabulary to keep a text's cost level."""
START_SPREAD = 0.3
"""The standard deviation of the first vectors. Small ones are soon outweighed by what the labels teach."""


class Loader:
    """With `shuffle`, batches are drawn and ordered anew in each epoch, from torch's random state."""

    def __init__(
        self, rows: Labelled, vocabulary: Vocabulary, settings: Settings, size: int, shuffle: bool = False
    ) -> None:
        self.sequences, self.size, self.shuffle = (
            Sequences(rows.docs, vocabulary, settings.stem),
            size,
            shuffle,
        )
        self.targets = torch.from_numpy(rows.with_gaps())
        self._length = sum(1 for _ in self.sequences.buckets(size))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        random = np.random.default_rng(int(torch.randint(2**31, ())) if self.shuffle else 0)
        buckets = list(self.sequences.buckets(self.size, random))
        for position in random.permutation(len(buckets)):
            rows = buckets[position]
            if distributed.is_initialized():
                # Every process draws the same batches, so together they take the steps that one would.
                rows = rows[distributed.get_rank() % len(rows) :: distributed.get_world_size()]
            yield tuple(map(torch.from_numpy, self.sequences.padded(rows))), self.targets[rows]


def new_network(settings: Settings, data: TrainingData) -> tuple[Network, Vocabulary]:
    torch.manual_seed(settings.seed)
    vectors = data.vectors()
    tokens, (words, dimensions) = vectors.vocabulary.tokens, vectors.matrix.shape
    if settings.stem and settings.embeddings != "frozen":
        tokens = (
            tokens
            + Vocabulary.fit(
                ([stem(token, settings.stem) for token in doc] for doc in data.train.docs), 2
            ).tokens
        )
    network = Network(settings, len(tokens), dimensions, len(data.space.labels))
    table = network.embedding.weight
    with torch.no_grad():
        if settings.embeddings != "learned":
            table[1 : words + 1] = torch.from_numpy(vectors.matrix / vectors.matrix.std())
        table *= START_SPREAD
        table[UNKNOWN] = table[words + 1 :] = 0
    table.requires_grad_(settings.embeddings != "frozen")
    return network, Vocabulary(tokens)


def train(settings: Settings, data: TrainingData) -> tuple[Network, Vocabulary, dict[str, Any]]:
    network, vocabulary = new_network(settings, data)
    size = settings.batch_size * math.ceil(len(vocabulary) / TOKENS_PER_BATCH)
    size = min(size, math.ceil(len(data.train.docs) / MIN_STEPS_PER_EPOCH))
    batches = Loader(data.train, vocabulary, settings, size, shuffle=True)
    validation = Loader(data.validation, vocabulary, settings, 256)
    every = checks_every(len(batches))
    return (
        network,
        vocabulary,
        train_network(network, batches, validation, settings, data, every, average_over=every),
    )
