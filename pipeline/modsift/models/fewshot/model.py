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
from modsift.models.fewshot.surface import Dense, surface
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays, load_arrays, save_arrays

with needs_extra("policy", "A policy"):
    import torch

    from modsift.models.fewshot.learner import Learner, State, centred, output_half, pooled
    from modsift.models.fewshot.start import restored

ENCODER = "encoder.zip"
_BATCH, _IDF = 256, "surface/idf"


class _Batch(NamedTuple):
    rows: list[int]
    texts: list[str]
    wholes: list[str]
    posts: torch.Tensor


class Head(NamedTuple):
    """A learner that has adapted to one policy."""

    rule: Rule
    learner: Learner
    policy: torch.Tensor
    state: State
    idf: Dense | None = None
    """The weights of character n-grams, if it has learned from spelling and form."""

    @property
    def rules(self) -> Sequence[torch.Tensor]:
        """The sentences of each rule. A policy that is no list has one rule."""
        return self.policy.split([len(each.sentences) for each in self.rule.listed] or [len(self.policy)])

    def surface(self, texts: Sequence[str], wholes: Sequence[str] | None = None) -> torch.Tensor:
        if self.idf is None:
            return torch.zeros(len(texts), 0)
        return torch.from_numpy(surface(texts, self.idf, wholes))

    @torch.no_grad()
    def chances(self, batch: _Batch) -> Scores:
        """Return posts by rules."""
        posts, more = centred(batch.posts, self.learner.background), self.surface(batch.texts, batch.wholes)
        return self.learner.score_rules(self.state, self.rules, posts, more).double().sigmoid().numpy()

    def names(self, posts: torch.Tensor, chances: Scores) -> list[str]:
        """Return each post's likeliest rule of a list, or else the sentence that it is most like in topic."""
        if self.rule.listed:
            return [self.rule.listed[k].name for k in chances.argmax(axis=1)]
        sentences, vectors = (
            pooled(output_half(each)) for each in (self.policy, centred(posts, self.learner.background))
        )
        return [self.rule.sentences[k] for k in (vectors @ sentences.T).argmax(dim=1)]

    def arrays(self) -> Arrays:
        parts = {"learner": self.learner.state_dict(), "state": self.state, "policy": {"units": self.policy}}
        return {
            f"{part}/{name}": value.detach().numpy() for part in parts for name, value in parts[part].items()
        } | ({} if self.idf is None else {_IDF: self.idf})

    @classmethod
    def from_arrays(cls, rule: Rule, arrays: Arrays) -> Self:
        state = {name: torch.from_numpy(value) for name, value in _under("state", arrays).items()}
        learner = restored(rule.learner, _under("learner", arrays))
        return cls(rule, learner, torch.from_numpy(arrays["policy/units"]), state, arrays.get(_IDF))


def _under(part: str, arrays: Arrays) -> Arrays:
    return {name.partition("/")[2]: value for name, value in arrays.items() if name.startswith(f"{part}/")}


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    """One or more policies on one encoder, which reads a text once for all of them."""

    space: LabelSpace
    encoder: Encoder
    heads: list[Head]

    def _read(self, texts: Sequence[str], wholes: Sequence[str] | None) -> Iterator[_Batch]:
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(texts), _BATCH):
            rows = order[start : start + _BATCH]
            some, posts = ([each[row] for row in rows] for each in (texts, wholes or texts))
            yield _Batch(rows, some, posts, torch.from_numpy(self.encoder(some)))

    def rule_chances(self, texts: Sequence[str], wholes: Sequence[str] | None = None) -> list[Scores]:
        """Return texts by rules, for each policy. If the texts are windows, `wholes` has each one's post."""
        found = [np.empty((len(texts), len(head.rules))) for head in self.heads]
        for batch in self._read(texts, wholes):
            for chances, head in zip(found, self.heads, strict=True):
                chances[batch.rows] = head.chances(batch)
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
                names = head.names(batch.posts, chances := head.chances(batch))
                for row, chance, name in zip(batch.rows, chances.max(axis=1), names, strict=True):
                    if chance > found[row][0]:
                        found[row] = chance, name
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
