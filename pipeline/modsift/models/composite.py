"""The base of the families that are made of other models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from modsift.data.space import LabelSpace
from modsift.models.protocol import BaseClassifier, Member, TrainingData
from modsift.text.lexicon import Lexicon


def labels_read(data: TrainingData) -> int:
    """Members that read few labels may each have read others, and one that streams has read the most."""
    read = [each.labels_read for each in data.others.values()]
    return max([min(sum(read), len(data.train.docs)) + len(data.validation.docs), *read])


def word_list_of(members: Iterable[Member]) -> dict[str, object]:
    """Return what bundle.json is to record of a member's word list, if any has one."""
    lists = [each.word_list for each in members if each.word_list]
    return {"word_list": lists[-1]} if lists else {}


@dataclass(frozen=True)
class Composite(BaseClassifier):
    space: LabelSpace
    models: Sequence[Member]

    def as_onnx(self) -> Self:
        return replace(self, models=[each.exported() for each in self.models])

    def lexicon(self) -> Lexicon | None:
        return self.models[0].lexicon

    def members(self) -> Sequence[Member]:
        return self.models

    def with_members(self, members: Sequence[Member]) -> Self:
        return replace(self, models=members)
