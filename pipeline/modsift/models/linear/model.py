"""linear: a logistic regression on word and character n-grams."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.sparse import csr_array, diags_array, hstack, vstack
from scipy.special import expit

from modsift.core.arrays import Scores
from modsift.data.space import LabelSpace
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_one_vs_rest
from modsift.models.settings import RunSettings
from modsift.models.storage import Arrays, load_parts, save_parts
from modsift.text.remembering import remembering
from modsift.text.vocabulary import Docs, Vocabulary, char_ngrams, ngrams, smooth_idf

_CHUNK = 20_000


class Settings(RunSettings):
    features: Literal["tfidf", "bow"] = "tfidf"
    word_ngrams: PositiveInt = 2
    char_ngrams: NonNegativeInt = 5
    """The longest piece of a word that is a feature; the shortest has 2 characters. 0 uses none."""
    min_count: PositiveInt = 2
    c: list[PositiveFloat] = Field([0.3, 1, 3, 10, 30], min_length=1)
    """Inverse strengths of regularisation. Each label takes the one that ranks the validation rows best."""


def _chunks(docs: Docs) -> Iterator[Docs]:
    return (docs[start : start + _CHUNK] for start in range(0, max(len(docs), 1), _CHUNK))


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
    settings: Settings
    vocabularies: dict[str, Vocabulary]
    arrays: Arrays

    @classmethod
    def fit(cls, docs: Docs, settings: Settings) -> Self:
        features = cls(settings, {}, {})
        for kind in ("words", "characters") if settings.char_ngrams > 1 else ("words",):
            texts: Counter[str] = Counter()
            for chunk in _chunks(docs):
                counts, terms = _count_all(kind, chunk, settings)
                texts.update(dict(zip(terms.tokens, np.bincount(counts.indices).tolist(), strict=True)))
            kept = Vocabulary.frequent(texts, settings.min_count)
            holding = np.array([texts[term] for term in kept.tokens])
            features.vocabularies[kind] = kept
            features.arrays[f"idf_{kind}"] = smooth_idf(holding, len(docs))
        return features

    @cached_property
    def _pieces(self) -> Callable[[str], NDArray[np.int32]]:
        """What gives the columns of a token's character n-grams."""
        index = self.vocabularies["characters"].index
        return remembering(partial(_known_pieces, index=index, longest=self.settings.char_ngrams), 1 << 16)

    def _counts(self, kind: str, docs: Docs) -> csr_array:
        terms = self.vocabularies[kind]
        if kind == "words":
            return terms.counts(_word_ngrams(docs, self.settings))
        tokens = _every(docs)
        # The empty array starts the rows at 0, and stands in where there is no token.
        pieces = [np.empty(0, np.int32), *map(self._pieces, tokens.tokens)]
        columns, starts = np.concatenate(pieces), np.cumsum(list(map(len, pieces)), dtype=np.int32)
        ones = np.ones(len(columns), np.float32)
        return tokens.counts(docs) @ csr_array((ones, columns, starts), shape=(len(tokens), len(terms)))

    def _block(self, kind: str, docs: Docs) -> csr_array:
        block = self._counts(kind, docs)
        # The order of a row's terms decides how its sums round, and must not depend on the other rows.
        block.sort_indices()
        if self.settings.features == "bow":
            return block
        block.data = (1 + np.log(block.data)) * self.arrays[f"idf_{kind}"][block.indices]
        return diags_array(1 / np.maximum(np.sqrt(block.power(2).sum(axis=1)), 1e-12)) @ block

    def chunks(self, docs: Docs) -> Iterator[csr_array]:
        for chunk in _chunks(docs):
            yield hstack([self._block(kind, chunk) for kind in self.vocabularies], format="csr")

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
