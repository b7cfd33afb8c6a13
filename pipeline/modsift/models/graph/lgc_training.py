"""The training of lgc: drawing seeds, propagating their labels, and cross-fitting the classifier."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from modsift.core.arrays import Floats, Scores, Targets
from modsift.models.graph.lgc_features import Features
from modsift.models.graph.lgc_head import fit_head, probability
from modsift.models.graph.lgc_method import Method
from modsift.models.graph.lgc_settings import Settings
from modsift.models.graph.lgc_view_fitting import Pool
from modsift.models.graph.lgc_views import WEIGHTS, Views
from modsift.models.protocol import Labelled, TrainingData
from modsift.models.scores import from_one_vs_rest
from modsift.models.storage import Arrays

MIN_SEEDS_PER_CLASS, FEW_LABELS = 3, 2000

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Result:
    features: Features
    heads: list[Arrays]
    scores: Scores
    rows: Labelled
    """The rows whose labels were read."""
    details: dict[str, object]


def _present_and_absent(rows: Labelled) -> Targets:
    return np.hstack([rows.targets, ~rows.targets & rows.known])


def draw_seeds(rows: Labelled, settings: Settings) -> Rows:
    """Take rows in random order until the fraction is reached and each label is both present and absent.

    The paper draws per class, but that would read every row's label.
    """
    order = np.random.default_rng(settings.seed).permutation(len(rows.docs))
    seen = np.cumsum(_present_and_absent(rows)[order], axis=0)
    enough = (seen >= np.minimum(seen[-1], MIN_SEEDS_PER_CLASS)).all(axis=1)
    fraction = settings.seed_fraction or (1 if len(order) < FEW_LABELS else 0.1)
    return order[: max(math.ceil(round(fraction * len(order), 6)), int(enough.argmax()) + 1)]


def _cross_fit(
    settings: Settings, features: Floats, y_true: Targets, known: Targets, fold: Rows
) -> tuple[Arrays, Scores]:
    """Return the classifier for one label, and each seed's score from a classifier that did not see it."""
    held_out = np.full(len(y_true), 0.5)
    for held in (fold == each for each in np.unique(fold)):
        if 0 < y_true[rest := known & ~held].sum() < rest.sum():
            head = fit_head(settings, features[rest], y_true[rest])
            held_out[held] = probability(settings.classifier, head, features[held])
    return fit_head(settings, features[known], y_true[known]), held_out


def _folds(targets: Targets, folds: int) -> Rows:
    fold = np.empty(len(targets), dtype=np.intp)
    fold[np.lexsort(targets.T)] = np.arange(len(targets)) % folds
    return fold


def _features(
    settings: Settings, data: TrainingData, entries: list[str], seeds: Rows
) -> tuple[Features, Floats]:
    """Return what all the seeds give, and each seed's own features.

    A seed's scores would contain its own label, so those come from the other folds' seeds.
    """
    nodes, graph, prior = (method := Method.of(settings)).graph(data, entries)
    rows, pool = data.train.take(seeds), Pool.of(settings, data, nodes, graph.counts, seeds)
    multilabel = not data.space.exclusive
    classes, counts = _present_and_absent(rows) if multilabel else rows.targets, graph.counts[pool.rows]

    def fit(used: Targets) -> tuple[Floats, Floats, dict[str, Floats], list[Floats]]:
        weights = prior * method.seed_weights(graph.counts[seeds[used]], classes[used])
        start = np.zeros((graph.counts.shape[0], classes.shape[1]))
        # Each class injects the same mass, however rare it is.
        start[seeds[used]] = classes[used] / classes[used].sum(axis=0).clip(1)
        spread = method.text_scores(counts, weights, messages := method.messages(graph, weights, start))
        lead = (
            np.subtract(*np.hsplit(spread, 2)) if multilabel else spread - spread.mean(axis=1, keepdims=True)
        )
        views = pool.weights(rows.targets, rows.known & used[:, None], lead)
        blocks = [spread, *(pool.inputs[name] @ views[name] for name in sorted(views))]
        return weights, messages, views, [each[: len(seeds)] for each in blocks]

    weights, messages, views, blocks = fit(np.ones(len(seeds), dtype=bool))
    fold = _folds(rows.targets, settings.folds)
    for each in tqdm(np.unique(fold), desc="lgc", unit=" folds", leave=False, disable=None):
        for block, fitted in zip(blocks, fit(fold != each)[-1], strict=True):
            block[fold == each] = fitted[fold == each]
    first, *others = scales = [block.std() or 1 for block in blocks]
    arrays = pool.views.arrays | {"weights": weights, "messages": messages / first}
    arrays |= {WEIGHTS + name: views[name] / scale for name, scale in zip(sorted(views), others, strict=True)}
    own = np.hstack([block / scale for block, scale in zip(blocks, scales, strict=True)])
    return Features(method, nodes, Views(arrays, pool.views.encoder)), own


def train(settings: Settings, data: TrainingData) -> Result:
    listed = None
    if settings.word_list:
        from modsift.models.graph.paper_wordlist import read_word_list

        listed = read_word_list(settings.word_list, data.tokeniser)
    details: dict[str, object] = {"word_list": listed} if listed else {}
    read = draw_seeds(data.train, settings)
    features, table = _features(settings, data, listed["entries"] if listed else [], read)
    if settings.classifier_rows == "all" and len(rest := np.setdiff1d(range(len(data.train.docs)), read)):
        read, table = np.append(read, rest), np.vstack([table, features(data.train.take(rest).docs)])
    rows = data.train.take(read)
    fold = _folds(rows.targets, settings.folds)
    heads, scores = zip(
        *(
            _cross_fit(settings, table, rows.targets[:, k], rows.known[:, k], fold)
            for k in data.space.decided
        ),
        strict=True,
    )
    return Result(features, list(heads), from_one_vs_rest(np.column_stack(scores), data.space), rows, details)
