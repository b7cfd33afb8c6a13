"""Fitting the network to the vectors."""

import math
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from modsift.models.frozen.mlp import Settings
from modsift.models.nn.batches import Shuffled
from modsift.models.nn.training import RunSummary, train_network
from modsift.models.perceptron import Perceptron
from modsift.models.protocol import Labelled, TrainingData

MIN_STEPS_PER_EPOCH = 30


def train(
    settings: Settings, data: TrainingData, vectors: NDArray[np.float32], held_out: NDArray[np.float32]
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
