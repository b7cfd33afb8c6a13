"""Rows and their targets, as batches for Lightning."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import distributed

from modsift.features.sequences import Sequences
from modsift.models.nn.training import Batch
from modsift.models.protocol import Labelled


class Loader:
    """Batches of texts of like length. With `shuffle`, each epoch draws anew from torch's random state."""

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
