"""What a policy reads of a post: an encoder's vectors, and the spelling and form that an encoder overlooks.

Stored policies score through this code, so its behaviour is part of the bundle format.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from weakref import WeakValueDictionary
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from modsift.core.cache import remembering, text_digest
from modsift.core.errors import ModsiftError
from modsift.encoders.encoder import Encoder
from modsift.encoders.frozen_encoder import frozen_encoder, sentence_encoder
from modsift.encoders.hub import is_compact, refuse_bundle
from modsift.encoders.pieces import SPACES, Reader
from modsift.features.form import MEASURES, form
from modsift.features.settings import EncoderSettings
from modsift.text.characters import unescape
from modsift.text.lexicon import Lexicon
from modsift.text.vocabulary import char_ngrams, smooth_idf

MAX_WORDS = 64
"""The most word vectors of one text."""
LEXICON_PIECES = 40_000
_REMEMBERED_BYTES = 100_000_000
_BUCKETS, _LONGEST_WORD = 1 << 14, 100
_NGRAMS, _ANY_MEASURE, _TELLING_MEASURE = 0.5, 0.003, 0.2
"""Weights of kernels, chosen on the development tasks of benchmarks/rule_lists.py."""
_LEAST_VARIANCE, _ENOUGH = 0.1, 8
_OPEN: "WeakValueDictionary[tuple[bytes, str], Embedder]" = WeakValueDictionary()

Dense = NDArray[np.float32]
Embeddings = NDArray[np.float32]
"""Texts by vectors by dimensions. A text has one vector, or one for each word and then zeros."""


def stack(vectors: Sequence[NDArray[np.floating]]) -> Embeddings:
    """Pad each text's vectors to the same number."""
    embeddings = np.zeros((len(vectors), max(map(len, vectors)), vectors[0].shape[1]), dtype=np.float32)
    for row, each in zip(embeddings, vectors, strict=True):
        row[: len(each)] = each
    return embeddings


