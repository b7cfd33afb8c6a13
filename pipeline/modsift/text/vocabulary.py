"""Tokens as numbers: counted, or padded in batches of texts of like length."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.errors import ModsiftError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Docs = Sequence[Sequence[str]]
"""Tokenised texts."""
UNKNOWN = 0
"""The id of an unknown token. Padding has it too, and is masked by length."""
MAX_BATCH_TOKENS = 1 << 15
"""The most tokens of a batch, which bounds memory: long texts go in smaller batches."""


def ngrams(tokens: Sequence[str], n: int) -> list[str]:
    return list(map(" ".join, zip(*(tokens[start:] for start in range(n)), strict=False)))


def char_ngrams(token: str, shortest: int, longest: int) -> list[str]:
    """Return the pieces of a token, with a space marking each of its ends."""
    padded = f" {token} "
    sizes = range(shortest, longest + 1)
    return [padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1)]


def stem(token: str, length: int) -> str:
    """Return the start of a token, which its inflections and many misspellings share, marked as a stem."""
    return token[:length] + "-"


def with_stems(tokens: Sequence[str], length: int) -> Sequence[str]:
    return [*tokens, *(stem(token, length) for token in tokens)] if length else tokens


def smooth_idf(holding: NDArray[np.integer], texts: int) -> NDArray[np.float32]:
    """Return the inverse document frequency of terms that occur in `holding` of the texts."""
    return (np.log((1 + texts) / (1 + holding)) + 1).astype(np.float32)


def idf(counts: "csr_array") -> NDArray[np.float32]:
    return smooth_idf(np.bincount(counts.indices, minlength=counts.shape[1]), counts.shape[0])


class Vocabulary:
    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = list(tokens)
        self.index = {token: position for position, token in enumerate(self.tokens)}

    def __len__(self) -> int:
        return len(self.tokens)

    @classmethod
    def fit(cls, docs: Iterable[Iterable[str]], min_count: int) -> Self:
        """Keep the tokens that occur in at least `min_count` texts, most frequent first."""
        return cls.frequent(Counter(chain.from_iterable(map(set, docs))), min_count)

    @classmethod
    def frequent(cls, counts: Counter[str], min_count: int, may_be_empty: bool = False) -> Self:
        kept = [token for token, count in counts.items() if count >= min_count]
        if not (kept or may_be_empty):
            raise ModsiftError(
                f"No token occurs in {min_count} or more training texts. "
                "Add rows, or lower min_count in params.yaml."
            )
        return cls(sorted(kept, key=lambda token: (-counts[token], token)))

    def encode(self, docs: Iterable[Sequence[str]]) -> tuple[NDArray[np.int32], NDArray[np.int32], int]:
        """Return every token's id (-1 if unknown) and its text's position, then the number of texts."""
        lengths: list[int] = []

        def measured() -> Iterable[Sequence[str]]:
            for doc in docs:
                lengths.append(len(doc))
                yield doc

        flat = np.fromiter(map(self.index.get, chain.from_iterable(measured()), repeat(-1)), dtype=np.int32)
        return flat, np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), len(lengths)

    def counts(self, docs: Iterable[Sequence[str]]) -> "csr_array":
        """Return the texts-by-tokens matrix of counts."""
        from scipy.sparse import csr_array  # it takes longer to import than the fast model takes to load

        ids, rows, texts = self.encode(docs)
        known = ids >= 0
        ones = np.ones(known.sum(), dtype=np.float32)
        return csr_array((ones, (rows[known], ids[known])), shape=(texts, len(self)))


def contains_any(docs: Iterable[Sequence[str]], entries: Iterable[str]) -> NDArray[np.bool_]:
    """Return which texts hold one of the entries, each a token or several joined by spaces."""
    wanted = set(entries)
    sizes = {entry.count(" ") + 1 for entry in wanted}
    return np.array([any(not wanted.isdisjoint(ngrams(doc, n)) for n in sizes) for doc in docs], dtype=bool)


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
