"""Fitting the network on the whole graph at once."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, hstack, vstack

from modsift.features.graph import TextGraph, adjacency
from modsift.models.gcn.edges import incoming, text_edges, token_weights
from modsift.models.gcn.network import Network
from modsift.models.gcn.settings import Settings
from modsift.models.nn.loader import whole_batch
from modsift.models.nn.training import train_network
from modsift.models.protocol import TrainingData
from modsift.models.storage import Arrays
from modsift.text.vocabulary import with_stems


def _messages(settings: Settings, graph: TextGraph, guests: csr_array) -> tuple[csr_array, Arrays]:
    """Return the receivers-by-senders weights, and what scoring needs to weigh a new text's edges."""
    texts = graph.counts.shape[0]
    weights = token_weights(graph.counts, settings)
    edges = adjacency(text_edges(graph.counts, weights), graph.pmi * settings.pmi_weight)
    edges.eliminate_zeros()
    degree = edges.sum(axis=1)
    visits = hstack(
        [csr_array((guests.shape[0], texts), dtype=np.float32), text_edges(guests, weights)], format="csr"
    )
    # A word takes the mean of its neighbours. Every text's sum is divided by the mean degree of a text.
    usual = degree[:texts].mean()
    divisor = np.pad(degree[texts:], (texts, guests.shape[0]), constant_values=usual)
    edges = vstack([edges, visits], format="csr")
    edges, loops = incoming(edges, degree, divisor, settings)
    edges.resize((len(loops), len(loops)))
    return edges + diags_array(loops), {
        "token_weights": weights,
        "word_degree": degree[texts:],
        "text_degree": usual,
    }


def new_network(
    settings: Settings, graph: TextGraph, guests: csr_array, labels: int
) -> tuple[Network, Arrays]:
    """Return a network over the graph's texts, its words, then `guests`, texts that only receive messages."""
    texts, words = graph.counts.shape
    edges, arrays = _messages(settings, graph, guests)
    torch.manual_seed(settings.seed)
    return Network(settings, edges, slice(texts, texts + words), labels), arrays


def train(settings: Settings, data: TrainingData, graph: TextGraph) -> tuple[Arrays, dict[str, Any]]:
    guests = graph.vocabulary.counts(with_stems(doc, graph.settings.stem) for doc in data.validation.docs)
    # One batch is the whole graph, which more devices would only repeat, and the sparse kernels need float32.
    data = replace(data, compute=data.compute.on_one_device())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sparse (CS[RC] tensor support|invariant checks)")
        network, arrays = new_network(settings, graph, guests, len(data.space.labels))
        batches = (
            whole_batch(0, data.train),
            whole_batch(network.words.stop, data.validation),
        )
        summary = train_network(network, *batches, settings, data)
        return arrays | network.tables(), summary
