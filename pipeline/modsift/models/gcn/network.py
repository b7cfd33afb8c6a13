"""Two graph convolutions, in PyTorch Geometric."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric import EdgeIndex
from torch_geometric.nn import MessagePassing

from modsift.models.gcn.settings import Settings
from modsift.models.storage import Arrays


class Convolution(MessagePassing):
    """The weighted sum over a fixed graph.

    GCNConv would transpose the graph in every backward pass, which takes most of an epoch on a CPU.
    An EdgeIndex keeps both orders.
    """

    SUPPORTS_FUSED_EDGE_INDEX = True
    edges: EdgeIndex
    weights: Tensor

    def __init__(self, graph: csr_array) -> None:
        super().__init__(aggr="sum")
        graph.sum_duplicates()
        pairs = torch.from_numpy(np.stack(graph.tocoo(copy=False).coords[::-1], dtype=np.int32))
        edges = EdgeIndex(pairs, sparse_size=graph.shape, sort_order="col").fill_cache_()
        self.register_buffer("edges", edges, persistent=False)
        self.register_buffer("weights", torch.from_numpy(graph.data).float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.propagate(self.edges, x=x)

    def message_and_aggregate(self, edge_index: EdgeIndex, x: Tensor) -> Tensor:
        return edge_index.matmul(x, self.weights, transpose=True)


class Network(nn.Module):
    """A GCN in which words have one-hot features and texts have none, so a new text is a node like any."""

    def __init__(self, settings: Settings, graph: csr_array, words: slice, labels: int) -> None:
        super().__init__()
        self.settings, self.words, self.nodes = settings, words, graph.shape[0]
        self.convolve = Convolution(graph)
        # One-hot features times the first layer's weights are the weights themselves.
        self.first_weights = nn.Parameter(
            nn.init.xavier_uniform_(torch.empty(words.stop - words.start, settings.hidden))
        )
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
        return torch.relu(self.convolve(features) + self.first_bias)

    def forward(self, nodes: Tensor) -> Tensor:
        hidden = functional.dropout(self.hidden(), self.settings.dropout, self.training)
        return self.convolve(hidden @ self.second_weights)[nodes] + self.second_bias

    @torch.no_grad()
    def tables(self) -> Arrays:
        """Return what scoring needs: the weights, and each word's message in the second layer."""
        tensors = self.state_dict() | {"second_messages": self.hidden()[self.words] @ self.second_weights}
        return {name: value.numpy() for name, value in tensors.items()}
