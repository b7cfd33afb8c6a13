"""Rows and their targets, as batches for Lightning."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import distributed
from torch.utils.data import DataLoader

from modsift.features.sequences import Sequences
from modsift.models.nn.training import Batch
from modsift.models.protocol import Labelled


class Loader:
    """With `shuffle`, batches are drawn and ordered anew in each epoch, from torch's random state."""

    def __init__(self, sequences: Sequences, rows: Labelled, size: int, shuffle: bool = False) -> None:
        self.sequences, self.size, self.shuffle = sequences, size, shuffle
        self.targets = torch.from_numpy(rows.with_gaps())
        self._length = sum(1 for _ in sequences.buckets(size))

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


def whole_batch(first_node: int, rows: Labelled) -> DataLoader[Batch]:
    """Return one batch of these rows, which are a graph's nodes from `first_node` on."""
    batches: Any = [((first_node + torch.arange(len(rows.docs)),), torch.from_numpy(rows.with_gaps()))]
    return DataLoader(batches, batch_size=None, generator=torch.Generator())  # leaves dropout's draws alone
