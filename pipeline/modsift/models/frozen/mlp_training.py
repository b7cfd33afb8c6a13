"""Fitting frozen-mlp's network to the vectors."""

import math
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from modsift.encoders.frozen_encoder import frozen_encoder
from modsift.encoders.pieces import Reader
from modsift.models.frozen.model import Classifier, MlpSettings
from modsift.models.nn.batches import Shuffled
from modsift.models.nn.training import RunSummary, train_network
from modsift.models.perceptron import Perceptron
from modsift.models.protocol import Fitted, Labelled, TrainingData
from modsift.models.scores import from_logits

MIN_STEPS_PER_EPOCH = 30


def _train(
    settings: MlpSettings, data: TrainingData, vectors: NDArray[np.float32], held_out: NDArray[np.float32]
) -> tuple[Perceptron, RunSummary]:
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0).clip(1e-6)

    def batches(inputs: NDArray[np.float32], rows: Labelled, size: int) -> Shuffled:
        return Shuffled(lambda at: [(inputs[at] - mean) / spread], rows.with_gaps(), size)

    torch.manual_seed(settings.seed)
    network = nn.Sequential(
        nn.Linear(len(mean), settings.hidden),
        nn.ReLU(),
        nn.Dropout(settings.dropout),
        nn.Linear(settings.hidden, len(data.space.labels)),
    )
    training = batches(
        vectors, data.train, min(settings.batch_size, math.ceil(len(vectors) / MIN_STEPS_PER_EPOCH))
    )
    summary = train_network(
        network,
        training,
        batches(held_out, data.validation, len(held_out)),
        settings,
        replace(data, compute=data.compute.on_one_device()),
        planned_steps=settings.epochs * len(training),
    )
    fitted = Perceptron.of(network)
    first = fitted.first / spread[:, None]
    return fitted._replace(first=first, first_bias=fitted.first_bias - mean @ first), summary


def fit(settings: MlpSettings, data: TrainingData) -> Fitted:
    classifier = Classifier(data.space, Reader.like(data.tokeniser), frozen_encoder(*settings.hub_models()))
    vectors = classifier.vectors(list(data.train.texts))
    held_out = classifier.vectors(list(data.validation.texts))
    network, summary = _train(settings, data, vectors, held_out)
    scores, read = from_logits(network(held_out), data.space), len(vectors) + len(held_out)
    return Fitted(replace(classifier, network=network), scores, data.validation, read, {**summary})
