from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from modsift.core.arrays import Floats, Scores
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.ensemble.settings import Settings
from modsift.models.ensemble.stacking import combine, cross_fitted, evidence, fit_stack
from modsift.models.protocol import Composite, Fitted, TrainingData, labels_read, word_list_of
from modsift.models.storage import load_arrays, save_arrays


@dataclass(frozen=True)
class Classifier(Composite):
    values: Floats

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        if not data.others:
            raise ModsiftError("An ensemble needs members: other models of the same dataset.")
        rows, space = data.validation, data.space
        logits = evidence([each.whole_scores(list(rows.texts)) for each in data.others.values()], space)
        weights = fit_stack(logits, rows, space)[: len(data.others)]
        kept = weights >= min(settings.min_weight * weights.sum(), weights.max())
        members = {name: each for (name, each), keep in zip(data.others.items(), kept, strict=True) if keep}
        values = fit_stack(logits := logits[..., kept], rows, space)
        details = {"weights": dict(zip(members, values.round(4).tolist(), strict=False))}
        return Fitted(
            cls(space, list(members.values()), values),
            cross_fitted(logits, rows, space, settings.seed),
            rows,
            labels_read(data),
            details | word_list_of(members.values()),
            combine(logits, values, space),
        )

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        logits = evidence([each.whole_scores(texts) for each in self.models], self.space)
        return combine(logits, self.values, self.space)

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"values": self.values})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, (), load_arrays(folder)["values"])
