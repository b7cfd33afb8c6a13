"""Word vectors, learned from which tokens occur together or read from a GloVe or word2vec file.

The files are read as bytes: published ones hold tokens that contain spaces, that are Unicode line
breaks, or that are cut in the middle of a character.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from tqdm import tqdm

from modsift.core.errors import ModsiftError, quoted
from modsift.core.files import read_json, write_json
from modsift.features.settings import EmbedSettings
from modsift.text.vocabulary import Docs, Vocabulary

MAX_PAIRS = 20_000_000
"""Bounds the memory of vectors and graphs. Short comments pass it at about 200,000 rows."""
_MAX_LINE = 1 << 20


def cooccurrence(docs: Docs, vocabulary: Vocabulary, window: int) -> csr_array:
    """Count the pairs of different tokens that stand at most `window` places apart in one text."""
    ids, rows, _ = vocabulary.encode(docs)
    shape = (len(vocabulary), len(vocabulary))
    pairs = csr_array(shape, dtype=np.float32)
    for gap in range(1, window + 1):
        left, right = ids[:-gap], ids[gap:]
        kept = (rows[:-gap] == rows[gap:]) & (left >= 0) & (right >= 0) & (left != right)
        pairs += csr_array((np.ones(kept.sum(), dtype=np.float32), (left[kept], right[kept])), shape=shape)
    return (pairs + pairs.T).tocsr()


def positive_pmi(pairs: csr_array, most: int = MAX_PAIRS) -> csr_array:
    """Return max(0, log(p(a, b) / (p(a) p(b)))) for each pair that occurs, less the rarest if over `most`."""
    totals = pairs.sum(axis=1, dtype=np.float64)
    if pairs.nnz > most:
        pairs = pairs.multiply(pairs > np.partition(pairs.data, -most - 1)[-most - 1])
    cells = pairs.tocoo()
    pmi = np.log(cells.data * totals.sum() / (totals[cells.row] * totals[cells.col]))
    kept = pmi > 0
    return csr_array((pmi[kept].astype(np.float32), (cells.row[kept], cells.col[kept])), shape=pairs.shape)


def read_vectors(path: Path, tokens: Iterable[str]) -> dict[str, NDArray[np.float32]]:
    """Read a text file, with or without word2vec's header, or a binary *.bin file; either may be *.gz."""
    wanted = {token.encode(): token for token in tokens}
    binary = path.name.lower().removesuffix(".gz").endswith(".bin")
    found: dict[str, NDArray[np.float32]] = {}
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            entries = _binary_entries(file) if binary else _text_entries(file)
            for word, values in tqdm(entries, desc=path.name, unit=" words", leave=False, disable=None):
                if word in wanted and wanted[word] not in found:
                    vector = (
                        np.frombuffer(values, "<f4") if binary else np.array(values.split(), dtype=np.float32)
                    )
                    if not np.isfinite(vector).all():
                        raise ValueError(f"the vector of {quoted(wanted[word])} is not finite")
                    found[wanted[word]] = vector
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ModsiftError(
            f"{path} is not a whole GloVe or word2vec file: {error}. "
            "Unpack a zip archive first, and end a binary word2vec file's name in .bin."
        ) from error
    return found


def _header(line: bytes) -> tuple[int, int] | None:
    fields = line.split()
    return (int(fields[0]), int(fields[1])) if len(fields) == 2 and all(map(bytes.isdigit, fields)) else None


def _text_entries(file: BufferedIOBase) -> Iterator[tuple[bytes, bytes]]:
    lines = iter(lambda: file.readline(_MAX_LINE), b"")
    first = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
    header = _header(first)
    size = header[1] if header else len(list(map(float, first.split()[1:])))
    if not size:
        raise ValueError("its first line holds no vector")
    seen = 0
    for number, raw in enumerate(lines if header else chain([first], lines), start=2 if header else 1):
        line = raw.rstrip()
        if line:
            spaces = line.count(b" ")
            if spaces < size:
                raise ValueError(f"line {number} has {spaces} numbers, not {size}")
            # Any extra spaces belong to the token, as in '. . .'.
            *word, values = line.split(b" ", spaces - size + 1)
            seen += 1
            yield b" ".join(word), values
    if header and seen < header[0]:
        raise ValueError(f"it ends after {seen:,} of {header[0]:,} words")


def _binary_entries(file: BufferedIOBase) -> Iterator[tuple[bytes, bytes]]:
    header = _header(file.readline(_MAX_LINE))
    if not header:
        raise ValueError("its first line is not 'WORDS DIMENSIONS'")
    count, size = header
    for seen in range(count):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        values = file.read(4 * size)
        if len(values) < 4 * size:
            raise ValueError(f"it ends after {seen:,} of {count:,} words")
        yield bytes(word).lstrip(b"\n"), values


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
                random = np.random.default_rng([settings.seed, zlib.crc32(token.encode())])
                matrix[row] = random.normal(0, spread, size)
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
