from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from modsift.core.arrays import Floats, Scores
from modsift.data.space import LabelSpace
from modsift.encoders.stored import StoredEncoder
from modsift.models.imported.settings import Settings
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_logits


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    encoder: StoredEncoder
    harmless_outputs: Sequence[int] = ()

    def scores_of(self, logits: Scores) -> Scores:
        """Return the labels' scores, from the network's outputs."""
        scores = from_logits(logits, self.space)
        if merged := list(self.harmless_outputs[1:]):
            scores[:, self.harmless_outputs[0]] += scores[:, merged].sum(axis=1)
        return np.delete(scores, merged, axis=1)

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        """A text that the network cannot take at once has each harm's highest score in any part."""
        highest = np.zeros((len(texts), len(self.space.labels)))
        lowest = np.ones_like(highest)
        for rows, logits, _ in self.encoder.by_part(texts):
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
        return cls(space, StoredEncoder.load(folder), settings.harmless_outputs)
