"""Batches of texts of similar length, so that almost no work goes into padding."""

from collections.abc import Iterator
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.text.vocabulary import Docs, Vocabulary, stem

UNKNOWN = 0
"""The id of an unknown token. Padding has it too, and is masked by length."""
MAX_BATCH_TOKENS = 1 << 15
"""The most tokens of a batch, which bounds memory: long texts go in smaller batches."""


class Sequences:
    def __init__(self, ids: NDArray[np.int64], lengths: NDArray[np.int64]) -> None:
        """`ids` has a row for each token of each text, and a column for each part of a token."""
        self.ids, self.lengths, self.starts = ids, lengths, np.cumsum(lengths) - lengths

    @classmethod
    def of_words(cls, docs: Docs, vocabulary: Vocabulary, stem_length: int) -> Self:
        # An empty text is read as one unknown token.
        docs = [doc or [""] for doc in docs]
        # Each different token is looked up, and cut to its stem, only once.
        present = Vocabulary(dict.fromkeys(chain.from_iterable(docs)))
        stems = [[stem(token, stem_length) for token in present.tokens]] if stem_length else []
        table = vocabulary.encode([present.tokens, *stems])[0].reshape(1 + len(stems), -1).T
        places, rows, texts = present.encode(docs)
        return cls(table.astype(np.int64)[places] + 1, np.bincount(rows, minlength=texts))

    def buckets(self, size: int, random: np.random.Generator | None = None) -> Iterator[NDArray[np.intp]]:
        """Yield the rows of each batch, longest first. `random` shuffles rows of equal length."""
        ties = random.random(len(self.lengths)) if random else np.zeros(len(self.lengths))
        order = np.lexsort((ties, -self.lengths))
        while len(order):
            count = np.clip(MAX_BATCH_TOKENS // self.lengths[order[0]], 1, size)
            yield order[:count]
            order = order[count:]

    def padded(self, rows: NDArray[np.intp]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the network's arguments for these rows."""
        lengths = self.lengths[rows]
        step = np.arange(lengths.max())[:, None]
        ids = np.where(
            (step < lengths)[..., None], self.ids.take(self.starts[rows] + step, axis=0, mode="clip"), UNKNOWN
        )
        return ids, lengths
