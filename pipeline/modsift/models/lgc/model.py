from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from modsift.config.labels import LabelSpace
from modsift.models.base.decisions import from_one_vs_rest
from modsift.models.base.protocol import Fitted, Scores, TrainingData
from modsift.models.base.storage import Arrays, load_parts, save_parts
from modsift.models.lgc.head import probability
from modsift.models.lgc.nodes import Nodes
from modsift.models.lgc.propagation import text_scores
from modsift.models.lgc.settings import Settings
from modsift.models.lgc.weights import text_edges
from modsift.text.vocabulary import Docs, Vocabulary


@dataclass(frozen=True)
class Classifier:
    settings: Settings
    space: LabelSpace
    nodes: Nodes
    arrays: Arrays
    heads: list[Arrays]
    """One classifier for each of `space.decided`."""

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.lgc.training import train  # scoring does not load scikit-learn

        result = train(settings, data)
        classifier = cls(settings, data.space, result.nodes, result.arrays, result.heads)
        seeds, read = result.seeds, len(result.scores)
        if seeds.reviewed is None or not seeds.reviewed.any():
            return Fitted(classifier, result.scores, seeds, read, result.details)
        # Reviewed seeds were chosen for being hard, so the validation rows take their place in calibration.
        fair, extra = np.flatnonzero(~seeds.reviewed), data.validation
        scores = np.vstack([result.scores[fair], classifier.predict_proba(extra.docs)])
        return Fitted(
            classifier, scores, seeds.take(fair).join(extra), read + len(extra.docs), result.details
        )

    def predict_proba(self, docs: Docs) -> Scores:
        counts = self.nodes.counts(docs)
        features = text_scores(
            text_edges(counts, self.arrays["weights"], self.settings), self.arrays["messages"]
        )
        scores = [probability(self.settings.classifier, head, features) for head in self.heads]
        return from_one_vs_rest(np.column_stack(scores), self.space)

    def save(self, folder: Path) -> None:
        heads = {
            f"head{k}.{name}": array for k, head in enumerate(self.heads) for name, array in head.items()
        }
        vocabularies = {"tokens": self.nodes.vocabulary, "listed": Vocabulary(self.nodes.listed)}
        save_parts(folder, vocabularies, self.arrays | heads | {"stem": np.array(self.nodes.stem)})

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
        return cls(settings, space, nodes, arrays, heads)
