"""lgc: label propagation over the sentence-token graph, then a classifier (Saraiva et al. 2021)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit

from modsift.core.arrays import Floats, Scores
from modsift.data.space import LabelSpace
from modsift.models.graph.lgc_method import Method
from modsift.models.graph.lgc_nodes import Nodes
from modsift.models.graph.lgc_paper import PaperMethod, paper_probability
from modsift.models.graph.lgc_settings import Settings
from modsift.models.graph.lgc_views import Views
from modsift.models.protocol import BaseClassifier
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays, load_parts, save_parts
from modsift.text.vocabulary import Docs, Vocabulary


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
            from modsift.encoders.stored import StoredEncoder

            encoder = StoredEncoder.load(folder)
        return cls(settings, space, Features(method_for(settings), nodes, Views(arrays, encoder)), heads)
