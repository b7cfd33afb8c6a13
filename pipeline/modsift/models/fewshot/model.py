from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn, Self

import numpy as np

from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError, needs_extra
from modsift.data.space import LabelSpace
from modsift.features.pretrained.sentence_encoder import Encoder
from modsift.models.fewshot.settings import Rule, Settings
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays, load_arrays, save_arrays

with needs_extra("policy", "A policy"):
    import torch

    from modsift.models.fewshot.learner import Learner, State, centred, output_half, pooled
    from modsift.models.fewshot.start import restored

ENCODER = "encoder.zip"
_BATCH = 256


class Head(NamedTuple):
    """A learner that has adapted to one policy."""

    rule: Rule
    learner: Learner
    policy: torch.Tensor
    state: State

    def closest(self, posts: torch.Tensor) -> torch.Tensor:
        """Return the sentence that each post is most like in topic, which is the first half of a vector."""
        sentences, vectors = (
            pooled(output_half(each)) for each in (self.policy, centred(posts, self.learner.background))
        )
        return (vectors @ sentences.T).argmax(dim=1)

    def arrays(self) -> Arrays:
        parts = {"learner": self.learner.state_dict(), "state": self.state, "policy": {"units": self.policy}}
        return {
            f"{part}/{name}": value.detach().numpy() for part in parts for name, value in parts[part].items()
        }

    @classmethod
    def from_arrays(cls, rule: Rule, arrays: Arrays) -> Self:
        state = {name: torch.from_numpy(value) for name, value in _under("state", arrays).items()}
        learner = restored(rule.learner, _under("learner", arrays))
        return cls(rule, learner, torch.from_numpy(arrays["policy/units"]), state)


def _under(part: str, arrays: Arrays) -> Arrays:
    return {name.partition("/")[2]: value for name, value in arrays.items() if name.startswith(f"{part}/")}


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    """One or more policies on one encoder, which reads a text once for all of them."""

    space: LabelSpace
    encoder: Encoder
    heads: list[Head]

    def _read(self, texts: Sequence[str]) -> Iterator[tuple[list[int], torch.Tensor]]:
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(texts), _BATCH):
            rows = order[start : start + _BATCH]
            yield rows, torch.from_numpy(self.encoder([texts[row] for row in rows]))

    @torch.no_grad()
    def _chances(self, posts: torch.Tensor) -> Scores:
        logits = [
            head.learner(head.state, head.policy, centred(posts, head.learner.background))
            for head in self.heads
        ]
        return torch.stack(logits, dim=1).double().sigmoid().numpy()

    def predict_proba(self, texts: Sequence[str]) -> Scores:
        chances = np.empty((len(texts), len(self.heads)))
        for rows, posts in self._read(texts):
            chances[rows] = self._chances(posts)
        return from_one_vs_rest(chances, self.space)

    def match(self, texts: Sequence[str]) -> list[tuple[float, str]]:
        """Return each text's highest chance of breaking a policy, and that policy's closest sentence."""
        found = [(0.0, "")] * len(texts)
        for rows, posts in self._read(texts):
            closest = [head.closest(posts) for head in self.heads]
            for at, (row, chances) in enumerate(zip(rows, self._chances(posts), strict=True)):
                found[row] = chances.max(), self.heads[k := chances.argmax()].rule.sentences[closest[k][at]]
        return found

    def as_onnx(self) -> NoReturn:
        raise ModsiftError(
            "A policy has no ONNX export. Its own folder scores anywhere with modsift[policy]."
        )

    def save(self, folder: Path) -> None:
        (folder / ENCODER).write_bytes(self.encoder.archive)
        heads = enumerate(self.heads)
        save_arrays(
            folder, {f"{k}/{name}": value for k, head in heads for name, value in head.arrays().items()}
        )

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        arrays = load_arrays(folder)
        heads = [Head.from_arrays(rule, _under(str(k), arrays)) for k, rule in enumerate(settings.rules)]
        return cls(space, Encoder.unpacked((folder / ENCODER).read_bytes(), settings.level), heads)
