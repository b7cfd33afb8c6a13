"""transformer: a fine-tuned encoder, scored as ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.arrays import Floats, Scores
from modsift.core.settings import Dropout
from modsift.data.space import LabelSpace
from modsift.encoders.stored import StoredEncoder
from modsift.features.settings import ENCODERS
from modsift.models.encoder_settings import WithEncoder
from modsift.models.protocol import BaseClassifier, Fitted, Labelled, TrainingData
from modsift.models.scores import from_logits, macro_f1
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


def quantisation_loss(exact: Scores, rounded: Scores, rows: Labelled, space: LabelSpace) -> dict[str, float]:
    """Compare the scores before and after, by the likeliest class or with thresholds of one half."""
    before, after = (
        (each >= (each.max(axis=1, keepdims=True) if space.exclusive else 0.5)) & rows.known
        for each in (exact, rounded)
    )
    found = {
        "float32_macro_f1": macro_f1(rows.targets, before),
        "int8_macro_f1": macro_f1(rows.targets, after),
        "same_decisions": (before == after).all(axis=1).mean(),
        "mean_score_change": np.abs(exact - rounded).mean(),
    }
    return {name: round(float(value), 4) for name, value in found.items()}


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    encoder: StoredEncoder

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.encoders.export import to_onnx
        from modsift.models.transformer.training import train

        network, pieces, summary = train(settings, data)
        encoder = StoredEncoder(pieces, to_onnx(network, pieces))
        exact = Fitted.supervised(cls(data.space, encoder), data, **summary)
        if settings.weights == "float32":
            return exact
        rounded = Fitted.supervised(cls(data.space, encoder.quantised(data.train.docs)), data, **summary)
        rounded.details["quantisation"] = quantisation_loss(
            exact.scores, rounded.scores, data.validation, data.space
        )
        return rounded

    def predict_proba(self, docs: Docs) -> Scores:
        return from_logits(self.encoder(docs), self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats:
        return self.encoder.pieces.unread_share(texts)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, StoredEncoder.load(folder))
