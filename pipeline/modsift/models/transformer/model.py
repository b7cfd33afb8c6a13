from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from modsift.config.labels import LabelSpace
from modsift.evaluation.metrics import decision_figures
from modsift.models.base.decisions import decide, from_logits
from modsift.models.base.onnx_network import OnnxNetwork
from modsift.models.base.protocol import Fitted, Labelled, Scores, TrainingData
from modsift.models.pretrained.stored import StoredEncoder
from modsift.models.transformer.settings import Settings
from modsift.text.vocabulary import Docs


def quantisation_loss(exact: Scores, rounded: Scores, rows: Labelled, space: LabelSpace) -> dict[str, Any]:
    """Compare the scores before and after, both with plain thresholds of one half."""
    halves = dict.fromkeys(space.labels, 0.5)
    before, after = (decide(each, halves, space) & rows.known for each in (exact, rounded))
    weights = np.ones((1, len(exact)))
    found = {
        "float32_macro_f1": decision_figures(rows.targets, before, weights)["macro_f1"][0],
        "int8_macro_f1": decision_figures(rows.targets, after, weights)["macro_f1"][0],
        "same_decisions": (before == after).all(axis=1).mean(),
        "mean_score_change": np.abs(exact - rounded).mean(),
    }
    return {name: round(float(np.nan_to_num(value)), 4) for name, value in found.items()}


@dataclass(frozen=True)
class Classifier:
    space: LabelSpace
    encoder: StoredEncoder

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.pretrained.export import to_onnx  # scoring does not load torch
        from modsift.models.transformer.training import train

        network, pieces, summary = train(settings, data)
        encoder = StoredEncoder(pieces, OnnxNetwork(to_onnx(network)))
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

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, StoredEncoder.load(folder))
