from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from modsift.core.arrays import Scores
from modsift.data.space import LabelSpace
from modsift.models.linear.features import Features
from modsift.models.linear.settings import Settings
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays, load_parts, save_parts
from modsift.text.vocabulary import Docs, Vocabulary


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    features: Features
    arrays: Arrays

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.linear.training import fit_label  # scoring does not load scikit-learn

        features = Features.fit(data.train.docs, settings)
        splits = [(features(rows.docs), rows.targets, rows.known) for rows in (data.train, data.validation)]
        fitted = []
        for k in tqdm(data.space.decided, desc="linear", unit=" labels", leave=False, disable=None):
            train, validation = ((matrix, targets[:, k], known[:, k]) for matrix, targets, known in splits)
            fitted.append(fit_label(train, validation, settings))
        arrays = features.arrays | {
            "weights": np.vstack([each.coef_ for _, each in fitted]).T.astype(np.float32),
            "bias": np.concatenate([each.intercept_ for _, each in fitted]),
        }
        return Fitted.supervised(cls(data.space, features, arrays), data, c=[c for c, _ in fitted])

    @property
    def vocabulary(self) -> Vocabulary:
        return self.features.vocabularies["words"]

    def predict_proba(self, docs: Docs) -> Scores:
        logits = np.vstack([chunk @ self.arrays["weights"] for chunk in self.features.chunks(docs)])
        return from_one_vs_rest(expit(logits + self.arrays["bias"]), self.space)

    def save(self, folder: Path) -> None:
        save_parts(folder, self.features.vocabularies, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        return cls(space, Features(settings, vocabularies, arrays), arrays)
