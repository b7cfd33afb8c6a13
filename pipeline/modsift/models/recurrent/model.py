"""lstm (Spithas 2020) and cnn-gru (Zhang, Robinson and Tepper 2018): one classifier, with two networks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.arrays import Scores
from modsift.core.onnx import OnnxNetwork
from modsift.core.settings import Dropout
from modsift.data.space import LabelSpace
from modsift.models.protocol import BaseClassifier, load_vocabularies, save_vocabularies
from modsift.models.scores import from_logits
from modsift.models.settings import Needs, NeuralSettings, SearchSpace
from modsift.text.vocabulary import Docs, Sequences, Vocabulary


class WordSettings(NeuralSettings):
    needs: ClassVar[Needs] = "vectors"
    streams: ClassVar[bool] = True

    embeddings: Literal["tuned", "frozen", "learned"] = "tuned"
    """The embed stage's vectors, trained further or frozen; or a layer learned from a random start."""
    stem: NonNegativeInt = 4
    """A token's first characters have a vector too, which is added to its own. Not with 0, or if frozen."""
    batch_size: PositiveInt = 128
    epochs: PositiveInt = 20
    patience: NonNegativeInt = 3
    learning_rate: PositiveFloat = 0.003


class LstmSettings(WordSettings):
    layers: PositiveInt = 1
    bidirectional: bool = True
    hidden: PositiveInt = 64
    dense: PositiveInt = 32
    pooling: Literal["mean", "max"] = "max"
    dropout: Dropout = 0.5
    """Applied after pooling: before a maximum, it would scale up the largest state in training only."""
    embedding_dropout: Dropout = 0.5
    word_dropout: Dropout = 0

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.001, 0.002, 0.003, 0.005, 0.01),
        "hidden": (32, 64, 128),
        "dropout": (0.2, 0.35, 0.5),
        "embedding_dropout": (0.2, 0.35, 0.5, 0.65),
        "word_dropout": (0, 0.1, 0.2),
    }


class CnnGruSettings(WordSettings):
    filters: PositiveInt = 100
    window: PositiveInt = 4
    """The tokens that a filter reads."""
    pool: PositiveInt = 4
    hidden: PositiveInt = 100
    embedding_dropout: Dropout = 0.5

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.001, 0.002, 0.003, 0.005, 0.01),
        "filters": (50, 100, 200),
        "window": (2, 3, 4, 5),
        "embedding_dropout": (0.2, 0.35, 0.5, 0.65),
    }


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    settings: WordSettings
    space: LabelSpace
    vocabulary: Vocabulary
    network: OnnxNetwork

    def predict_proba(self, docs: Docs) -> Scores:
        sequences = Sequences.of_words(docs, self.vocabulary, self.settings.stem)
        logits = np.empty((len(docs), len(self.space.labels)))
        for rows in sequences.buckets(128):
            logits[rows] = self.network(*sequences.padded(rows))
        return from_logits(logits, self.space)

    def save(self, folder: Path) -> None:
        save_vocabularies(folder, {"words": self.vocabulary})
        self.network.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace) -> Self:
        return cls(settings, space, load_vocabularies(folder)["words"], OnnxNetwork.load(folder))
