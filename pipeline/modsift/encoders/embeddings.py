"""An encoder's table of embeddings, at a byte for every three values, in a file of its own.

It is product quantisation (Jégou et al. 2011) with one codebook: each row is standardised and cut into
triples, and a triple is stored as the number of the nearest of 256.
"""

import warnings
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

FILE = "embeddings.npz"
_TRIPLE, _CODES, _SAMPLE = 3, 256, 100_000


class Embeddings(NamedTuple):
    codes: NDArray[np.uint8]
    """Pieces by triples."""
    codebook: NDArray[np.float32]
    sizes: NDArray[np.float16]
    """Each standardised row's root mean square."""
    mean: NDArray[np.float32]
    spread: NDArray[np.float32]

    @classmethod
    def of(cls, table: NDArray[np.float32]) -> Self:
        from scipy.cluster.vq import kmeans2, vq  # scoring does not load SciPy

        mean, spread = table.mean(axis=0), table.std(axis=0).clip(1e-6)
        standard = (table - mean) / spread
        sizes = np.sqrt(np.mean(standard**2, axis=1, keepdims=True)).clip(1e-3)
        triples = np.pad(standard / sizes, ((0, 0), (0, -len(mean) % _TRIPLE))).reshape(-1, _TRIPLE)
        random = np.random.default_rng(0)
        sample = triples[random.permutation(len(triples))[:_SAMPLE]]
        with warnings.catch_warnings(action="ignore"):  # of a code that no triple has
            codebook, _ = kmeans2(sample, min(_CODES, len(sample)), iter=30, minit="points", rng=random)
        codes = vq(triples, codebook)[0].astype(np.uint8).reshape(len(table), -1)
        return cls(codes, codebook, sizes.astype(np.float16), mean, spread)

    def __call__(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return a vector in place of each id."""
        standard = self.codebook.take(self.codes[ids], axis=0).reshape(*ids.shape, -1)[..., : len(self.mean)]
        return standard * self.sizes[ids] * self.spread + self.mean

    def table(self) -> NDArray[np.float32]:
        return self(np.arange(len(self.codes)))

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, allow_pickle=False, **self._asdict())

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Most encoders have none, and keep their table in the network."""
        if not (folder / FILE).is_file():
            return None
        with np.load(folder / FILE, allow_pickle=False) as arrays:
            return cls(**arrays)
