"""imported: a text classifier from Hugging Face, scored as ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np

from modsift.core.arrays import Floats, Scores
from modsift.core.files import read_json
from modsift.data.space import LabelSpace
from modsift.encoders.stored import StoredEncoder
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_logits
from modsift.models.settings import IMPORTED, RunSettings


class Settings(RunSettings):
    reads_text: ClassVar[bool] = True

    source: str
    """NAME@COMMIT on the hub, or a folder."""
    weights: Literal["int8", "float32"] = "int8"
    harmless_outputs: list[int] = []
    """Of the source's classes, those that call for no action. Several are one label, in the first's place."""


def original(encoder: str) -> str:
    """Return what an imported bundle was made from, since ONNX cannot be trained. Any other name stays."""
    manifest = Path(encoder, "bundle.json")
    stored = read_json(manifest) if manifest.is_file() else {}
    return stored["settings"]["source"] if stored.get("family") == IMPORTED else encoder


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
