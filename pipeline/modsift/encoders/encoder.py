"""The encoder: a tokeniser and an ONNX network, which gives its outputs for texts without torch."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats
from modsift.core.onnx import OnnxNetwork
from modsift.encoders.embeddings import Embeddings
from modsift.encoders.pieces import Pieces
from modsift.text.vocabulary import Docs

_BATCH_TOKENS = 1024


class Batch(NamedTuple):
    rows: list[int]
    """The position of each part's text."""
    ids: NDArray[np.int64]
    """Parts by tokens."""


def unpadded_batches(parts: Iterable[tuple[int, list[int]]]) -> Iterator[Batch]:
    """Yield batches of one length. Padding would move sums a little, and their rounding a lot."""
    by_length = defaultdict(list)
    for row, ids in parts:
        by_length[len(ids)].append((row, ids))
    for length, alike in by_length.items():
        size = max(_BATCH_TOKENS // length, 1)
        for start in range(0, len(alike), size):
            rows, batch = zip(*alike[start : start + size], strict=True)
            yield Batch(list(rows), np.array(batch, dtype=np.int64))


class Encoder:
    """The outputs are whatever the network was converted with: vectors, or the logits of a head on them."""

    def __init__(self, pieces: Pieces, network: OnnxNetwork, embeddings: Embeddings | None = None) -> None:
        """With `embeddings`, the network has no table, and takes the pieces' vectors beside their ids."""
        self.pieces, self.network, self.embeddings = pieces, network, embeddings

    def __call__(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        return self.network(ids, self.embeddings(ids)) if self.embeddings else self.network(ids)

    @cached_property
    def fingerprint(self) -> str:
        """A name for all that its outputs depend on."""
        digest = hashlib.sha256(self.network.content)
        digest.update(self.pieces.content.encode())
        return digest.hexdigest()[:16]

    @cached_property
    def width(self) -> int:
        return self(np.zeros((1, 1), dtype=np.int64)).shape[-1]

    def by_part(self, docs: Docs) -> Iterator[tuple[Batch, Floats]]:
        """Cut the texts into parts that the network takes, and yield batches of them with their outputs."""
        for batch in unpadded_batches(self.pieces.parts(docs)):
            yield batch, self(batch.ids).astype(np.float64)

    def mean(self, docs: Docs) -> Floats:
        """Return each text's outputs as the mean of its parts', weighted by their lengths."""
        sums, lengths = np.zeros((len(docs), self.width)), np.zeros((len(docs), 1))
        for (rows, ids), outputs in self.by_part(docs):
            np.add.at(sums, rows, outputs * ids.shape[1])
            np.add.at(lengths, rows, ids.shape[1])
        return sums / lengths

    def first(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """Return the outputs for each text's first part, which may have a row for each of its pieces."""
        found: dict[int, NDArray[np.float32]] = {}
        for rows, ids in unpadded_batches(enumerate(self.pieces.first_parts(texts))):
            found.update(zip(rows, self(ids), strict=True))
        return [found[row] for row in range(len(texts))]

    def save(self, folder: Path) -> None:
        self.pieces.save(folder)
        self.network.save(folder)
        if self.embeddings:
            self.embeddings.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Pieces.load(folder), OnnxNetwork.load(folder), Embeddings.load(folder))
