"""frozen-mlp: a small network on an unchanged encoder's vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from modsift.core.arrays import Floats, Scores
from modsift.core.settings import Dropout, Share
from modsift.data.space import LabelSpace
from modsift.encoders.frozen_encoder import FrozenEncoder
from modsift.encoders.reader import Reader
from modsift.models.encoder_settings import WithEncoder
from modsift.models.perceptron import Perceptron
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_logits
from modsift.models.settings import NeuralSettings
from modsift.models.storage import load_arrays, save_arrays
from modsift.text.lexicon import Lexicon


class Settings(WithEncoder, NeuralSettings):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    hidden: PositiveInt = 256
    dropout: Dropout = 0.5
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 6
    patience: NonNegativeInt = 0
    learning_rate: PositiveFloat = 0.001
    weight_decay: NonNegativeFloat = 3
    """So high a value costs little on the training corpora, and gains on other communities and languages."""
    class_balance: Share = 0


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    reader: Reader
    encoder: FrozenEncoder
    network: Perceptron

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.frozen.mlp_training import train  # scoring does not load torch

        reader, encoder = Reader.like(data.tokeniser), FrozenEncoder.named(*settings.hub_models())
        vectors, held_out = (encoder(reader(list(rows.texts))) for rows in (data.train, data.validation))
        network, summary = train(settings, data, vectors, held_out)
        scores, read = from_logits(network(held_out), data.space), len(vectors) + len(held_out)
        return Fitted(cls(data.space, reader, encoder, network), scores, data.validation, read, {**summary})

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        return from_logits(self.network(self.encoder(self.reader(texts))), self.space)

    def unread_share(self, texts: Sequence[str]) -> Floats:
        return self.encoder.stored.pieces.unread_share(texts)

    def lexicon(self) -> Lexicon | None:
        return self.reader.lexicon

    def save(self, folder: Path) -> None:
        self.reader.save(folder)
        self.encoder.save(folder)
        save_arrays(folder, self.network._asdict())

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(
            space, Reader.load(folder), FrozenEncoder.load(folder), Perceptron.among(load_arrays(folder))
        )
