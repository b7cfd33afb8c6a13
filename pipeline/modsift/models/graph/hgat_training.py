"""The hgat network in PyTorch Geometric, and fitting it on the whole graph at once."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter, softmax

from modsift.models.graph.hgat import ENTITY, KINDS, SLOPE, TEXT, TOPIC, Classifier, Links, Settings, link
from modsift.models.nn.training import train_on_graph
from modsift.models.protocol import Arrays, Fitted, TrainingData
from modsift.text.vocabulary import idf

MIN_ENTITY_TEXTS, MAX_ENTITIES, MAX_SIMILAR = 5, 10_000, 5
MAX_TOPIC_TEXTS = 10_000


class DualAttention(MessagePassing):
    """A layer of attention over node types, and then over neighbours.

    α_τ = softmax(σ(μ_τ·[z_v ‖ z_τ])), then β = softmax(σ(α_τ ν·[z_v ‖ z_u])), where z_τ is the
    mean of v's neighbours of type τ.
    """

    def __init__(self, width: int, skip: bool) -> None:
        super().__init__(aggr="sum")
        self.skip = skip
        # For the receiver and for the sender: μ of each type, then ν.
        self.attention = nn.Parameter(0.1 * torch.randn(2, width, len(KINDS) + 1))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, z: Tensor, edges: Tensor, kinds: Tensor) -> Tensor:
        sender, receiver = edges
        own, other = z @ self.attention
        kind, types = kinds[sender], len(KINDS)
        slot = receiver * types + kind
        sent = other.flatten().index_select(0, sender * (types + 1) + kind)
        means = scatter(sent, slot, dim_size=len(z) * types, reduce="mean").view(-1, types)
        alpha = functional.leaky_relu(own[:, :-1] + means, SLOPE).softmax(dim=1)
        pair = own[:, -1].index_select(0, receiver) + other[:, -1].index_select(0, sender)
        merit = functional.leaky_relu(alpha.flatten().index_select(0, slot) * pair, SLOPE)
        beta = softmax(merit, receiver, num_nodes=len(z))
        return self.propagate(edges, z=z, beta=beta) + self.skip * z + self.bias

    def message(self, z_j: Tensor, beta: Tensor) -> Tensor:
        return beta[:, None] * z_j


class Network(nn.Module):
    """A network whose nodes are the topics, the entities, then the texts. Each type has its own weights."""

    edges: Tensor
    kinds: Tensor
    words: Tensor
    starts: Tensor
    values: Tensor
    topics: Tensor
    entities: Tensor

    def __init__(
        self, settings: Settings, texts: Links, topics: Tensor, entities: Tensor, edges: Tensor, labels: int
    ) -> None:
        super().__init__()
        features, hidden = texts.features, settings.hidden
        self.settings, self.hubs = settings, len(topics) + len(entities)
        sizes = torch.tensor([len(topics), len(entities), features.shape[0]])
        graph = {
            "edges": edges,
            "kinds": torch.tensor([TOPIC, ENTITY, TEXT]).repeat_interleave(sizes),
            "words": torch.from_numpy(features.indices).long(),
            "starts": torch.from_numpy(features.indptr[:-1]).long(),
            "values": torch.from_numpy(features.data).float(),
            "topics": topics,
            "entities": entities,
        }
        for name, value in graph.items():
            self.register_buffer(name, value, persistent=False)
        self.from_words = nn.Parameter(nn.init.xavier_uniform_(torch.empty(features.shape[1], hidden)))
        self.from_topic = nn.Linear(topics.shape[1], hidden, bias=False)
        self.from_entity = nn.Linear(entities.shape[1], hidden, bias=False)
        self.second = nn.Parameter(torch.randn(len(KINDS), hidden, labels) / hidden**0.5)
        self.layers = nn.ModuleList(DualAttention(width, settings.skip) for width in (hidden, labels))

    def _sent(self) -> tuple[Tensor, Tensor]:
        """Return what each node sends in each layer."""
        values = functional.dropout(self.values, self.settings.word_dropout, self.training)
        texts = functional.embedding_bag(
            self.words, self.from_words, self.starts, mode="sum", per_sample_weights=values
        )
        first = torch.cat([self.from_topic(self.topics), self.from_entity(self.entities), texts])
        hidden = self.layers[0](first, self.edges, self.kinds).relu()
        hidden = functional.dropout(hidden, self.settings.dropout, self.training)
        return first, (hidden @ self.second)[self.kinds, torch.arange(len(hidden), device=hidden.device)]

    def forward(self, texts: Tensor) -> Tensor:
        return self.layers[1](self._sent()[1], self.edges, self.kinds)[self.hubs + texts]

    @torch.no_grad()
    def tables(self) -> Arrays:
        """Return what scoring needs: a text's weights, and what each topic and entity sends."""
        tensors: dict[str, Tensor] = {"weights0": self.from_words, "weights1": self.second[TEXT]}
        for k, (layer, sent) in enumerate(zip(self.layers, self._sent(), strict=True)):
            tensors |= {f"{name}{k}": value for name, value in layer.named_parameters()}
            tensors[f"sent{k}"] = sent[: self.hubs]
        return {name: value.detach().numpy() for name, value in tensors.items()}


