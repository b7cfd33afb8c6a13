from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from modsift.config.labels import LabelSpace
from modsift.models.base.decisions import from_logits
from modsift.models.base.protocol import Fitted, Scores, TrainingData
from modsift.models.base.storage import Arrays, load_parts, save_parts
from modsift.models.gcn.edges import incoming, text_edges
from modsift.models.gcn.settings import Settings
from modsift.text.vocabulary import Docs, Vocabulary, with_stems


@dataclass(frozen=True)
class Classifier:
    settings: Settings
    space: LabelSpace
    vocabulary: Vocabulary
    arrays: Arrays

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from modsift.models.gcn.training import train  # scoring does not load torch

        graph = data.graph()
        arrays, summary = train(settings, data, graph)
        arrays["stem"] = np.array(graph.settings.stem)
        return Fitted.supervised(cls(settings, data.space, graph.vocabulary, arrays), data, **summary)

    def predict_proba(self, docs: Docs) -> Scores:
        """Run both convolutions for these texts alone, from the messages that the words send."""
        stored = self.arrays
        counts = self.vocabulary.counts(with_stems(doc, int(stored["stem"])) for doc in docs)
        weighted, divisor = (
            text_edges(counts, stored["token_weights"]),
            np.full(len(docs), stored["text_degree"]),
        )
        edges, loops = incoming(weighted, stored["word_degree"], divisor, self.settings)
        hidden = np.maximum(edges @ stored["first_weights"] + stored["first_bias"], 0)
        own = loops[:, None] * (hidden @ stored["second_weights"])
        return from_logits(edges @ stored["second_messages"] + own + stored["second_bias"], self.space)

    def save(self, folder: Path) -> None:
        save_parts(folder, {"words": self.vocabulary}, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        return cls(settings, space, vocabularies["words"], arrays)
