"""lgc: label propagation over the sentence-token graph, then a classifier (Saraiva et al. 2021)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from modsift.core.arrays import Scores
from modsift.data.space import LabelSpace
from modsift.models.graph.lgc_features import Features
from modsift.models.graph.lgc_head import probability
from modsift.models.graph.lgc_method import Method
from modsift.models.graph.lgc_nodes import Nodes
from modsift.models.graph.lgc_settings import Settings
from modsift.models.graph.lgc_views import Views
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays, load_parts, save_parts
from modsift.text.vocabulary import Docs, Vocabulary


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    settings: Settings
    space: LabelSpace
    features: Features
    heads: list[Arrays]
    """One classifier for each of `space.decided`."""

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.graph.lgc_training import train  # scoring does not load scikit-learn

        result = train(settings, data)
        classifier = cls(settings, data.space, result.features, result.heads)
        seeds, read = result.rows, len(result.scores)
        if seeds.reviewed is None or not seeds.reviewed.any():
            own = classifier.predict_proba(seeds.docs)
            return Fitted(classifier, result.scores, seeds, read, result.details, own)
        # Reviewed seeds were chosen for being hard, so the validation rows take their place in calibration.
        fair, extra = np.flatnonzero(~seeds.reviewed), data.validation
        scores = np.vstack([result.scores[fair], classifier.predict_proba(extra.docs)])
        rows = seeds.take(fair).join(extra)
        own = classifier.predict_proba(rows.docs)
        return Fitted(classifier, scores, rows, read + len(extra.docs), result.details, own)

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
        heads = [
            {
                name.partition(".")[2]: arrays.pop(name)
                for name in list(arrays)
                if name.startswith(f"head{k}.")
            }
            for k in range(len(space.decided))
        ]
        nodes = Nodes(
            vocabularies["tokens"], settings.ngram, int(arrays.pop("stem")), vocabularies["listed"].tokens
        )
        encoder = None
        if settings.encoder:
            from modsift.encoders.stored import StoredEncoder

            encoder = StoredEncoder.load(folder)
        return cls(settings, space, Features(Method.of(settings), nodes, Views(arrays, encoder)), heads)
