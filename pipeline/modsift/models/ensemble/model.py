from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from modsift.config.errors import ModsiftError
from modsift.config.files import unzipped, zipped
from modsift.config.labels import LabelSpace
from modsift.models.base.protocol import Fitted, Scores, TrainingData
from modsift.models.base.storage import load_arrays, save_arrays
from modsift.models.bundle import Model
from modsift.models.ensemble.settings import Settings
from modsift.models.ensemble.stacking import Floats, combine, cross_fitted, evidence, fit_stack

_MEMBER = "member-{}.zip"


@dataclass(frozen=True)
class Classifier:
    space: LabelSpace
    members: list[Model]
    values: Floats

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        if not data.members:
            raise ModsiftError("An ensemble needs members: other models of the same dataset.")
        rows, space = data.validation, data.space
        logits = evidence([each.whole_scores(list(rows.texts)) for each in data.members.values()], space)
        weights = fit_stack(logits, rows, space)[: len(data.members)]
        kept = weights >= min(settings.min_weight * weights.sum(), weights.max())
        members = {name: each for (name, each), keep in zip(data.members.items(), kept, strict=True) if keep}
        values = fit_stack(logits := logits[..., kept], rows, space)
        details: dict[str, Any] = {"weights": dict(zip(members, values.round(4).tolist(), strict=False))}
        for training in (each.manifest.training for each in members.values()):
            details |= {"word_list": training["word_list"]} if "word_list" in training else {}
        # Members that read few labels may each have read others.
        read = sum(each.manifest.training["labels_read"] for each in data.members.values())
        return Fitted(
            cls(space, list(members.values()), values),
            cross_fitted(logits, rows, space, settings.seed),
            rows,
            min(read, len(data.train.docs)) + len(rows.docs),
            details,
        )

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        logits = evidence([each.whole_scores(texts) for each in self.members], self.space)
        return combine(logits, self.values, self.space)

    def as_onnx(self) -> Self:
        return replace(self, members=[each.exported() for each in self.members])

    def save(self, folder: Path) -> None:
        save_arrays(folder, {"values": self.values})
        for position, member in enumerate(self.members):
            with TemporaryDirectory() as scratch:
                member.save(Path(scratch, "member"))
                (folder / _MEMBER.format(position)).write_bytes(zipped(Path(scratch, "member")))

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        values, members = np.asarray(load_arrays(folder)["values"]), []
        for position in range(len(values) - len(space.labels)):
            with unzipped((folder / _MEMBER.format(position)).read_bytes()) as scratch:
                members.append(Model.load(scratch))
        return cls(space, members, values)
