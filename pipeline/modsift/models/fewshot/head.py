"""What turns a post's vectors into one policy's scores. As ONNX, it needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from modsift.core.arrays import Scores
from modsift.core.onnx import OnnxNetwork
from modsift.encoders.embeddings import MAX_WORDS, BaseEncoder, Embeddings
from modsift.models.fewshot.settings import Rule
from modsift.models.fewshot.surface import Dense, surface
from modsift.models.storage import Arrays

IDF, _FILE = "surface/idf", "policy-{}.onnx"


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
