"""The variants of lgc in Saraiva et al. (2021) and its authors' code: graphs, weights and classifiers."""

from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csr_array
from scipy.special import expit

from modsift.core.arrays import Floats, Targets
from modsift.core.errors import ModsiftError
from modsift.features.graph import TextGraph, inverse_root, with_weights
from modsift.models.graph.lgc_method import Method, Nodes, token_counts, token_messages
from modsift.models.graph.lgc_settings import Settings
from modsift.models.protocol import Arrays, TrainingData
from modsift.text.vocabulary import contains_any, idf, ngrams


def _token_weights(settings: Settings, graph: TextGraph, words: TextGraph) -> Floats:
    if settings.edge_weight == "tfidf":
        return idf(graph.counts).astype(np.float64)
    if not settings.edge_weight.startswith("embedding-"):
        return np.ones(len(graph.vocabulary))
    # The paper does not say what becomes of a negative weight, which has no square root: take its size.
    sizes = np.abs(words.vector_summaries[settings.edge_weight.removeprefix("embedding-")]).astype(np.float64)
    return words.vocabulary.counts(map(str.split, graph.vocabulary.tokens)) @ sizes / settings.ngram


def harmonic_messages(text_token: csr_array, seeds: Floats, rounds: int = 1000) -> Floats:
    """Return the tokens' values when each node but a seed is its neighbours' mean (Zhu et al. 2003)."""
    text_scale, token_scale = (inverse_root(text_token.sum(axis=axis))[:, None] ** 2 for axis in (1, 0))
    texts, clamped = seeds, seeds.any(axis=1, keepdims=True)
    for _ in range(rounds):
        tokens = token_scale * (text_token.T @ texts)
        before, texts = texts, np.where(clamped, seeds, text_scale * (text_token @ tokens))
        if np.abs(texts - before).max() <= 1e-6 * seeds.max():
            break
    return tokens


class PaperMethod(Method):
    """The paper's n-grams and edge weights, and the propagation and word list of its authors' code."""

    def graph(self, data: TrainingData, entries: list[str]) -> tuple[Nodes, TextGraph, Floats]:
        settings, docs = self.settings, [*data.train.docs, *data.unlabelled]
        graph = words = data.graph()
        if settings.ngram > 1:
            without_stems = words.settings.model_copy(update={"stem": 0})
            graph = TextGraph.build([ngrams(doc, settings.ngram) for doc in docs], without_stems)
        weights = _token_weights(settings, graph, words)
        if settings.word_list:
            if not contains_any(docs, entries).any():
                raise ModsiftError(
                    f"No training text holds an entry of the word list {settings.word_list}. Check its "
                    "language."
                )
            listed = contains_any(map(str.split, graph.vocabulary.tokens), entries)
            weights *= np.where(listed, 1, settings.unlisted_weight)
        nodes = Nodes(
            graph.vocabulary, settings.ngram, graph.settings.stem, entries if settings.list_node else []
        )
        if nodes.listed:
            pmi = block_diag([graph.pmi, csr_array((1, 1))], format="csr")
            graph = replace(graph, counts=nodes.with_list_node(graph.counts, docs), pmi=pmi)
            weights = np.append(weights, weights.max() or 1)
        return nodes, graph, weights

    def seed_weights(self, counts: csr_array, targets: Targets) -> Floats:
        if self.settings.edge_weight == "log-ratio":
            return super().seed_weights(counts, targets)
        if self.settings.edge_weight != "chi2":
            return np.ones(counts.shape[1])
        inside, texts, share = token_counts(counts, targets)
        variance = texts * (1 - texts / len(targets)) * share * (1 - share)
        return ((inside - texts * share) ** 2 / np.maximum(variance, 1e-12)).max(axis=1, initial=0)

    def edges(self, counts: csr_array, weights: Floats) -> csr_array:
        if self.settings.edge_weight != "tfidf":
            return super().edges(counts, weights)
        return with_weights(counts, counts.data * weights[counts.indices])

    def messages(self, graph: TextGraph, weights: Floats, seeds: Floats) -> Floats:
        edges, settings = self.edges(graph.counts, weights), self.settings
        if settings.propagation == "harmonic":
            return harmonic_messages(edges, seeds)
        between_tokens = graph.pmi if settings.edge_weight == "pmi" else None
        return token_messages(edges, between_tokens, seeds, settings.alpha)

    def text_scores(self, counts: csr_array, weights: Floats, messages: Floats) -> Floats:
        if self.settings.propagation != "harmonic":
            return super().text_scores(counts, weights, messages)
        edges = self.edges(counts, weights)
        return inverse_root(edges.sum(axis=1))[:, None] ** 2 * (edges @ messages)


def _forest_sum(head: Arrays, features: Floats) -> Floats:
    rounded = features.astype(np.float32)  # as scikit-learn's trees compare them
    nodes = np.tile(head["roots"], (len(features), 1))
    while (inner := head["children"][nodes, 0] >= 0).any():
        right = np.take_along_axis(rounded, head["feature"][nodes], axis=1) > head["cut"][nodes]
        nodes = np.where(inner, head["children"][nodes, right.astype(int)], nodes)
    return head["value"][nodes].sum(axis=1)


def paper_probability(classifier: str, head: Arrays, features: Floats) -> Floats:
    """Return the positive class's score. An SVM's is the logistic function of its margin."""
    match classifier:
        case "tree":
            return _forest_sum(head, features)
        case "boosting":
            return expit(_forest_sum(head, features))
        case "naive-bayes":
            misfit = (features[:, None] - head["mean"]) ** 2 / head["variance"] + np.log(head["variance"])
            joint = np.log(head["prior"]) - misfit.sum(axis=2) / 2
            return expit(joint[:, 1] - joint[:, 0])
        case "mlp":
            features = np.maximum(features @ head["inner"] + head["inner_bias"], 0)
        case "svm":
            from scipy.spatial.distance import cdist  # no other classifier waits for that import

            features = np.exp(-head["gamma"] * cdist(features, head["support"], "sqeuclidean"))
    return expit(features @ head["weights"] + head["bias"])
