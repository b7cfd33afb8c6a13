"""The gcn network in PyTorch Geometric, and fitting it on the whole graph at once."""

import warnings
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, hstack, vstack
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import EdgeIndex
from torch_geometric.nn import MessagePassing

from modsift.features.graph import TextGraph, adjacency
from modsift.models.graph.gcn import Classifier, Settings, incoming, text_edges, token_weights
from modsift.models.nn.training import train_on_graph
from modsift.models.protocol import Arrays, Fitted, TrainingData
from modsift.text.vocabulary import with_stems


class _Messages(MessagePassing):
    """The weighted sum over a fixed graph."""

    SUPPORTS_FUSED_EDGE_INDEX = True
    edges: EdgeIndex
    weights: Tensor

    def __init__(self, graph: csr_array) -> None:
        super().__init__(aggr="sum")
        graph.sum_duplicates()
        pairs = torch.from_numpy(np.stack(graph.tocoo(copy=False).coords[::-1], dtype=np.int32))
        edges = EdgeIndex(pairs, sparse_size=graph.shape, sort_order="col").fill_cache_(no_transpose=True)
        self.register_buffer("edges", edges, persistent=False)
        self.register_buffer("weights", torch.from_numpy(graph.data).float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.propagate(self.edges, x=x)

    def message_and_aggregate(self, edge_index: EdgeIndex, x: Tensor) -> Tensor:
        return edge_index.to_sparse_csc(self.weights).t() @ x  # EdgeIndex.matmul has a slower kernel


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, along: _Messages, back: _Messages) -> Tensor:
        context.back = back
        return along(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient.contiguous()), None, None


class Convolution(nn.Module):
    """Messages along a graph's edges, whose gradients are messages along the reversed edges.

    GCNConv would transpose the graph in every backward pass, and an EdgeIndex would reorder its weights.
    Once the graph outgrows the processor's cache, either takes much of a step.
    """

    def __init__(self, graph: csr_array) -> None:
        super().__init__()
        self.along, self.back = _Messages(graph), _Messages(graph.T.tocsr())

    def forward(self, x: Tensor) -> Tensor:
        return _Convolve.apply(x, self.along, self.back)


class Network(nn.Module):
    """A GCN in which words have one-hot features and texts have none, so a new text is a node like any."""

    def __init__(self, settings: Settings, graph: csr_array, words: slice, labels: int) -> None:
        super().__init__()
        self.settings, self.words, self.nodes = settings, words, graph.shape[0]
        # Only words send anything in the first layer, and only texts are read after the second.
        is_word = np.zeros(self.nodes, dtype=np.float32)
        is_word[words] = 1
        self.first = Convolution(graph @ diags_array(is_word))
        self.second = Convolution(diags_array(1 - is_word) @ graph)
        # One-hot features times the first layer's weights are the weights themselves.
        word_table = torch.empty(words.stop - words.start, settings.hidden)
        self.first_weights = nn.Parameter(nn.init.xavier_uniform_(word_table))
        self.first_bias = nn.Parameter(torch.zeros(settings.hidden))
        self.second_weights = nn.Parameter(nn.init.xavier_uniform_(torch.empty(settings.hidden, labels)))
        self.second_bias = nn.Parameter(torch.zeros(labels))

    def hidden(self) -> Tensor:
        kept = functional.dropout(
            torch.ones_like(self.first_weights[:, :1]), self.settings.word_dropout, self.training
        )
        features = functional.pad(
            self.first_weights * kept, (0, 0, self.words.start, self.nodes - self.words.stop)
        )
        return torch.relu(self.first(features) + self.first_bias)

    def forward(self, nodes: Tensor) -> Tensor:
        """Return the logits of these nodes, which are texts."""
        hidden = functional.dropout(self.hidden(), self.settings.dropout, self.training)
        return self.second(hidden @ self.second_weights)[nodes] + self.second_bias

    @torch.no_grad()
    def tables(self) -> Arrays:
        """Return what scoring needs: the weights, and each word's message in the second layer."""
        tensors = self.state_dict() | {"second_messages": self.hidden()[self.words] @ self.second_weights}
        return {name: value.numpy() for name, value in tensors.items()}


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


def fit(settings: Settings, data: TrainingData) -> Fitted:
    graph = data.graph()
    held_out = graph.vocabulary.counts(with_stems(doc, graph.settings.stem) for doc in data.validation.docs)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sparse (CS[RC] tensor support|invariant checks)")
        network, arrays = new_network(settings, graph, held_out, len(data.space.labels))
        summary = train_on_graph(network, network.words.stop, settings, data)
        arrays |= network.tables()
    arrays["stem"] = np.array(graph.settings.stem)
    return Fitted.supervised(Classifier(settings, data.space, graph.vocabulary, arrays), data, **summary)
