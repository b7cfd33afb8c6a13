"""Rows and their targets as batches for Lightning: padded, plain, or more than memory holds."""

import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import distributed
from tqdm import tqdm

from modsift.models.nn.training import Batch
from modsift.models.protocol import Labelled, Stream
from modsift.text.vocabulary import Sequences

ROUND_STEPS = 100


class Loader:
    """Batches of texts of like length. With `shuffle`, each epoch draws anew from torch's random state."""

    def __init__(self, sequences: Sequences, rows: Labelled, size: int, shuffle: bool = False) -> None:
        self.sequences, self.size, self.shuffle = sequences, size, shuffle
        self.targets = torch.from_numpy(rows.with_gaps())
        self._length = sum(1 for _ in sequences.buckets(size))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        yield from self.drawn(np.random.default_rng(int(torch.randint(2**31, ())) if self.shuffle else 0))

    def drawn(self, random: np.random.Generator, part: slice = slice(None)) -> Iterator[Batch]:
        buckets = list(self.sequences.buckets(self.size, random))
        for position in random.permutation(len(buckets))[part]:
            rows = buckets[position]
            if distributed.is_initialized():
                # Every process draws the same batches, so together they take the steps that one would.
                rows = rows[distributed.get_rank() % len(rows) :: distributed.get_world_size()]
            yield tuple(map(torch.from_numpy, self.sequences.padded(rows))), self.targets[rows]


class Rounds:
    """A loader's epochs, cut into rounds. Lightning takes each for an epoch, and so can resume after any."""

    def __init__(self, loader: Loader, seed: int) -> None:
        self.loader, self.seed, self.number = loader, seed, 0
        self.per_epoch = math.ceil(len(loader) / ROUND_STEPS)
        self.sampler = self  # Lightning tells a loader's sampler which epoch begins

    def set_epoch(self, number: int) -> None:
        self.number = number

    def __len__(self) -> int:
        return len(self.loader) // self.per_epoch

    def __iter__(self) -> Iterator[Batch]:
        epoch, place = divmod(self.number, self.per_epoch)
        part = slice(place * len(self), (place + 1) * len(self))
        yield from self.loader.drawn(np.random.default_rng([self.seed, epoch]), part)


@dataclass(frozen=True)
class Shuffled:
    inputs: Callable[[NDArray[np.intp]], Sequence[NDArray[Any]]]
    """From some rows to the network's arguments."""
    targets: NDArray[np.float32]
    size: int

    def __len__(self) -> int:
        return math.ceil(len(self.targets) / self.size)

    def __iter__(self) -> Iterator[Batch]:
        count = len(self.targets)
        order = torch.randperm(count) if len(self) > 1 else torch.arange(count)
        for rows in np.array_split(order.numpy(), len(self)):
            yield tuple(map(torch.from_numpy, self.inputs(rows))), torch.from_numpy(self.targets[rows])


class Batches(Protocol):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Batch]: ...


class Spilled:
    """The batches of a sample and of a stream. Each part is encoded once, and waits in a file with no name.

    `encode` gets a part of the stream and the positions of an even share of the sample. The sample has most
    of a rare label's rows, so it must be spread through the epoch.
    """

    def __init__(
        self, stream: Stream, sample: int, encode: Callable[[Labelled, NDArray[np.intp]], Batches], seed: int
    ) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._offsets: list[int] = []
        self._length = 0
        shares = np.array_split(np.random.default_rng(seed).permutation(sample), stream.parts)
        parts = tqdm(stream.read(seed), "encode", stream.parts, unit=" parts", leave=False, disable=None)
        for part, share in zip(parts, shares, strict=True):
            self._offsets.append(self._file.tell())
            batches = encode(part, share)
            pickle.dump(batches, self._file)
            self._length += len(batches)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        for part in torch.randperm(len(self._offsets)).tolist():
            self._file.seek(self._offsets[part])
            yield from pickle.load(self._file)

    def __del__(self) -> None:
        self._file.close()
