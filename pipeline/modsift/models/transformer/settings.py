from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.settings import Dropout
from modsift.features.settings import ENCODERS
from modsift.models.encoder_settings import WithEncoder
from modsift.models.settings import NeuralSettings


class Settings(WithEncoder, NeuralSettings):
    encoder: str = ENCODERS["multilingual"]
    layers: PositiveInt | None = None
    """Only the first of the encoder's layers are kept, which shortens training and scoring alike."""
    frozen_layers: NonNegativeInt = 0
    """The first layers are not trained, which saves two thirds of their time."""
    tune_embeddings: bool = False
    max_tokens: int = Field(128, ge=8)
    """Training reads this much of a text. Scoring reads all, in parts of this length."""
    weights: Literal["int8", "float32"] = "int8"
    dropout: Dropout = 0
    batch_size: PositiveInt = 32
    epochs: PositiveInt = 2
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.0001
    weight_decay: NonNegativeFloat = 0.01
