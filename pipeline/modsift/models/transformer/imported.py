"""imported: a text classifier from Hugging Face, scored as ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np

from modsift.core.arrays import Floats, Scores
from modsift.data.space import LabelSpace
from modsift.encoders.encoder import Encoder
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_logits
from modsift.models.settings import RunSettings

Activation = Literal["sigmoid", "softmax"]


class Settings(RunSettings):
    reads_text: ClassVar[bool] = True

    source: str
    """NAME@COMMIT on the hub, or a folder."""
    weights: Literal["int8", "float32"] = "int8"
    harmless_outputs: list[int] = []
    """Of the source's classes, those that call for no action. Several are one label, in the first's place."""


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    encoder: Encoder
    harmless_outputs: Sequence[int] = ()

    def scores_of(self, logits: Scores) -> Scores:
        """Return the labels' scores, from the network's outputs."""
        scores = from_logits(logits, self.space)
        merged = list(self.harmless_outputs[1:])
        if merged:
            scores[:, self.harmless_outputs[0]] += scores[:, merged].sum(axis=1)
        return np.delete(scores, merged, axis=1)

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        """A text that the network cannot take at once has each harm's highest score in any part."""
        highest = np.zeros((len(texts), len(self.space.labels)))
        lowest = np.ones_like(highest)
        for (rows, _), logits in self.encoder.by_part(texts):
            scores = self.scores_of(logits)
            np.maximum.at(highest, rows, scores)
            np.minimum.at(lowest, rows, scores)
        harmless = list(self.harmless_outputs[:1])
        highest[:, harmless] = lowest[:, harmless]
        return highest / highest.sum(axis=1, keepdims=True) if self.space.exclusive else highest

    def unread_share(self, texts: Sequence[str]) -> Floats:
        return self.encoder.pieces.unread_share(texts)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, Encoder.load(folder), settings.harmless_outputs)
