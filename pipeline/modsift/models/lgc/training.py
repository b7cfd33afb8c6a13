"""Draw the seeds, propagate their labels, and fit the classifier on cross-fitted scores."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from modsift.graph.textgraph import TextGraph
from modsift.models.base.decisions import from_one_vs_rest
from modsift.models.base.protocol import Labelled, Scores, Targets, TrainingData
from modsift.models.base.storage import Arrays
from modsift.models.lgc.graph import weighted_graph
from modsift.models.lgc.head import probability
from modsift.models.lgc.head_fitting import export, fit_estimator
from modsift.models.lgc.nodes import Nodes
from modsift.models.lgc.propagation import Matrix, text_scores, token_messages
from modsift.models.lgc.settings import Settings
from modsift.models.lgc.weights import Weights, seed_weights, text_edges
from modsift.models.lgc.wordlist import read_word_list

MIN_SEEDS_PER_CLASS = 3

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Result:
    nodes: Nodes
    arrays: Arrays
    heads: list[Arrays]
    scores: Scores
    seeds: Labelled
    details: dict[str, Any]


def _present_and_absent(rows: Labelled) -> Targets:
    return np.hstack([rows.targets, ~rows.targets & rows.known])


def draw_seeds(rows: Labelled, settings: Settings) -> Rows:
    """Take rows in random order until the fraction is reached and each label is both present and absent.

    The paper draws per class, but that would read every row's label.
    """
    order = np.random.default_rng(settings.seed).permutation(len(rows.docs))
    seen = np.cumsum(_present_and_absent(rows)[order], axis=0)
    enough = (seen >= np.minimum(seen[-1], MIN_SEEDS_PER_CLASS)).all(axis=1)
    return order[: max(math.ceil(round(settings.seed_fraction * len(order), 6)), int(enough.argmax()) + 1)]


def _spread(
    settings: Settings, graph: TextGraph, prior: Weights, rows: Rows, classes: Targets
) -> tuple[Weights, Matrix]:
    """Return the token weights and messages that these seeds give."""
    weights = prior * seed_weights(settings, graph.counts[rows], classes)
    start = np.zeros((graph.counts.shape[0], classes.shape[1]))
    # Each class injects the same mass, however rare it is.
    start[rows] = classes / classes.sum(axis=0).clip(1)
    between = graph.pmi if settings.edge_weight == "pmi" else None
    return weights, token_messages(
        text_edges(graph.counts, weights, settings), between, start, settings.alpha
    )


def _fit_head(
    settings: Settings, features: Matrix, truth: Targets, known: Targets, fold: Rows
) -> tuple[Arrays, Scores]:
    """Return the classifier for one label, and each seed's score from a classifier that did not see it."""
    held_out = np.full(len(truth), 0.5)
    for held in (fold == each for each in np.unique(fold)):
        if 0 < truth[rest := known & ~held].sum() < rest.sum():
            head = export(fit_estimator(settings, features[rest], truth[rest]))
            held_out[held] = probability(settings.classifier, head, features[held])
    return export(fit_estimator(settings, features[known], truth[known])), held_out


def train(settings: Settings, data: TrainingData) -> Result:
    details = {"word_list": read_word_list(settings.word_list, data.tokeniser)} if settings.word_list else {}
    nodes, graph, prior = weighted_graph(settings, data, details["word_list"]["entries"] if details else [])

    seeds = draw_seeds(data.train, settings)
    rows = data.train.take(seeds)
    targets = rows.targets
    classes = _present_and_absent(rows) if data.space.task == "multilabel" else targets
    fold = np.empty(len(seeds), dtype=np.intp)
    fold[np.lexsort(targets.T)] = np.arange(len(seeds)) % settings.folds

    # A seed's scores contain its own label, so the classifier gets those from the other folds' seeds.
    features = np.empty(classes.shape)
    for each in tqdm(np.unique(fold), desc="lgc", unit=" folds", disable=None):
        held = fold == each
        weights, messages = _spread(settings, graph, prior, seeds[~held], classes[~held])
        features[held] = text_scores(text_edges(graph.counts[seeds[held]], weights, settings), messages)
    scale = features.std() or 1
    heads, scores = zip(
        *(
            _fit_head(settings, features / scale, targets[:, k], rows.known[:, k], fold)
            for k in data.space.decided
        ),
        strict=True,
    )
    weights, messages = _spread(settings, graph, prior, seeds, classes)
    arrays = {"weights": weights, "messages": messages / scale}
    return Result(
        nodes, arrays, list(heads), from_one_vs_rest(np.column_stack(scores), data.space), rows, details
    )
