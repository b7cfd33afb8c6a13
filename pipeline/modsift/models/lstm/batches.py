"""Batches of texts of similar length, so that almost no work goes into padding."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modsift.models.lstm.network import UNKNOWN
from modsift.text.vocabulary import Docs, Vocabulary, stem

MAX_BATCH_TOKENS = 1 << 15
"""Bounds memory: long texts go in smaller batches."""


class Sequences:
    def __init__(self, docs: Docs, vocabulary: Vocabulary, stem_length: int) -> None:
        # An empty text is read as one unknown token.
        ids, rows, texts = vocabulary.encode(doc or [""] for doc in docs)
        parts = [ids]
        if stem_length:
            parts.append(
                vocabulary.encode([stem(token, stem_length) for token in doc or [""]] for doc in docs)[0]
            )
        self.ids = np.stack(parts, axis=1).astype(np.int64) + 1
        self.lengths = np.bincount(rows, minlength=texts)
        self.starts = np.cumsum(self.lengths) - self.lengths

    def buckets(self, size: int, random: np.random.Generator | None = None) -> Iterator[NDArray[np.intp]]:
        """Yield the rows of each batch, longest first. `random` shuffles rows of equal length."""
        ties = random.random(len(self.lengths)) if random else np.zeros(len(self.lengths))
        order = np.lexsort((ties, -self.lengths))
        while len(order):
            count = np.clip(MAX_BATCH_TOKENS // self.lengths[order[0]], 1, size)
            yield order[:count]
            order = order[count:]

    def padded(self, rows: NDArray[np.intp]) -> tuple[Tensor, Tensor]:
        """Return the network's arguments for these rows."""
        lengths = self.lengths[rows]
        step = np.arange(lengths.max())[:, None]
        ids = np.where(
            (step < lengths)[..., None], self.ids.take(self.starts[rows] + step, axis=0, mode="clip"), UNKNOWN
        )
        return torch.from_numpy(ids), torch.from_numpy(lengths)
