"""Rows in random batches, for a network whose inputs need no padding."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from modsift.models.nn.training import Batch


@dataclass(frozen=True)
class Shuffled:
    inputs: Callable[[NDArray[np.intp]], Sequence[NDArray[Any]]]
    """From some rows to the network's arguments."""
    targets: NDArray[np.float32]
    size: int

    def __len__(self) -> int:
        return math.ceil(len(self.targets) / self.size)

    def __iter__(self) -> Iterator[Batch]:
        order = (torch.randperm if len(self) > 1 else torch.arange)(len(self.targets))
        for rows in np.array_split(order.numpy(), len(self)):
            yield tuple(map(torch.from_numpy, self.inputs(rows))), torch.from_numpy(self.targets[rows])
