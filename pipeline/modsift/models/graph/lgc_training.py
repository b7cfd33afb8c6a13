"""The training of lgc: drawing seeds, teaching the graph and the views, and cross-fitting the classifier."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, diags_array
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight
from tqdm import tqdm

from modsift.core.arrays import Floats, Indices, Mask, Targets
from modsift.models.folds import assign_folds, held_out
from modsift.models.graph.lgc import (
    WEIGHTS,
    Classifier,
    Features,
    Inputs,
    Views,
    method_for,
    probability,
    unit,
)
from modsift.models.graph.lgc_method import Nodes, log_ratio, token_messages
from modsift.models.graph.lgc_paper_training import as_arrays, new_estimator, read_word_list
from modsift.models.graph.lgc_settings import Settings
from modsift.models.protocol import Arrays, Fitted, Labelled, TrainingData
from modsift.models.scores import from_one_vs_rest
from modsift.text.vocabulary import Docs

MAX_POOL = 20_000
"""The most texts of the pool that are no seeds. More add time, and little else."""
_RIDGE, _PRIOR_TEXTS, _TEXTS_PER_ANCHOR = 2, 10, 16
_MAX_TOKENS = 128
_VOTE = {"tokens": 1, "vectors": 0.4, "context": 0.6, "anchors": 0}
"""Each view's weight in a pseudo-label, beside 1 for the propagated scores."""
MIN_SEEDS_PER_CLASS, FEW_LABELS = 3, 2000
_GROUPS_PARTED = (
    "One group holds all the seeds of a class, so lgc's folds had to part its rows. Its scores may be too "
    "sure on other groups. Label comments of more groups."
)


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


def _present_and_absent(rows: Labelled) -> Targets:
    return np.hstack([rows.targets, ~rows.targets & rows.known])


def draw_seeds(rows: Labelled, settings: Settings) -> Indices:
    """Take rows in random order until the fraction is reached and each label is both present and absent.

    The paper draws per class, but that would read every row's label.
    """
    order = np.random.default_rng(settings.seed).permutation(len(rows.docs))
    seen = np.cumsum(_present_and_absent(rows)[order], axis=0)
    enough = (seen >= np.minimum(seen[-1], MIN_SEEDS_PER_CLASS)).all(axis=1)
    fraction = settings.seed_fraction or (1 if len(order) < FEW_LABELS else 0.1)
    return order[: max(math.ceil(round(fraction * len(order), 6)), int(enough.argmax()) + 1)]


def _folds(rows: Labelled, count: int) -> tuple[Indices, bool]:
    """Return each row's fold, and whether the folds part a group.

    The classifier learns from what the other folds say of a row. Of a class that lies in one fold they know
    nothing, and it would learn that a low score marks that class.
    """
    classes = _present_and_absent(rows)

    def in_several(folds: Indices) -> Mask:
        return np.sum([classes[held].any(axis=0) for held in held_out(folds)], axis=0) > 1

    by_group = assign_folds(rows.targets, count, rows.groups, rows.keys)
    by_text = assign_folds(rows.targets, count, keys=rows.keys)
    if (in_several(by_text) & ~in_several(by_group)).any():
        return by_text, True
    return by_group, False


class _Taught(NamedTuple):
    """What some of the seeds teach."""

    token_weights: Floats
    messages: Floats
    views: dict[str, Floats]
    blocks: list[Floats]
    """The features that this gives all the seeds: the propagated scores, then each view's."""


