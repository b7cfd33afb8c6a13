"""Scoring with policies: an encoder, and for each policy a head that turns a post's vectors into scores."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError, require
from modsift.core.onnx import OnnxNetwork
from modsift.data.space import LabelSpace
from modsift.encoders.embeddings import MAX_WORDS, BaseEncoder, Embeddings
from modsift.encoders.onnx_encoder import OnnxEncoder
from modsift.encoders.sentence_encoder import ARCHIVE, Encoder
from modsift.models.policy.settings import Rule, Settings
from modsift.models.policy.surface import Dense, surface
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays, arrays_under, load_arrays, save_arrays

IDF, _FILE = "surface/idf", "policy-{}.onnx"
_BATCH = 256


class Batch(NamedTuple):
    rows: list[int]
    texts: list[str]
    wholes: list[str]
    posts: Embeddings


@dataclass(frozen=True)
class Head(ABC):
    rule: Rule
    idf: Dense | None
    """The weights of character n-grams, if it has learned from spelling and form."""

    @abstractmethod
    def outputs(self, posts: Embeddings, surface: Dense) -> Dense:
        """Return each post's log-odds for each rule, and then its likeness in topic to each sentence."""

    @abstractmethod
    def as_onnx(self, encoder: BaseEncoder) -> "OnnxHead": ...

    def surface(self, texts: Sequence[str], wholes: Sequence[str] | None = None) -> Dense:
        if self.idf is None:
            return np.zeros((len(texts), 0), dtype=np.float32)
        return surface(texts, self.idf, wholes)

    def judge(self, batch: Batch) -> tuple[Scores, list[str]]:
        """Return chances as posts by rules, and each post's likeliest rule, or else its closest sentence."""
        outputs = self.outputs(batch.posts, self.surface(batch.texts, batch.wholes))
        logits, likeness = np.hsplit(outputs.astype(np.float64), [self.rule.size])
        if self.rule.listed:
            names = [self.rule.listed[k].name for k in logits.argmax(axis=1)]
        else:
            names = [self.rule.sentences[k] for k in likeness.argmax(axis=1)]
        return np.exp(-np.logaddexp(0, -logits)), names

    def store(self, folder: Path, position: int) -> Arrays:
        """Write any file of its own, and return the arrays that the bundle is to keep for it."""
        return {} if self.idf is None else {IDF: self.idf}


def flattened(post: Embeddings, surface: Dense, words: bool) -> Dense:
    """Return an ONNX head's input: one post, at a fixed size, since traced attention takes no other."""
    padding = np.zeros(words * (MAX_WORDS - len(post)) * post.shape[1], dtype=np.float32)
    return np.concatenate([post.ravel(), padding, surface])


@dataclass(frozen=True)
class OnnxHead(Head):
    network: OnnxNetwork
    words: bool
    """Whether a post has a vector for each word."""

    def outputs(self, posts: Embeddings, surface: Dense) -> Dense:
        return np.vstack(
            [self.network(flattened(*each, self.words)) for each in zip(posts, surface, strict=True)]
        )

    def as_onnx(self, encoder: BaseEncoder) -> Self:
        return self

    def store(self, folder: Path, position: int) -> Arrays:
        self.network.save(folder, _FILE.format(position))
        return super().store(folder, position)

    @classmethod
    def load(cls, folder: Path, position: int, rule: Rule, arrays: Arrays, level: str) -> Self:
        return cls(rule, arrays.get(IDF), OnnxNetwork.load(folder, _FILE.format(position)), level == "word")


def _in_torch(folder: Path, settings: Settings, arrays: list[Arrays]) -> tuple[Encoder, list[Head]]:
    """Open a policy that was not exported, as none of release 0.1.0 was."""
    try:
        require("sentence_transformers")
        from modsift.models.policy.torch_head import TorchHead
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
