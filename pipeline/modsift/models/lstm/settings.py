from typing import Literal

from pydantic import PositiveInt

from modsift.core.settings import Dropout
from modsift.models.nn.word_settings import WordSettings


class Settings(WordSettings):
    layers: PositiveInt = 1
    bidirectional: bool = True
    hidden: PositiveInt = 64
    dense: PositiveInt = 32
    pooling: Literal["mean", "max"] = "max"
    dropout: Dropout = 0.5
    """Applied after pooling: before a maximum, it would scale up the largest state in training only."""
    embedding_dropout: Dropout = 0.5
    word_dropout: Dropout = 0
