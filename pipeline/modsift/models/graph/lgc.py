"""lgc: label propagation over the sentence-token graph, then a classifier (Saraiva et al. 2021)."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from modsift.core.arrays import Floats, Scores
from modsift.data.space import LabelSpace
from modsift.features.graph import inverse_root, with_weights
from modsift.models.graph.lgc_method import Method, Nodes
from modsift.models.graph.lgc_paper import PaperMethod, paper_probability
from modsift.models.graph.lgc_settings import Settings
from modsift.models.protocol import Arrays, BaseClassifier, load_parts, save_parts
from modsift.models.scores import from_one_vs_rest
from modsift.text.vocabulary import Docs, Vocabulary

if TYPE_CHECKING:
    from modsift.encoders.encoder import Encoder

WEIGHTS = "view."
"""The prefix of a view's name among a bundle's arrays."""
Inputs = dict[str, Floats | csr_array]
"""Each view's matrix of texts by features."""
_SHARPNESS, _ANCHORS_PER_TEXT = 10, 16


def unit(vectors: Floats) -> Floats:
    return vectors * inverse_root((vectors**2).sum(axis=1))[:, None]


def anchor_edges(context: Floats, anchors: Floats) -> csr_array:
    """Join each text to its nearest anchors, by weights that add up to 1 (Liu, He and Chang 2010).

    The farthest of them gets no weight, so a rounding error that swaps it for the next changes nothing.
    """
    nearness = np.exp(_SHARPNESS * context @ anchors.T)
    if len(anchors) > _ANCHORS_PER_TEXT:
        farthest = np.partition(nearness, -_ANCHORS_PER_TEXT, axis=1)[:, [-_ANCHORS_PER_TEXT]]
        nearness = np.maximum(nearness - farthest, 0)
    return csr_array(nearness / nearness.sum(axis=1, keepdims=True).clip(1e-12))


def _with_intercept(present: csr_array) -> csr_array:
    """Add a last column of ones. SciPy's `hstack` would take most of a short text's time."""
    texts, tokens = present.shape
    columns = np.insert(present.indices, present.indptr[1:], tokens)
    starts = present.indptr + np.arange(texts + 1)
    return csr_array((np.ones(len(columns)), columns, starts), (texts, tokens + 1))


@dataclass(frozen=True)
class Views:
    """Other views of a text, beside the propagated scores. The seeds give each one's features weights."""

    arrays: Arrays
    encoder: "Encoder | None" = None

    def inputs(self, counts: csr_array, docs: Docs, encoded: Floats | None = None) -> Inputs:
        """Return the matrix of each view that has what it needs."""
        present = with_weights(counts, np.ones(counts.nnz, dtype=np.float32))
        tokens = _with_intercept(present)
        found = {"tokens": tokens, "taught": tokens}
        if "word_vectors" in self.arrays:
            found["vectors"] = unit((present @ self.arrays["word_vectors"]).astype(np.float64))
        if self.encoder:
            if encoded is None:
                encoded = self.encoder.mean(docs)
            found["context"] = unit(encoded - self.arrays["centre"])
            found["anchors"] = anchor_edges(found["context"], self.arrays["anchors"])
        return found

    def __call__(self, counts: csr_array, docs: Docs) -> list[Floats]:
        weights = {
            key.removeprefix(WEIGHTS): each for key, each in self.arrays.items() if key.startswith(WEIGHTS)
        }
        inputs = self.inputs(counts, docs) if weights else {}
        return [inputs[name] @ weights[name] for name in sorted(weights)]


def method_for(settings: Settings) -> Method:
    steps = settings.edge_weight, settings.ngram, settings.propagation, settings.word_list
    return Method(settings) if steps == ("log-ratio", 1, "lgc", None) else PaperMethod(settings)


def probability(classifier: str, head: Arrays, features: Floats) -> Floats:
    """Return one label's score. Its classifier is stored as arrays, so that a bundle needs no pickle."""
    if classifier != "logistic":
        return paper_probability(classifier, head, features)
    return expit(features @ head["weights"] + head["bias"])


@dataclass(frozen=True)
class Features:
    """What the classifier reads of a text: its propagated scores, then its views."""

    method: Method
    nodes: Nodes
    views: Views

    def __call__(self, docs: Docs) -> Floats:
        counts, arrays = self.nodes.counts(docs), self.views.arrays
        spread = self.method.text_scores(counts, arrays["weights"], arrays["messages"])
        return np.hstack([spread, *self.views(counts, docs)])


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    settings: Settings
    space: LabelSpace
    features: Features
    heads: list[Arrays]
    """One classifier for each of `space.decided`."""

    @property
    def vocabulary(self) -> Vocabulary:
        return self.features.nodes.vocabulary

    def predict_proba(self, docs: Docs) -> Scores:
        features = self.features(docs)
        scores = [probability(self.settings.classifier, head, features) for head in self.heads]
        return from_one_vs_rest(np.column_stack(scores), self.space)

    def save(self, folder: Path) -> None:
        heads = {
            f"head{k}.{name}": array for k, head in enumerate(self.heads) for name, array in head.items()
        }
        nodes, views = self.features.nodes, self.features.views
        vocabularies = {"tokens": nodes.vocabulary, "listed": Vocabulary(nodes.listed)}
        save_parts(folder, vocabularies, views.arrays | heads | {"stem": np.array(nodes.stem)})
        if views.encoder:
            views.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        heads: list[Arrays] = []
        for k in range(len(space.decided)):
            names = [name for name in arrays if name.startswith(f"head{k}.")]
            heads.append({name.partition(".")[2]: arrays.pop(name) for name in names})
        stem = int(arrays.pop("stem"))
        nodes = Nodes(vocabularies["tokens"], settings.ngram, stem, vocabularies["listed"].tokens)
        encoder = None
        if settings.encoder:
            from modsift.encoders.encoder import Encoder

            encoder = Encoder.load(folder)
        return cls(settings, space, Features(method_for(settings), nodes, Views(arrays, encoder)), heads)
