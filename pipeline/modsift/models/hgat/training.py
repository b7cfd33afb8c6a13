"""Building the graph of texts, topics and entities, and fitting the network on all of it at once."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from modsift.models.hgat.links import link
from modsift.models.hgat.network import Network
from modsift.models.hgat.settings import Settings
from modsift.models.nn.training import RunSummary, train_on_graph
from modsift.models.protocol import TrainingData
from modsift.models.storage import Arrays
from modsift.text.vocabulary import idf

MIN_ENTITY_TEXTS, MAX_ENTITIES, MAX_SIMILAR = 5, 10_000, 5
MAX_TOPIC_TEXTS = 10_000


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


def train(settings: Settings, data: TrainingData) -> tuple[Arrays, RunSummary]:
    network, arrays = new_network(settings, data)
    summary = train_on_graph(network, len(data.train.docs) + len(data.unlabelled), settings, data)
    return arrays | network.tables(), summary
