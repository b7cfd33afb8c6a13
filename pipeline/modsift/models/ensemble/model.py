from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from modsift.core.arrays import Floats, Scores
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.ensemble.settings import Settings
from modsift.models.ensemble.stacking import combine, cross_fitted, evidence, fit_stack
from modsift.models.protocol import BaseClassifier, Fitted, Member, TrainingData
from modsift.models.storage import load_arrays, save_arrays
from modsift.text.lexicon import Lexicon


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    space: LabelSpace
    models: Sequence[Member]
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
        details: dict[str, object] = {"weights": dict(zip(members, values.round(4).tolist(), strict=False))}
        for listed in filter(None, (each.word_list for each in members.values())):
            details["word_list"] = listed
        # Members that read few labels may each have read others.
        read = sum(each.labels_read for each in data.others.values())
        return Fitted(
            cls(space, list(members.values()), values),
            cross_fitted(logits, rows, space, settings.seed),
            rows,
            min(read, len(data.train.docs)) + len(rows.docs),
            details,
        )

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        logits = evidence([each.whole_scores(texts) for each in self.models], self.space)
        return combine(logits, self.values, self.space)

    def as_onnx(self) -> Self:
        return replace(self, models=[each.exported() for each in self.models])

    def lexicon(self) -> Lexicon | None:
        return self.models[0].lexicon

    def members(self) -> Sequence[Member]:
        return self.models

    def with_members(self, members: Sequence[Member]) -> Self:
        return replace(self, models=members)

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"values": self.values})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(space, (), load_arrays(folder)["values"])
