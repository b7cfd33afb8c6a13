from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError, require
from modsift.data.space import LabelSpace
from modsift.encoders.embeddings import BaseEncoder
from modsift.encoders.onnx_encoder import OnnxEncoder
from modsift.encoders.sentence_encoder import ARCHIVE, Encoder
from modsift.models.fewshot.head import Batch, Head, OnnxHead
from modsift.models.fewshot.settings import Settings
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays, arrays_under, load_arrays, save_arrays

_BATCH = 256


def _in_torch(folder: Path, settings: Settings, arrays: list[Arrays]) -> tuple[Encoder, list[Head]]:
    """Open a policy that was not exported, as none of release 0.1.0 was."""
    try:
        require("sentence_transformers")
        from modsift.models.fewshot.torch_head import TorchHead
    except ModuleNotFoundError as error:
        raise ModsiftError(
            f"{folder} holds a policy in torch's form, which needs the package {error.name}. Install "
            "modsift[policy]. This then makes a copy that the base install scores: "
            f"modsift export {folder} -o DIR"
        ) from error
    encoder = Encoder.unpacked((folder / ARCHIVE).read_bytes(), settings.level)
    return encoder, list(map(TorchHead.from_arrays, settings.rules, arrays))


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    """One or more policies on one encoder, which reads a text once for all of them."""

    space: LabelSpace
    encoder: BaseEncoder
    heads: list[Head]

    def _read(self, texts: Sequence[str], wholes: Sequence[str] | None) -> Iterator[Batch]:
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(texts), _BATCH):
            rows = order[start : start + _BATCH]
            some, posts = ([each[row] for row in rows] for each in (texts, wholes or texts))
            yield Batch(rows, some, posts, self.encoder(some))

    def rule_chances(self, texts: Sequence[str], wholes: Sequence[str] | None = None) -> list[Scores]:
        """Return texts by rules, for each policy. If the texts are windows, `wholes` has each one's post."""
        found = [np.empty((len(texts), head.rule.size)) for head in self.heads]
        for batch in self._read(texts, wholes):
            for chances, head in zip(found, self.heads, strict=True):
                chances[batch.rows] = head.judge(batch)[0]
        return found

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        return self.predict_windows(texts, texts)

    def predict_windows(self, texts: Sequence[str], wholes: Sequence[str]) -> Scores:
        highest = [each.max(axis=1) for each in self.rule_chances(texts, wholes)]
        return from_one_vs_rest(np.column_stack(highest), self.space)

    def match(self, texts: Sequence[str], wholes: Sequence[str] | None = None) -> list[tuple[float, str]]:
        """Return each text's highest chance of breaking a policy, and that policy's rule or sentence."""
        found = [(-1.0, "")] * len(texts)
        for batch in self._read(texts, wholes):
            for head in self.heads:
                chances, names = head.judge(batch)
                for row, chance, name in zip(batch.rows, chances.max(axis=1), names, strict=True):
                    if chance > found[row][0]:
                        found[row] = chance, name
        return found

    def as_onnx(self) -> Self:
        encoder = self.encoder.as_onnx()
        return replace(self, encoder=encoder, heads=[head.as_onnx(encoder) for head in self.heads])

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        stored = [head.store(folder, k) for k, head in enumerate(self.heads)]
        save_arrays(folder, {f"{k}/{name}": each[name] for k, each in enumerate(stored) for name in each})

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        stored = load_arrays(folder)
        arrays = [arrays_under(str(k), stored) for k in range(len(settings.rules))]
        # The weights tell the form, since a user's own file may lie in the folder.
        if "policy/units" in arrays[0]:
            return cls(space, *_in_torch(folder, settings, arrays))
        heads: list[Head] = [
            OnnxHead.load(folder, k, rule, arrays[k], settings.level) for k, rule in enumerate(settings.rules)
        ]
        return cls(space, OnnxEncoder.load(folder, settings.level), heads)
