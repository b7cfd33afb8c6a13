"""Batches of more rows than memory holds."""

import pickle
from collections.abc import Callable, Iterator
from tempfile import TemporaryFile
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from modsift.models.nn.training import Batch
from modsift.models.protocol import Labelled, Stream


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
        self._file, self._offsets, self._length = TemporaryFile(), list[int](), 0  # noqa: SIM115
        shares = np.array_split(np.random.default_rng(seed).permutation(sample), stream.parts)
        parts = tqdm(stream.read(seed), "encode", stream.parts, unit=" parts", leave=False, disable=None)
        for part, share in zip(parts, shares, strict=True):
            self._offsets.append(self._file.tell())
            pickle.dump(batches := encode(part, share), self._file)
            self._length += len(batches)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        for part in torch.randperm(len(self._offsets)).tolist():
            self._file.seek(self._offsets[part])
            yield from pickle.load(self._file)

    def __del__(self) -> None:
        self._file.close()
