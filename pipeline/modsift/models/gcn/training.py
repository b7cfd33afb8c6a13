"""Fitting the gcn network on the whole graph at once."""

import warnings

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, hstack, vstack

from modsift.features.graph import TextGraph, adjacency
from modsift.models.gcn.edges import incoming, text_edges, token_weights
from modsift.models.gcn.network import Network
from modsift.models.gcn.settings import Settings
from modsift.models.nn.training import RunSummary, train_on_graph
from modsift.models.protocol import TrainingData
from modsift.models.storage import Arrays
from modsift.text.vocabulary import with_stems


def _messages(settings: Settings, graph: TextGraph, held_out: csr_array) -> tuple[csr_array, Arrays]:
    """Return the receivers-by-senders weights, and what scoring needs to weigh a new text's edges."""
    texts = graph.counts.shape[0]
    weights = token_weights(graph.counts, settings)
    edges = adjacency(text_edges(graph.counts, weights), graph.pmi * settings.pmi_weight)
    edges.eliminate_zeros()
    degree = edges.sum(axis=1)
    inward = hstack(
        [csr_array((held_out.shape[0], texts), dtype=np.float32), text_edges(held_out, weights)], format="csr"
    )
    # A word takes the mean of its neighbours. Every text's sum is divided by the mean degree of a text.
    usual = degree[:texts].mean()
    divisor = np.pad(degree[texts:], (texts, held_out.shape[0]), constant_values=usual)
    edges = vstack([edges, inward], format="csr")
    edges, loops = incoming(edges, degree, divisor, settings)
    edges.resize((len(loops), len(loops)))
    arrays = {"token_weights": weights, "word_degree": degree[texts:], "text_degree": usual}
    return edges + diags_array(loops), arrays


def new_network(
    settings: Settings, graph: TextGraph, held_out: csr_array, labels: int
) -> tuple[Network, Arrays]:
    """Return a network over the graph's texts, its words, then `held_out` texts, which only receive."""
    texts, words = graph.counts.shape
    edges, arrays = _messages(settings, graph, held_out)
    torch.manual_seed(settings.seed)
    return Network(settings, edges, slice(texts, texts + words), labels), arrays


def train(settings: Settings, data: TrainingData, graph: TextGraph) -> tuple[Arrays, RunSummary]:
    held_out = graph.vocabulary.counts(with_stems(doc, graph.settings.stem) for doc in data.validation.docs)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sparse (CS[RC] tensor support|invariant checks)")
        network, arrays = new_network(settings, graph, held_out, len(data.space.labels))
        summary = train_on_graph(network, network.words.stop, settings, data)
        return arrays | network.tables(), summary
