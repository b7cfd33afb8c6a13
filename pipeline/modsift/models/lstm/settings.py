from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from modsift.config.base import Dropout
from modsift.models.base.neural_settings import NeuralSettings


class Settings(NeuralSettings):
    embeddings: Literal["tuned", "frozen", "learned"] = "tuned"
    """The embed stage's vectors, trained further or frozen; or a layer learned from a random start."""
    stem: NonNegativeInt = 4
    """A token's first characters have a vector too, which is added to its own. Not with 0, or if frozen."""
    layers: PositiveInt = 1
    bidirectional: bool = True
    hidden: PositiveInt = 64
    dense: PositiveInt = 32
    pooling: Literal["mean", "max"] = "max"
    dropout: Dropout = 0.5
    """Applied after pooling: before a maximum, it would scale up the largest state in training only."""
    embedding_dropout: Dropout = 0.5
    word_dropout: Dropout = 0
    batch_size: PositiveInt = 128
    epochs: PositiveInt = 20
    patience: NonNegativeInt = 3
    learning_rate: PositiveFloat = 0.003

    def needs(self) -> str:
        return "vectors"
