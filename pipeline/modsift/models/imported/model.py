from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from modsift.core.arrays import Floats, Scores
from modsift.data.space import LabelSpace
from modsift.features.pretrained.stored import StoredEncoder
from modsift.models.imported.settings import Settings
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_logits


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    encoder: StoredEncoder

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        """A text that the network cannot take at once has each label's highest score in any part."""
        scores = np.zeros((len(texts), len(self.space.labels)))
        for rows, logits, _ in self.encoder.by_part(texts):
            np.maximum.at(scores, rows, from_logits(logits, self.space))
        return scores / scores.sum(axis=1, keepdims=True) if self.space.exclusive else scores

    def unread_share(self, texts: Sequence[str]) -> Floats:
        return self.encoder.pieces.unread_share(texts)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, StoredEncoder.load(folder))
