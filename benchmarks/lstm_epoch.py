"""A training epoch of the default LSTM, against the same network with every text padded to 100 tokens."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np
import torch
from torch.nn import functional

from modsift.core.arrays import Floats
from modsift.models.nn.batches import Batches
from modsift.models.nn.training import Batch, checks_every, train_network
from modsift.models.protocol import TrainingData
from modsift.models.recurrent.model import LstmSettings
from modsift.models.recurrent.training import loaders, new_network
from modsift.models.settings import Compute
from modsift.workspace.params import load_params
from modsift.workspace.stages.models import stored_data
from workspace import CORPORA, run, workspace

PADDED_LENGTH, ROUNDS = 100, 3
Clock = Callable[[], Sequence[float]]


@dataclass(frozen=True)
class Padded:
    loader: Batches

    def __len__(self) -> int:
        return len(self.loader)

    def __iter__(self) -> Iterator[Batch]:
        for (ids, lengths), targets in self.loader:
            padded = functional.pad(ids, (0, 0, 0, 0, 0, PADDED_LENGTH - len(ids)))
            yield (padded, lengths.clamp(max=PADDED_LENGTH)), targets


def cpu_seconds() -> tuple[float, float]:
    """Return the CPU time so far: in all, and without the system's share."""
    user, system = os.times()[:2]
    return user + system, user


def epoch(data: TrainingData, padded: bool, clock: Clock) -> Floats:
    """Return how far each of the clock's readings moves in one epoch with its validation."""
    settings = LstmSettings(epochs=1)
    network, vocabulary = new_network(settings, data)
    train, validation = (Padded(each) if padded else each for each in loaders(vocabulary, settings, data))
    every, start = checks_every(len(train)), clock()
    train_network(network, train, validation, settings, data, every, average_over=every)
    return np.subtract(clock(), start)


def alternating(data: TrainingData, clock: Clock) -> tuple[Floats, Floats, Floats]:
    """Return the times of our epochs, those of the padded ones between them, and the latter's ratios."""
    for padded in (False, True):  # the first of each kind loads code and builds kernels
        epoch(data, padded, clock)
    times = np.array([epoch(data, bool(turn % 2), clock) for turn in range(2 * ROUNDS + 1)])
    return times[::2], times[1::2], times[1::2] / np.mean(list(pairwise(times[::2])), axis=1)


def row(corpus: str) -> str:
    data = replace(stored_data(load_params(), corpus), compute=Compute(accelerator="cpu"))
    ours, padded, both_ratios = alternating(data, cpu_seconds)
    ratios, user_ratios = both_ratios.T
    return (
        f"| {corpus} | {np.mean(list(map(len, data.train.docs))):.1f} | {median(ours[:, 0]):.1f} s "
        f"| {median(padded[:, 0]):.1f} s | {median(ratios):.1f}× ({min(ratios):.1f}–{max(ratios):.1f}) "
        f"| {median(user_ratios):.1f}× |"
    )


def main() -> None:
    torch.set_num_threads(1)
    with workspace():
        run("dvc repro embed")
        print("| Corpus | Tokens a text | Similar length | Padded | Ratio | Without system time |")
        print("|---|--:|--:|--:|--:|--:|")
        for corpus in CORPORA:
            print(row(corpus), flush=True)


if __name__ == "__main__":
    main()