def _topics(counts: csr_array, settings: Settings) -> NDArray[np.float64]:
    """Return the expected counts of topics by words, under LDA."""
    rows = np.random.default_rng(settings.seed).permutation(counts.shape[0])[:MAX_TOPIC_TEXTS]
    lda = LatentDirichletAllocation(settings.topics, max_iter=5, random_state=settings.seed)
    return lda.fit(counts[rows].astype(np.float64)).components_


def _edges(hubs: NDArray[np.intp], members: int, entities: NDArray[Any], settings: Settings) -> NDArray[Any]:
    """Return senders and receivers. Texts after the first `members` only receive, as a new text does."""
    first_text = settings.topics + len(entities)
    texts, slots = np.nonzero(hubs >= 0)
    inward = np.stack([hubs[texts, slots], first_text + texts])
    search = NearestNeighbors(n_neighbors=min(MAX_SIMILAR + 1, len(entities)), metric="cosine")
    distances, nearest = search.fit(entities).kneighbors(entities)
    near = (1 - distances > settings.similarity) & (nearest != np.arange(len(entities))[:, None])
    similar = settings.topics + np.stack([nearest[near], np.nonzero(near)[0]])
    loops = np.tile(np.arange(first_text + len(hubs)), (2, 1))
    return np.unique(
        np.hstack([inward, inward[::-1, texts < members], similar, similar[::-1], loops]), axis=1
    )


def new_network(settings: Settings, data: TrainingData) -> tuple[Network, Arrays]:
    """Return a network whose texts are the training rows, the unlabelled ones, then the validation rows."""
    vectors, members = data.vectors(), len(data.train.docs) + len(data.unlabelled)
    counts = vectors.vocabulary.counts([*data.train.docs, *data.unlabelled, *data.validation.docs])
    topics, holding = _topics(counts[:members], settings), np.bincount(counts[:members].indices)
    entities = normalize(vectors.matrix[: np.clip((holding >= MIN_ENTITY_TEXTS).sum(), 1, MAX_ENTITIES)])
    arrays = {
        "idf": idf(counts[:members]),
        "word_topics": (topics / topics.sum(axis=0)).T.astype(np.float32),
        "entities": np.array(len(entities)),
    }
    links = link(counts, arrays, settings)
    torch.manual_seed(settings.seed)
    of_topics, of_entities = (torch.from_numpy(each).float() for each in (normalize(topics), entities))
    edges = torch.from_numpy(_edges(links.hubs, members, entities, settings))
    return Network(settings, links, of_topics, of_entities, edges, len(data.space.labels)), arrays


def fit(settings: Settings, data: TrainingData) -> Fitted:
    network, arrays = new_network(settings, data)
    summary = train_on_graph(network, len(data.train.docs) + len(data.unlabelled), settings, data)
    classifier = Classifier(settings, data.space, data.vectors().vocabulary, arrays | network.tables())
    return Fitted.supervised(classifier, data, **summary)
