"""An encoder as a bundle holds it, which runs without torch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.onnx import OnnxNetwork
from modsift.encoders.pieces import Pieces
from modsift.text.vocabulary import Docs

_BATCH_TOKENS, _SAMPLED_TEXTS = 1024, 256


def unpadded_batches(texts: Iterable[tuple[int, Sized]]) -> Iterator[tuple[list[int], NDArray[np.int64]]]:
    """Yield positions and ids, in batches of one length. Padding would move sums a little, rounding a lot."""
    by_length = defaultdict(list)
    for row, ids in texts:
        by_length[len(ids)].append((row, ids))
    for length, parts in by_length.items():
        for start in range(0, len(parts), size := max(_BATCH_TOKENS // length, 1)):
            rows, batch = zip(*parts[start : start + size], strict=True)
            yield list(rows), np.array(batch, dtype=np.int64)


@dataclass(frozen=True)
class StoredEncoder:
    pieces: Pieces
    network: OnnxNetwork

    @cached_property
    def width(self) -> int:
        return self.network(np.zeros((1, 1), dtype=np.int64)).shape[1]

    def _batches(self, docs: Docs) -> Iterator[tuple[list[int], NDArray[np.int64]]]:
        return unpadded_batches(self.pieces.parts(docs))

    def by_part(self, docs: Docs) -> Iterator[tuple[list[int], NDArray[np.float64], int]]:
        """Yield the outputs for some parts of the texts, with their texts' positions and their length."""
        for rows, ids in self._batches(docs):
            yield rows, self.network(ids).astype(np.float64), ids.shape[1]

    def __call__(self, docs: Docs) -> NDArray[np.float64]:
        """Return the head's outputs for the mean over all of a text's tokens, however many parts it takes."""
        sums, lengths = np.zeros((len(docs), self.width)), np.zeros((len(docs), 1))
        for rows, outputs, length in self.by_part(docs):
            np.add.at(sums, rows, outputs * length)
            np.add.at(lengths, rows, length)
        return sums / lengths

    def quantised(
        self, docs: Docs, whole: Mapping[str, NDArray[np.float32]] = {}, per_token: bool = False
    ) -> Self:
        """Return the encoder in int8, with scales that are measured on some of these texts."""
        from modsift.encoders.quantise import quantise

        chosen = np.random.default_rng(0).permutation(len(docs))[:_SAMPLED_TEXTS]
        samples = (ids for _, ids in self._batches([docs[row] for row in chosen]))
        return replace(self, network=OnnxNetwork(quantise(self.network.content, samples, whole, per_token)))

    def save(self, folder: Path) -> None:
        self.pieces.save(folder)
        self.network.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Pieces.load(folder), OnnxNetwork.load(folder))
