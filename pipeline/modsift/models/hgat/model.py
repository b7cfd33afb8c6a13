from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from modsift.core.arrays import Scores
from modsift.data.space import LabelSpace
from modsift.models.hgat.links import KINDS, SLOPE, link
from modsift.models.hgat.settings import Settings
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_logits
from modsift.models.storage import Arrays, load_parts, save_parts
from modsift.text.vocabulary import Docs, Vocabulary


def _leaky(values: Scores) -> Scores:
    return np.maximum(values, SLOPE * values)


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    settings: Settings
    space: LabelSpace
    vocabulary: Vocabulary
    arrays: Arrays

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.hgat.training import train  # scoring does not load torch

        arrays, summary = train(settings, data)
        classifier = cls(settings, data.space, data.vectors().vocabulary, arrays)
        return Fitted.supervised(classifier, data, **summary)

    def _attend(self, layer: int, own: Scores, hubs: NDArray[np.intp]) -> Scores:
        """`network.DualAttention` for texts alone, from what the topics and entities send."""
        settings, (to_own, to_other) = self.settings, self.arrays[f"attention{layer}"]
        kinds = np.repeat(KINDS, [1, settings.topics_per_text, settings.entities_per_text])
        sent = np.concatenate([own[:, None], self.arrays[f"sent{layer}"][hubs]], axis=1)
        real = np.column_stack([np.ones(len(own), dtype=bool), hubs >= 0])
        mine, theirs, typed = own @ to_own, sent @ to_other, real[..., None] * np.eye(len(KINDS))[kinds]
        means = (theirs[..., :-1] * typed).sum(axis=1) / typed.sum(axis=1).clip(1)
        alpha = softmax(_leaky(mine[:, :-1] + means), axis=1)
        merit = _leaky(alpha[:, kinds] * (mine[:, -1:] + theirs[..., -1]))
        beta = softmax(np.where(real, merit, -np.inf), axis=1)
        return (beta[..., None] * sent).sum(axis=1) + settings.skip * own + self.arrays[f"bias{layer}"]

    def logits(self, docs: Docs) -> Scores:
        features, hubs = link(self.vocabulary.counts(docs), self.arrays, self.settings)
        hidden = self._attend(0, features @ self.arrays["weights0"].astype(np.float64), hubs)
        return self._attend(1, np.maximum(hidden, 0) @ self.arrays["weights1"], hubs)

    def predict_proba(self, docs: Docs) -> Scores:
        return from_logits(self.logits(docs), self.space)

    def save(self, folder: Path) -> None:
        save_parts(folder, {"words": self.vocabulary}, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        return cls(settings, space, vocabularies["words"], arrays)
