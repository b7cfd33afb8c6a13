"""static: a student with one vector for each of an encoder's pieces, so it reads all of its languages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.arrays import Floats, Scores
from modsift.core.settings import Share
from modsift.data.space import LabelSpace
from modsift.encoders.pieces import Pieces, Reader
from modsift.models.encoder_settings import WithEncoder
from modsift.models.perceptron import Perceptron
from modsift.models.protocol import BaseClassifier, load_arrays, save_arrays
from modsift.models.scores import from_logits
from modsift.models.settings import Needs, NeuralSettings, SearchSpace
from modsift.text.lexicon import Lexicon, Lookalikes

_STRONG = 0.6
"""By how much a word alone must move a score for the names that hold it to be left out."""


class Settings(WithEncoder, NeuralSettings):
    needs: ClassVar[Needs] = "teachers"
    reads_text: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98

    teachers: list[str] = []
    """As for the fast family."""
    dimensions: PositiveInt = 64
    hidden: PositiveInt = 64
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 4
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.002
    weight_decay: NonNegativeFloat = 0.1
    class_balance: Share = 0

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.0005, 0.001, 0.002, 0.005),
        "weight_decay": (0.01, 0.1, 1),
        "epochs": (4, 8),
    }

    def learns_from(self) -> list[str]:
        return self.teachers


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    """The maximum and the mean of a text's vectors, and a small network on them."""

    space: LabelSpace
    reader: Reader
    pieces: Pieces
    table: NDArray[np.float16]
    head: Perceptron

    @cached_property
    def _vectors(self) -> NDArray[np.float32]:
        return self.table.astype(np.float32)

    @cached_property
    def _without_names(self) -> Callable[[Sequence[str]], list[str]]:
        """With no context, a name would score as the rude word that is one of its pieces."""
        lexicon = self.reader.lexicon
        if not lexicon:
            return list
        words = list(filter(str.isalpha, lexicon.counts))
        neutral, *scores = self._scores(["", *words])
        strong = np.abs(np.reshape(scores, (-1, len(neutral))) - neutral).max(axis=1) > _STRONG
        return Lookalikes(lexicon, set(compress(words, strong)))

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        return self._scores(self._without_names(texts))

    def _scores(self, texts: Sequence[str]) -> Scores:
        ids, lengths = self.pieces.flat(self.reader(texts))
        vectors, firsts = self._vectors.take(ids, axis=0), lengths.cumsum() - lengths
        pooled = [np.maximum.reduceat(vectors, firsts), np.add.reduceat(vectors, firsts) / lengths[:, None]]
        return from_logits(self.head(np.hstack(pooled)), self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats:
        return self.pieces.unread_share(texts)

    def lexicon(self) -> Lexicon | None:
        return self.reader.lexicon

    def save(self, folder: Path) -> None:
        self.reader.save(folder)
        self.pieces.save(folder)
        save_arrays(folder, {"table": self.table, **self.head._asdict()})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        arrays = load_arrays(folder)
        return cls(space, Reader.load(folder), Pieces.load(folder), arrays["table"], Perceptron.among(arrays))
