"""Fitting a network that reads a sequence of word vectors."""

import math
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from modsift.core.arrays import batches
from modsift.models.nn.batches import Batches, Loader, Spilled
from modsift.models.nn.training import checks_every, train_network
from modsift.models.protocol import Fitted, Labelled, TrainingData
from modsift.models.recurrent.model import Classifier, WordSettings
from modsift.models.recurrent.networks import WordNetwork, network_for
from modsift.text.vocabulary import UNKNOWN, Sequences, Vocabulary, stem

MIN_STEPS_PER_EPOCH = 10
"""A small training set gets smaller batches, or it would run out of epochs before it is learned."""
TOKENS_PER_BATCH = 25_000
"""Each step updates every token's vector, so batches grow with the vocabulary to keep a text's cost level."""
START_SPREAD = 0.3
"""The standard deviation of the first vectors. Small ones are soon outweighed by what the labels teach."""


def new_network(settings: WordSettings, data: TrainingData) -> tuple[WordNetwork, Vocabulary]:
    torch.manual_seed(settings.seed)
    vectors = data.vectors()
    tokens = vectors.vocabulary.tokens
    words, dimensions = vectors.matrix.shape
    if settings.stem and settings.embeddings != "frozen":
        stems = ([stem(token, settings.stem) for token in doc] for doc in data.train.docs)
        tokens = tokens + Vocabulary.fit(stems, 2).tokens
    network = network_for(settings, len(tokens), dimensions, len(data.space.labels))
    table = network.embedding.weight
    with torch.no_grad():
        if settings.embeddings != "learned":
            table[1 : words + 1] = torch.from_numpy(vectors.matrix / vectors.matrix.std())
        table *= START_SPREAD
        table[UNKNOWN] = table[words + 1 :] = 0
    table.requires_grad_(settings.embeddings != "frozen")
    return network, Vocabulary(tokens)


def loaders(vocabulary: Vocabulary, settings: WordSettings, data: TrainingData) -> tuple[Batches, Loader]:
    """Return the batches for training, and those for validation."""
    size = settings.batch_size * math.ceil(len(vocabulary) / TOKENS_PER_BATCH)
    size = min(size, math.ceil(len(data.train.docs) / MIN_STEPS_PER_EPOCH))

    def loader(rows: Labelled, size: int, shuffle: bool) -> Loader:
        return Loader(Sequences.of_words(rows.docs, vocabulary, settings.stem), rows, size, shuffle)

    def encode(part: Labelled, share: NDArray[np.intp]) -> Loader:
        docs = [doc for some in batches(part.texts) for doc in data.tokeniser.docs(part.texts[some])]
        return loader(replace(part, docs=docs).join(data.train.take(share)), size, True)

    validation = loader(data.validation, 256, False)
    if data.stream:
        return Spilled(data.stream, len(data.train.docs), encode, settings.seed), validation
    return loader(data.train, size, True), validation


def fit(settings: WordSettings, data: TrainingData) -> Fitted:
    network, vocabulary = new_network(settings, data)
    training, validation = loaders(vocabulary, settings, data)
    every = checks_every(len(training))
    summary = train_network(network, training, validation, settings, data, every, average_over=every)
    return Fitted.supervised(Classifier(settings, data.space, vocabulary, network.to_onnx()), data, **summary)
