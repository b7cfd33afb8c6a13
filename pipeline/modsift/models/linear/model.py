from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import expit
from tqdm import tqdm

from modsift.config.labels import LabelSpace
from modsift.models.base.decisions import from_one_vs_rest
from modsift.models.base.protocol import Fitted, Scores, TrainingData
from modsift.models.base.storage import Arrays, load_parts, save_parts
from modsift.models.linear.settings import Settings
from modsift.text.vocabulary import Docs, Vocabulary, char_ngrams, idf, ngrams

_pieces = lru_cache(maxsize=1 << 16)(char_ngrams)


def _terms(kind: str, docs: Docs, settings: Settings) -> Iterator[list[str]]:
    for doc in docs:
        if kind == "words":
            yield list(chain.from_iterable(ngrams(doc, n) for n in range(1, settings.word_ngrams + 1)))
        else:
            yield list(chain.from_iterable(_pieces(token, 2, settings.char_ngrams) for token in doc))


@dataclass
class Classifier:
    settings: Settings
    space: LabelSpace
    vocabularies: dict[str, Vocabulary]
    arrays: Arrays

    def _counts(self, docs: Docs) -> dict[str, csr_array]:
        return {
            kind: each.counts(_terms(kind, docs, self.settings)) for kind, each in self.vocabularies.items()
        }

    def _features(self, counts: dict[str, csr_array]) -> csr_array:
        blocks = []
        for kind, block in counts.items():
            if self.settings.features == "tfidf":
                block = block.copy()
                block.data = (1 + np.log(block.data)) * self.arrays[f"idf_{kind}"][block.indices]
                block = diags_array(1 / np.maximum(np.sqrt(block.power(2).sum(axis=1)), 1e-12)) @ block
            blocks.append(block)
        return hstack(blocks, format="csr")

    @classmethod
    def fit(cls, settings: Settings, data: TrainingData) -> Fitted:
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import average_precision_score

        vocabularies = {
            kind: Vocabulary.fit(_terms(kind, data.train.docs, settings), settings.min_count)
            for kind in (("words", "characters") if settings.char_ngrams > 1 else ("words",))
        }
        model = cls(settings, data.space, vocabularies, {})
        counts = model._counts(data.train.docs)
        model.arrays |= {f"idf_{kind}": idf(block) for kind, block in counts.items()}
        train, validation = model._features(counts), model._features(model._counts(data.validation.docs))
        # The dual problem is the quicker one for rows of unit length, and is slow for raw counts.
        dual = settings.features == "tfidf"
        regression = partial(
            LogisticRegression,
            class_weight="balanced",
            solver="liblinear",
            dual=dual,
            max_iter=1000,
            random_state=settings.seed,
        )
        chosen = []
        for column in tqdm(data.space.decided, desc="linear", unit=" labels", disable=None):
            truth = data.validation.targets[:, column]
            candidates = [regression(C=c).fit(train, data.train.targets[:, column]) for c in settings.c]
            merit = [
                average_precision_score(truth, each.decision_function(validation)) if truth.any() else 0
                for each in candidates
            ]
            chosen.append(candidates[np.argmax(merit)])
        model.arrays["weights"] = np.vstack([each.coef_ for each in chosen]).T.astype(np.float32)
        model.arrays["bias"] = np.concatenate([each.intercept_ for each in chosen])
        return Fitted.supervised(model, data, c=[each.C for each in chosen])

    def predict_proba(self, docs: Docs) -> Scores:
        logits = self._features(self._counts(docs)) @ self.arrays["weights"] + self.arrays["bias"]
        return from_one_vs_rest(expit(logits), self.space)

    def save(self, folder: Path) -> None:
        save_parts(folder, self.vocabularies, self.arrays)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        return cls(settings, space, *load_parts(folder))
