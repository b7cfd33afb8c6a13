"""Fitting the student to its teachers' scores.

It learns one map from the encoder's embeddings, and no vector of its own for any piece. The embeddings of a
word's translations lie close together, so a word that no training text has still gets a fitting vector.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from modsift.core.arrays import stretches
from modsift.core.errors import ModsiftError
from modsift.encoders.networks import open_encoder
from modsift.encoders.pieces import Reader
from modsift.models.nn.batches import Shuffled
from modsift.models.nn.training import train_network
from modsift.models.perceptron import Perceptron
from modsift.models.protocol import Fitted, TrainingData
from modsift.models.students.static import Classifier, Settings

MIN_STEPS_PER_EPOCH, _MAX_TOKENS = 30, 512


class Network(nn.Module):
    embeddings: Tensor

    def __init__(self, settings: Settings, embeddings: Tensor, labels: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", embeddings, persistent=False)
        self.vectors = nn.Sequential(nn.Linear(embeddings.shape[1], settings.dimensions), nn.ReLU())
        self.head = nn.Sequential(
            nn.Linear(2 * settings.dimensions, settings.hidden), nn.ReLU(), nn.Linear(settings.hidden, labels)
        )

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`ids` has one text's pieces after another's."""
        pieces, places = ids.unique(return_inverse=True)
        texts = torch.repeat_interleave(lengths)
        vectors = self.vectors(self.embeddings[pieces]).index_select(0, places)
        empty = vectors.new_zeros(len(lengths), vectors.shape[1])
        peaks = empty.scatter_reduce(0, texts[:, None].expand_as(vectors), vectors, "amax")
        return self.head(torch.cat([peaks, empty.index_add(0, texts, vectors) / lengths[:, None]], dim=1))


def fit(settings: Settings, data: TrainingData) -> Fitted:
    if not data.others:
        raise ModsiftError("The static model needs a teacher: another model of the same dataset.")
    reader = Reader.like(data.tokeniser)
    encoder, pieces = open_encoder(settings.hub_models()[0], _MAX_TOKENS, layers=1)
    embeddings = encoder.get_input_embeddings().weight.detach()
    embeddings = nn.functional.normalize(embeddings - embeddings.mean(dim=0)) * embeddings.shape[1] ** 0.5

    def batches(texts: list[str], targets: NDArray[np.floating], size: int) -> Shuffled:
        ids, lengths = pieces.flat(reader(texts))
        firsts = lengths.cumsum() - lengths
        return Shuffled(
            lambda at: [ids[stretches(firsts[at], lengths[at])], lengths[at]],
            targets.astype(np.float32),
            size,
        )

    texts = [*data.train.texts, *data.unlabelled_texts]
    scores = np.mean([each.whole_scores(texts) for each in data.others.values()], axis=0)
    training = batches(texts, scores, min(settings.batch_size, math.ceil(len(texts) / MIN_STEPS_PER_EPOCH)))
    torch.manual_seed(settings.seed)
    network, rows = Network(settings, embeddings, len(data.space.labels)), data.validation
    summary = train_network(
        network,
        training,
        batches(list(rows.texts), rows.with_gaps(), len(rows.texts)),
        settings,
        replace(data, compute=data.compute.on_one_device("cpu")),
        planned_steps=settings.epochs * len(training),
    )
    with torch.no_grad():
        table = network.vectors(embeddings).half().numpy()
    classifier = Classifier(data.space, reader, pieces, table, Perceptron.of(network.head))
    return Fitted.supervised(classifier, data, list(rows.texts), teachers=list(data.others), **summary)
