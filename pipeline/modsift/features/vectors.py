"""One vector for each token of a vocabulary."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.errors import ModsiftError
from modsift.core.files import read_json, write_json
from modsift.features.settings import EmbedSettings
from modsift.features.vector_files import read_vectors
from modsift.text.cooccurrence import cooccurrence, positive_pmi
from modsift.text.vocabulary import Docs, Vocabulary


@dataclass(frozen=True)
class Vectors:
    vocabulary: Vocabulary
    matrix: NDArray[np.float32]
    found: int
    """How many tokens have a vector that is not random."""

    @classmethod
    def complete(
        cls, vocabulary: Vocabulary, known: dict[str, NDArray[np.float32]], settings: EmbedSettings
    ) -> Self:
        """Give each other token a random vector, of the known ones' spread, seeded by its spelling."""
        spread = float(np.std(list(known.values()))) if known else 1.0
        size = len(next(iter(known.values()))) if known else settings.dimensions
        matrix = np.empty((len(vocabulary), size), dtype=np.float32)
        for row, token in enumerate(vocabulary.tokens):
            if token in known:
                matrix[row] = known[token]
            else:
                matrix[row] = np.random.default_rng([settings.seed, zlib.crc32(token.encode())]).normal(
                    0, spread, size
                )
        return cls(vocabulary, matrix, len(known))

    @classmethod
    def fit(cls, docs: Docs, settings: EmbedSettings) -> Self:
        """Read the settings' file of vectors, or without one, train vectors on `docs`."""
        if not settings.file:
            return cls.train(docs, settings)
        vocabulary = Vocabulary.fit(docs, settings.min_count)
        known = read_vectors(Path(settings.file), vocabulary.tokens)
        if not known:
            raise ModsiftError(
                f"{settings.file} has a vector for none of the dataset's {len(vocabulary):,} tokens. "
                "Check its language, and its letter case against the preprocess settings."
            )
        return cls.complete(vocabulary, known, settings)

    @classmethod
    def train(cls, docs: Docs, settings: EmbedSettings) -> Self:
        """Factorise the positive PMI matrix, as word2vec does implicitly (Levy and Goldberg 2014)."""
        from sklearn.utils.extmath import randomized_svd  # scoring with a graph does not load scikit-learn

        vocabulary = Vocabulary.fit(docs, settings.min_count)
        pmi = positive_pmi(cooccurrence(docs, vocabulary, settings.window))
        known = {}
        if pmi.nnz:
            left, values, _ = randomized_svd(pmi, settings.dimensions, random_state=settings.seed)
            matrix = np.pad(left * np.sqrt(values), ((0, 0), (0, settings.dimensions - len(values))))
            lengths = np.linalg.norm(matrix, axis=1)
            known = {
                vocabulary.tokens[row]: matrix[row] / lengths[row] for row in np.flatnonzero(lengths > 1e-6)
            }
        return cls.complete(vocabulary, known, settings)

    def summaries(self, vocabulary: Vocabulary) -> dict[str, NDArray[np.floating]]:
        """Reduce each token's vector to one number in four ways; 0 if it has no vector."""
        ids = self.vocabulary.encode([vocabulary.tokens])[0]
        return {
            name: np.where(ids >= 0, getattr(self.matrix, name)(axis=1)[ids], 0)
            for name in ("mean", "sum", "max", "min")
        }

    def save(self, folder: Path) -> None:
        write_json(
            folder / "tokens.json", {"found": self.found, "tokens": self.vocabulary.tokens}, indent=None
        )
        np.save(folder / "vectors.npy", self.matrix)

    @classmethod
    def load(cls, folder: Path) -> Self:
        listing = read_json(folder / "tokens.json")
        return cls(Vocabulary(listing["tokens"]), np.load(folder / "vectors.npy"), listing["found"])
