"""Scoring with policies: an encoder, and for each policy a head that turns a post's vectors into scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from modsift.core.arrays import Scores
from modsift.core.onnx import OnnxNetwork
from modsift.data.space import LabelSpace
from modsift.models.policy.features import MAX_WORDS, Dense, Embedder, Embeddings, surface
from modsift.models.policy.settings import Rule, Settings
from modsift.models.protocol import BaseClassifier, load_arrays, save_arrays
from modsift.models.scores import from_one_vs_rest

IDF, _FILE = "{}/surface/idf", "policy-{}.onnx"
_BATCH = 256


class Batch(NamedTuple):
    rows: list[int]
    texts: list[str]
    wholes: list[str]
    posts: Embeddings


def flattened(post: Embeddings, surface: Dense, level: str) -> Dense:
    """Return a head's input: one post, at a fixed size, since traced attention takes no other."""
    missing = MAX_WORDS - len(post) if level == "word" else 0
    return np.concatenate([post.ravel(), np.zeros(missing * post.shape[1], dtype=np.float32), surface])


@dataclass(frozen=True)
class Head:
    rule: Rule
    idf: Dense | None
    """The weights of character n-grams, if it has learned from spelling and form."""
    network: OnnxNetwork
    level: str

    def outputs(self, posts: Embeddings, surfaces: Dense) -> Dense:
        """Return each post's log-odds for each rule, and then its likeness in topic to each sentence."""
        inputs = (flattened(*each, self.level) for each in zip(posts, surfaces, strict=True))
        return np.vstack(list(map(self.network, inputs)))

    def judge(self, batch: Batch) -> tuple[Scores, list[str]]:
        """Return chances as posts by rules, and each post's likeliest rule, or else its closest sentence."""
        outputs = self.outputs(batch.posts, surface(batch.texts, self.idf, batch.wholes))
        logits, likeness = np.hsplit(outputs.astype(np.float64), [self.rule.size])
        if self.rule.listed:
            names = [self.rule.listed[k].name for k in logits.argmax(axis=1)]
        else:
            names = [self.rule.sentences[k] for k in likeness.argmax(axis=1)]
        return np.exp(-np.logaddexp(0, -logits)), names


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    """One or more policies on one encoder, which reads a text once for all of them."""

    space: LabelSpace
    embedder: Embedder
    heads: list[Head]

    def _read(self, texts: Sequence[str], wholes: Sequence[str] | None) -> Iterator[Batch]:
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(texts), _BATCH):
            rows = order[start : start + _BATCH]
            some, posts = ([each[row] for row in rows] for each in (texts, wholes or texts))
            yield Batch(rows, some, posts, self.embedder(some))

    def rule_chances(self, texts: Sequence[str], wholes: Sequence[str] | None = None) -> list[Scores]:
        """Return texts by rules, for each policy. If the texts are windows, `wholes` has each one's post."""
        found = [np.empty((len(texts), head.rule.size)) for head in self.heads]
        for batch in self._read(texts, wholes):
            for chances, head in zip(found, self.heads, strict=True):
                chances[batch.rows] = head.judge(batch)[0]
        return found

    def by_rule(
        self, scores: Scores, posts: list[str], pieces: list[str], rows: list[int]
    ) -> dict[str, Scores]:
        chances, found = self.rule_chances(pieces, [posts[row] for row in rows]), dict[str, Scores]()
        for head, each, score in zip(self.heads, chances, scores.T[-len(chances) :], strict=True):
            worst = np.full((len(posts), each.shape[1]), -np.inf)
            np.maximum.at(worst, np.array(rows, np.intp), logit(each.clip(1e-12, 1 - 1e-12)))
            # A policy's score is lowered for many windows and for a quote, and its rules' scores go with it.
            lowered = expit(logit(score)[:, None] + worst - worst.max(axis=1, keepdims=True))
            prefix = f"{head.rule.name}: " if len(chances) > 1 else ""
            names = [prefix + rule.name for rule in head.rule.listed] or [head.rule.name]
            found.update(zip(names, lowered.T, strict=True))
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

    def save(self, folder: Path) -> None:
        self.embedder.save(folder)
        for k, head in enumerate(self.heads):
            head.network.save(folder, _FILE.format(k))
        idfs = {IDF.format(k): head.idf for k, head in enumerate(self.heads) if head.idf is not None}
        save_arrays(folder, idfs)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        arrays = load_arrays(folder)
        heads = [
            Head(rule, arrays.get(IDF.format(k)), OnnxNetwork.load(folder, _FILE.format(k)), settings.level)
            for k, rule in enumerate(settings.rules)
        ]
        return cls(space, Embedder.load(folder, settings.level), heads)
