"""transformer: a fine-tuned encoder, scored as ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.arrays import Floats, Scores
from modsift.core.settings import Dropout
from modsift.data.space import LabelSpace
from modsift.encoders.encoder import Encoder
from modsift.features.settings import ENCODERS
from modsift.models.encoder_settings import WithEncoder
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_logits
from modsift.models.settings import NeuralSettings
from modsift.text.vocabulary import Docs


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


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    encoder: Encoder

    def predict_proba(self, docs: Docs) -> Scores:
        return from_logits(self.encoder.mean(docs), self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats:
        return self.encoder.pieces.unread_share(texts)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, Encoder.load(folder))