def own_words(pieces: Iterable[str]) -> Lexicon:
    """Return a tokeniser's whole words. Its commonest come first, so Zipf's law gives the counts."""
    pieces = list(filter(None, pieces))
    starts = [piece[1:] for piece in pieces if piece.startswith(SPACES)] or pieces
    words = dict.fromkeys(word.lower() for word in starts if word.isascii() and word.isalpha())
    return Lexicon({word: 10**6 // (rank + 30) for rank, word in enumerate(words)})


def _open(settings: EncoderSettings) -> Encoder:
    if not is_compact(settings.name):
        refuse_bundle(settings.name)
        return sentence_encoder(settings)
    if settings.level == "word":
        raise ModsiftError(f"{settings.name} gives no vector for a word. Set its level to sentence.")
    return frozen_encoder(settings.name)


def _halves(outputs: Dense, width: int) -> Dense:
    """Return a compact model's means of four layers in the form that `SentenceVectors` gives."""
    *middle, last = outputs[-4 * width :].reshape(4, width)
    halves = np.stack([last, np.sum(middle, axis=0)])
    return (halves / np.linalg.norm(halves, axis=1, keepdims=True)).reshape(1, -1)


class Embedder:
    """From posts to embeddings. The lexicon undoes respellings, and the encoder reads each post's start."""

    def __init__(self, encoder: Encoder, lexicon: Lexicon, level: str) -> None:
        self.encoder, self.lexicon, self.level = encoder, lexicon, level
        self._remembered: dict[bytes, Dense] = {}
        self._bytes = 0

    def _shared(self) -> "Embedder":
        """Return the process's one copy, so that policies share its memory and its passes."""
        return _OPEN.setdefault((self.encoder.network.content, self.encoder.pieces.content), self)

    @classmethod
    def named(cls, settings: EncoderSettings) -> "Embedder":
        encoder = _open(settings)
        return cls(encoder, own_words(encoder.pieces.commonest(LEXICON_PIECES)), settings.level)._shared()

    def encode(self, texts: Sequence[str]) -> list[Dense]:
        plain = self.lexicon.restore(unescape(texts))
        table = self.encoder.embeddings
        if table:
            return [_halves(each, len(table.mean)) for each in self.encoder.first(Reader()(plain))]
        # A view would keep its whole batch in memory.
        return [each[:MAX_WORDS].copy() for each in self.encoder.first(plain)]

    def __call__(self, texts: Sequence[str]) -> Embeddings:
        """Embed the texts. The latest vectors are remembered, under hashes, for the next policy."""
        keys, known = list(map(text_digest, texts)), self._remembered
        if self._bytes > _REMEMBERED_BYTES and not known.keys() >= set(keys):
            known = self._remembered = {}  # another thread may still be reading the old ones
            self._bytes = 0
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        if new:
            vectors = self.encode(list(new.values()))
            known.update(zip(new, vectors, strict=True))
            self._bytes += sum(each.nbytes for each in vectors)
        return stack([known[key] for key in keys])

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        self.lexicon.save(folder)

    @classmethod
    def load(cls, folder: Path, level: str) -> "Embedder":
        return cls(Encoder.load(folder), Lexicon.load(folder), level)._shared()


def _hashed(word: str) -> list[int]:
    """The n-grams are hashed, so that a bundle holds no piece of an example."""
    return [crc32(each.encode()) % _BUCKETS for each in char_ngrams(word, 2, 5)]


_buckets = remembering(_hashed, 1 << 14)


def _counts(text: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    found = [each for word in text.casefold().split() for each in _buckets(word[:_LONGEST_WORD])]
    return np.unique(np.array(found, dtype=np.intp), return_counts=True)


def fit_idf(texts: Sequence[str]) -> Dense:
    holding = np.bincount(np.concatenate([_counts(text)[0] for text in texts]), minlength=_BUCKETS)
    return smooth_idf(holding, len(texts))


def surface(texts: Sequence[str], idf: Dense | None, wholes: Sequence[str] | None = None) -> Dense:
    """Return texts by features: TF-IDF of character n-grams, then the measures of form. No `idf`: none.

    If the texts are windows, `wholes` has the posts that they were cut from, and those give the form.
    """
    if idf is None:
        return np.zeros((len(texts), 0), dtype=np.float32)
    features = np.zeros((len(texts), _BUCKETS + MEASURES), dtype=np.float32)
    for row, (buckets, counts) in zip(features, map(_counts, texts), strict=True):
        values = np.log1p(counts) * idf[buckets]
        row[buckets] = values / np.linalg.norm(values)
    wholes = wholes or texts
    rows = {text: row for row, text in enumerate(dict.fromkeys(wholes))}
    features[:, _BUCKETS:] = form(list(rows))[[rows[text] for text in wholes]]
    return features


def scales(features: Dense, labels: Dense) -> Dense:
    """Return what each feature of `surface` is to be multiplied by, beside an encoder's vector of length 1.

    A rule of form concerns one or two measures, and the others are noise. So a measure counts by how well it
    alone parts these examples. A fixed weight either misses such rules or harms those about meaning.
    """
    flagged, ok = (features[labels == side, _BUCKETS:] for side in (1, 0))
    between = ((flagged.mean(axis=0) - ok.mean(axis=0)) / 2) ** 2
    variance = between + (flagged.var(axis=0) + ok.var(axis=0)) / 2 + _LEAST_VARIANCE
    # Among two or three examples, some measure parts the classes by chance.
    trust = min(len(flagged), len(ok), _ENOUGH) / _ENOUGH
    weights = (_ANY_MEASURE + _TELLING_MEASURE * (trust * between / variance) ** 2) / variance
    return np.sqrt(np.concatenate([np.full(_BUCKETS, _NGRAMS), weights]), dtype=np.float32)
