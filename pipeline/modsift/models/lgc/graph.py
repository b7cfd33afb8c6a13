"""The graph of one run, and the part of its edge weights that needs no label."""

from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csr_array

from modsift.core.errors import ModsiftError
from modsift.features.graph import TextGraph
from modsift.models.lgc.nodes import Nodes
from modsift.models.lgc.settings import Settings
from modsift.models.lgc.weights import Weights
from modsift.models.protocol import TrainingData
from modsift.text.vocabulary import contains_any, idf, ngrams


def _token_weights(settings: Settings, graph: TextGraph, words: TextGraph) -> Weights:
    if settings.edge_weight == "tfidf":
        return idf(graph.counts).astype(np.float64)
    if not settings.edge_weight.startswith("embedding-"):
        return np.ones(len(graph.vocabulary))
    # The paper does not say what becomes of a negative weight, which has no square root: take its size.
    sizes = np.abs(words.vector_summaries[settings.edge_weight.removeprefix("embedding-")]).astype(np.float64)
    return words.vocabulary.counts(map(str.split, graph.vocabulary.tokens)) @ sizes / settings.ngram


def weighted_graph(
    settings: Settings, data: TrainingData, entries: list[str]
) -> tuple[Nodes, TextGraph, Weights]:
    docs = [*data.train.docs, *data.unlabelled]
    graph = words = data.graph()
    if settings.ngram > 1:
        graph = TextGraph.build(
            [ngrams(doc, settings.ngram) for doc in docs], words.settings.model_copy(update={"stem": 0})
        )
    weights = _token_weights(settings, graph, words)
    if settings.word_list:
        if not contains_any(docs, entries).any():
            raise ModsiftError(
                f"No training text holds an entry of the word list {settings.word_list}. Check its language."
            )
        weights *= np.where(
            contains_any(map(str.split, graph.vocabulary.tokens), entries), 1, settings.unlisted_weight
        )
    nodes = Nodes(
        graph.vocabulary, settings.ngram, graph.settings.stem, entries if settings.list_node else []
    )
    if nodes.listed:
        pmi = block_diag([graph.pmi, csr_array((1, 1))], format="csr")
        graph, weights = (
            replace(graph, counts=nodes.with_list_node(graph.counts, docs), pmi=pmi),
            np.append(weights, weights.max() or 1),
        )
    return nodes, graph, weights