def _features(
    settings: Settings, data: TrainingData, entries: list[str], seeds: Indices, folds: Indices
) -> tuple[Features, Floats]:
    """Return what all the seeds give, and each seed's own features.

    A seed's scores would contain its own label, so those come from the other folds' seeds.
    """
    method, rows = method_for(settings), data.train.take(seeds)
    nodes, graph, prior = method.graph(data, entries)
    pool = Pool.of(settings, data, nodes, graph.counts, seeds)
    pool_counts = graph.counts[pool.rows]
    classes = rows.targets if data.space.exclusive else _present_and_absent(rows)

    def taught_by(used: Mask) -> _Taught:
        weights = prior * method.seed_weights(graph.counts[seeds[used]], classes[used])
        start = np.zeros((graph.counts.shape[0], classes.shape[1]))
        # Each class injects the same mass, however rare it is.
        start[seeds[used]] = classes[used] / classes[used].sum(axis=0).clip(1)
        messages = method.messages(graph, weights, start)
        spread = method.text_scores(pool_counts, weights, messages)
        if data.space.exclusive:
            lead = spread - spread.mean(axis=1, keepdims=True)
        else:
            lead = np.subtract(*np.hsplit(spread, 2))
        views = dict(sorted(pool.weights(rows.targets, rows.known & used[:, None], lead).items()))
        blocks = [spread, *(pool.inputs[name] @ view for name, view in views.items())]
        return _Taught(weights, messages, views, [each[: len(seeds)] for each in blocks])

    whole = taught_by(np.ones(len(seeds), dtype=bool))
    blocks = [np.zeros_like(each) for each in whole.blocks]
    for held in tqdm(list(held_out(folds)), desc="lgc", unit=" folds", leave=False, disable=None):
        if not held.all():
            for block, unseen in zip(blocks, taught_by(~held).blocks, strict=True):
                block[held] = unseen[held]

    scales = [block.std() or 1 for block in blocks]
    arrays = pool.views.arrays | {"weights": whole.token_weights, "messages": whole.messages / scales[0]}
    for (name, view), scale in zip(whole.views.items(), scales[1:], strict=True):
        arrays[WEIGHTS + name] = view / scale
    own = np.hstack([block / scale for block, scale in zip(blocks, scales, strict=True)])
    return Features(method, nodes, Views(arrays, pool.views.encoder)), own


def fit_balanced(estimator: Any, features: Floats, y_true: Mask) -> Any:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(features, y_true, sample_weight=compute_sample_weight("balanced", y_true))


def fit_head(settings: Settings, features: Floats, y_true: Mask) -> Arrays:
    """Return the classifier for one label."""
    if settings.classifier != "logistic":
        return as_arrays(fit_balanced(new_estimator(settings), features, y_true))
    regression = fit_balanced(LogisticRegression(C=100, max_iter=1000), features, y_true)
    return {"weights": regression.coef_[0], "bias": regression.intercept_}


def _cross_fitted(settings: Settings, features: Floats, y_true: Mask, known: Mask, folds: Indices) -> Floats:
    """Return each row's score for one label, from a classifier that did not see it."""
    scores = np.full(len(y_true), 0.5)
    for held in held_out(folds):
        rest = known & ~held
        if 0 < y_true[rest].sum() < rest.sum():
            head = fit_head(settings, features[rest], y_true[rest])
            scores[held] = probability(settings.classifier, head, features[held])
    return scores


def fit(settings: Settings, data: TrainingData) -> Fitted:
    listed = read_word_list(settings.word_list, data.tokeniser) if settings.word_list else None
    seeds = draw_seeds(data.train, settings)
    rows = data.train.take(seeds)
    folds, parts_groups = _folds(rows, settings.folds)
    features, table = _features(settings, data, listed["entries"] if listed else [], seeds, folds)
    if settings.classifier_rows == "all" and len(seeds) < len(data.train.docs):
        rest = np.setdiff1d(range(len(data.train.docs)), seeds)
        rows = data.train.take(np.append(seeds, rest))
        table = np.vstack([table, features(rows.docs[len(seeds) :])])
        folds, _ = _folds(rows, settings.folds)

    heads, columns = [], []
    for k in data.space.decided:
        y_true, known = rows.targets[:, k], rows.known[:, k]
        heads.append(fit_head(settings, table[known], y_true[known]))
        columns.append(_cross_fitted(settings, table, y_true, known, folds))
    classifier = Classifier(settings, data.space, features, heads)
    scores, labels_read = from_one_vs_rest(np.column_stack(columns), data.space), len(rows.docs)

    if rows.marked("reviewed").any():
        # Reviewed seeds were chosen for being hard, so the validation rows take their place in calibration.
        fair = np.flatnonzero(~rows.marked("reviewed"))
        scores = np.vstack([scores[fair], classifier.predict_proba(data.validation.docs)])
        rows = rows.take(fair).join(data.validation)
        labels_read += len(data.validation.docs)
    details: dict[str, object] = {"word_list": listed} if listed else {}
    fitted = Fitted(classifier, scores, rows, labels_read, details, classifier.predict_proba(rows.docs))
    return fitted.warning(_GROUPS_PARTED) if parts_groups else fitted
