"""linear: a logistic regression on word and character n-grams."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from modsift.core.arrays import Scores, stretches
from modsift.core.cache import remembering
from modsift.data.space import LabelSpace
from modsift.models.protocol import Arrays, BaseClassifier, load_parts, save_parts
from modsift.models.scores import from_one_vs_rest
from modsift.models.settings import RunSettings, SearchSpace
from modsift.text.vocabulary import Docs, Vocabulary, char_ngrams, ngrams, smooth_idf

_TEXTS_PER_COUNT = 20_000
_TEXTS_PER_MATRIX = 256
"""The terms of this many short texts stay in the processor's cache."""


class Settings(RunSettings):
    features: Literal["tfidf", "bow"] = "tfidf"
    word_ngrams: PositiveInt = 2
    char_ngrams: NonNegativeInt = 5
    """The longest piece of a word that is a feature; the shortest has 2 characters. 0 uses none."""
    min_count: PositiveInt = 2
    c: list[PositiveFloat] = Field([0.3, 1, 3, 10, 30], min_length=1)
    """Inverse strengths of regularisation. Each label takes the one that ranks the validation rows best."""

    search_space: ClassVar[SearchSpace] = {
        "word_ngrams": (1, 2, 3),
        "char_ngrams": (0, 3, 4, 5, 6),
        "min_count": (2, 3, 5),
    }


def _chunks(docs: Docs, size: int) -> Iterator[Docs]:
    return (docs[start : start + size] for start in range(0, max(len(docs), 1), size))


def _every(docs: Iterable[Sequence[str]]) -> Vocabulary:
    return Vocabulary(dict.fromkeys(chain.from_iterable(docs)))


def _word_ngrams(docs: Docs, settings: Settings) -> Docs:
    sizes = range(2, settings.word_ngrams + 1)
    return [[*doc, *chain.from_iterable(ngrams(doc, n) for n in sizes)] for doc in docs]


def _count_all(kind: str, docs: Docs, settings: Settings) -> tuple[csr_array, Vocabulary]:
    """Return the counts of all terms that occur, and those terms."""
    if kind == "words":
        grams = _word_ngrams(docs, settings)
        terms = _every(grams)
        return terms.counts(grams), terms
    # Each different token is cut into pieces only once.
    tokens = _every(docs)
    pieces = [char_ngrams(token, 2, settings.char_ngrams) for token in tokens.tokens]
    terms = _every(pieces)
    return tokens.counts(docs) @ terms.counts(pieces), terms


def _known_pieces(token: str, index: dict[str, int], longest: int) -> NDArray[np.int32]:
    return np.array([index[each] for each in char_ngrams(token, 2, longest) if each in index], np.int32)


@dataclass(frozen=True)
class Features:
    """The terms of the training texts, and the values that they have in any text."""

    settings: Settings
    vocabularies: dict[str, Vocabulary]
    arrays: Arrays

    @classmethod
    def fit(cls, docs: Docs, settings: Settings, may_be_empty: bool = False) -> Self:
        features = cls(settings, {}, {})
        for kind in ("words", "characters") if settings.char_ngrams > 1 else ("words",):
            texts: Counter[str] = Counter()
            for chunk in _chunks(docs, _TEXTS_PER_COUNT):
                counts, terms = _count_all(kind, chunk, settings)
                texts.update(dict(zip(terms.tokens, np.bincount(counts.indices).tolist(), strict=True)))
            kept = Vocabulary.frequent(texts, settings.min_count, may_be_empty)
            holding = np.array([texts[term] for term in kept.tokens])
            features.vocabularies[kind] = kept
            features.arrays[f"idf_{kind}"] = smooth_idf(holding, len(docs))
        return features

    @cached_property
    def _pieces(self) -> Callable[[str], NDArray[np.int32]]:
        """What gives the columns of a token's character n-grams."""
        index = self.vocabularies["characters"].index
        return remembering(partial(_known_pieces, index=index, longest=self.settings.char_ngrams), 1 << 16)

    @cached_property
    def _idf(self) -> NDArray[np.float32]:
        return np.concatenate([self.arrays[f"idf_{kind}"] for kind in self.vocabularies])

    def _occurrences(self, docs: Docs) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
        """Return the row and the column of each known term in the texts. The words' columns come first."""
        words = self.vocabularies["words"]
        columns, rows, _ = words.encode(_word_ngrams(docs, self.settings))
        rows, columns = rows[columns >= 0], columns[columns >= 0]
        tokens = _every(docs)
        if "characters" not in self.vocabularies or not tokens:
            return rows, columns
        pieces = [self._pieces(token) for token in tokens.tokens]
        sizes = np.array([len(each) for each in pieces])
        starts = sizes.cumsum() - sizes
        ids, token_rows, _ = tokens.encode(docs)
        piece_columns = np.concatenate(pieces)[stretches(starts[ids], sizes[ids])] + len(words)
        return np.concatenate([rows, token_rows.repeat(sizes[ids])]), np.concatenate([columns, piece_columns])

    def _matrix(self, docs: Docs) -> csr_array:
        """Return texts by terms. Each step in SciPy would cost a short text more than all of these."""
        width = sum(map(len, self.vocabularies.values()))
        rows, columns = self._occurrences(docs)
        cells, counts = np.unique(rows.astype(np.int64) * width + columns, return_counts=True)
        rows, columns = np.divmod(cells, width)
        values = counts.astype(np.float32)
        if self.settings.features == "tfidf":
            values = (1 + np.log(values)) * self._idf[columns]
            # A text's words make one vector of length 1, and its pieces of words another.
            vectors = 2 * rows + (columns >= len(self.vocabularies["words"]))
            values /= np.sqrt(np.bincount(vectors, values**2))[vectors]
        starts = rows.searchsorted(np.arange(len(docs) + 1))
        return csr_array((values, columns.astype(np.int32), starts.astype(np.int32)), (len(docs), width))

    def chunks(self, docs: Docs) -> Iterator[csr_array]:
        return map(self._matrix, _chunks(docs, _TEXTS_PER_MATRIX))

    def __call__(self, docs: Docs) -> csr_array:
        return vstack(list(self.chunks(docs)), format="csr")


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    features: Features
    arrays: Arrays

    @property
    def vocabulary(self) -> Vocabulary:
        return self.features.vocabularies["words"]

    def predict_proba(self, docs: Docs) -> Scores:
        logits = np.vstack([chunk @ self.arrays["weights"] for chunk in self.features.chunks(docs)])
        return from_one_vs_rest(expit(logits + self.arrays["bias"]), self.space)

    def save(self, folder: Path) -> None:
        save_parts(folder, self.features.vocabularies, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        return cls(space, Features(settings, vocabularies, arrays), arrays)
