"""What the views learn from unlabelled text, from the seeds, and from their own guesses."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, diags_array
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from modsift.core.arrays import Floats, Targets
from modsift.models.graph.lgc_method import log_ratio
from modsift.models.graph.lgc_nodes import Nodes
from modsift.models.graph.lgc_propagation import token_messages
from modsift.models.graph.lgc_settings import Settings
from modsift.models.graph.lgc_views import Inputs, Views, unit
from modsift.models.protocol import TrainingData
from modsift.models.storage import Arrays
from modsift.text.vocabulary import Docs

MAX_POOL = 20_000
"""The most texts of the pool that are no seeds. More add time, and little else."""
_RIDGE, _PRIOR_TEXTS, _TEXTS_PER_ANCHOR = 2, 10, 16
_MAX_TOKENS = 128
_VOTE = {"tokens": 1, "vectors": 0.4, "context": 0.6, "anchors": 0}
"""Each view's weight in a pseudo-label, beside 1 for the propagated scores."""


def _regression(tokens: csr_array, y_true: Targets, weights: Floats, c: float) -> Floats:
    """Return a weight for the few tokens that mark the label, and last the intercept."""
    share = weights @ y_true / max(weights.sum(), 1e-12)
    if not 0 < share < 1 - 1e-9:
        return np.zeros(tokens.shape[1])
    present = tokens[:, :-1]
    scale = log_ratio(present.T @ (weights * y_true), present.T @ weights, share, _PRIOR_TEXTS).clip(0)
    scaled = csr_matrix(present @ diags_array(scale))
    scaled.eliminate_zeros()
    scaled.indices, scaled.indptr = scaled.indices.astype(np.int32), scaled.indptr.astype(np.int32)
    model = LogisticRegression(C=c, l1_ratio=1, solver="liblinear", tol=1e-3, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(scaled, y_true, sample_weight=weights)
    return np.append(scale * model.coef_[0], model.intercept_)


def _ridge(vectors: Floats, y_true: Targets) -> Floats:
    spread = vectors.T @ vectors + _RIDGE * np.eye(vectors.shape[1])
    return np.linalg.solve(spread, vectors.T @ (y_true - y_true.sum() / max(len(y_true), 1)))


def _standard(scores: Floats) -> Floats:
    return scores / scores.std(axis=0).clip(1e-12)


@dataclass(frozen=True)
class Pool:
    """The seeds, then other texts, in every view."""

    settings: Settings
    rows: NDArray[np.intp]
    """The texts' positions in the graph."""
    views: Views
    inputs: Inputs

    @classmethod
    def of(
        cls, settings: Settings, data: TrainingData, nodes: Nodes, counts: csr_array, seeds: NDArray[np.intp]
    ) -> Self:
        others = np.random.default_rng(settings.seed).permutation(np.setdiff1d(range(counts.shape[0]), seeds))
        rows, every = np.append(seeds, others[:MAX_POOL]), [*data.train.docs, *data.unlabelled]
        docs: Docs = [every[row] for row in rows]
        arrays: Arrays = {}
        encoder = encoded = None
        if "vectors" in settings.views:
            vectors = data.vectors()
            ids = np.full(counts.shape[1], -1)
            ids[: len(nodes.vocabulary)] = vectors.vocabulary.encode([nodes.vocabulary.tokens])[0]
            table = unit(vectors.matrix.astype(np.float64) - vectors.matrix.mean(axis=0)).astype(np.float32)
            arrays["word_vectors"] = table[ids] * (ids >= 0)[:, None]
        if settings.encoder:
            from modsift.encoders.conversion import convert_to_int8
            from modsift.encoders.networks import LastLayer, open_encoder

            network, pieces = open_encoder(settings.encoder, _MAX_TOKENS)
            encoder = convert_to_int8(settings.encoder, LastLayer(network), pieces, docs)
            encoded = encoder.mean(docs)
            arrays["centre"] = encoded.mean(axis=0)
            clusters = MiniBatchKMeans(
                max(len(set(map(tuple, docs))) // _TEXTS_PER_ANCHOR, 1),
                init="random",
                n_init=1,
                max_iter=5,
                random_state=settings.seed,
            )
            arrays["anchors"] = unit(clusters.fit(unit(encoded - arrays["centre"])).cluster_centers_)
        views = Views(arrays, encoder)
        return cls(settings, rows, views, views.inputs(counts[rows], docs, encoded))

    def weights(self, targets: Targets, known: Targets, spread: Floats) -> dict[str, Floats]:
        """Return each view's weights from the seeds' `known` cells.

        `spread` is how far the same seeds' propagation speaks for each label in each text of the pool.
        """
        settings, inputs, columns = self.settings, self.inputs, list(zip(targets.T, known.T, strict=True))
        seeds = {name: each[: len(targets)] for name, each in inputs.items()}
        found = {
            name: np.column_stack([_ridge(seeds[name][rows], y_true[rows]) for y_true, rows in columns])
            for name in inputs.keys() & {"vectors", "context"}
        }
        if "tokens" in settings.views:
            found["tokens"] = np.column_stack(
                [_regression(seeds["tokens"], y_true, rows.astype(float), 1) for y_true, rows in columns]
            )
        if "anchors" in inputs:
            yes, no = targets & known, ~targets & known
            start = np.zeros((len(self.rows), targets.shape[1]))
            start[: len(targets)] = yes / yes.sum(axis=0).clip(1) - no / no.sum(axis=0).clip(1)
            found["anchors"] = token_messages(inputs["anchors"], None, start, settings.alpha)
        if settings.self_training:
            merit = _standard(spread)
            for name in sorted(found):
                merit += _VOTE[name] * _standard(inputs[name] @ found[name])
            found["taught"] = np.column_stack(
                [self._taught(each, *column) for each, column in zip(merit.T, columns, strict=True)]
            )
        return found

    def _taught(self, merit: Floats, y_true: Targets, known: Targets) -> Floats:
        """Guess that as large a share of the pool has the label as of the seeds, and learn from that too."""
        guess = merit > np.quantile(merit, 1 - y_true[known].sum() / max(known.sum(), 1))
        weights, rows = np.full(len(guess), self.settings.self_training), np.flatnonzero(known)
        guess[rows], weights[rows] = y_true[rows], 1
        return _regression(self.inputs["tokens"], guess, weights, 0.5)
