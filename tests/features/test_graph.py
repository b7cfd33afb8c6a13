import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import GCNConv

from helpers import toy_data
from modsift.features.graph import TextGraph, adjacency
from modsift.features.settings import GraphSettings
from modsift.models.graph.gcn import Classifier, Settings, text_edges
from modsift.models.graph.gcn_training import new_network
from modsift.models.scores import from_logits
from modsift.text.vocabulary import idf, with_stems

DOCS = [["a", "b", "a"], ["b", "c"], [], ["c", "a", "d"]]
PLAIN = GraphSettings(min_count=1, stem=0)


@given(
    st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=7), min_size=1, max_size=6),
    st.integers(1, 4),
)
def test_pmi_equals_counting_by_hand(docs, window):
    graph = TextGraph.build(docs, GraphSettings(min_count=1, window=window, stem=0))
    pairs = Counter(
        (a, b)
        for doc in docs
        for i, a in enumerate(doc)
        for j, b in enumerate(doc)
        if a != b and abs(i - j) <= window
    )
    totals = Counter(a for a, _ in pairs.elements())
    expected = np.zeros(graph.pmi.shape)
    for (a, b), count in pairs.items():
        pmi = math.log(count * pairs.total() / (totals[a] * totals[b]))
        expected[graph.vocabulary.index[a], graph.vocabulary.index[b]] = max(pmi, 0)
    np.testing.assert_allclose(graph.pmi.toarray(), expected, atol=1e-6)


def test_stems_join_inflections():
    graph = TextGraph.build([["idiot"], ["idiots"]], GraphSettings())
    assert graph.vocabulary.tokens == ["idio-"]


def test_symmetric_gcn_equals_two_gcnconv_layers():
    graph = TextGraph.build(DOCS, PLAIN)
    network, _ = new_network(
        Settings(edge_weight="tfidf", normalisation="symmetric", hidden=3), graph, graph.counts[:0], 2
    )
    edges = adjacency(text_edges(graph.counts, idf(graph.counts)), graph.pmi).tocoo()
    index, weights = torch.tensor(np.stack([edges.row, edges.col])).long(), torch.tensor(edges.data).float()
    first, second = GCNConv(4, 3), GCNConv(3, 2)
    first.lin.weight.data, second.lin.weight.data = (
        network.first_weights.data.T,
        network.second_weights.data.T,
    )
    features = torch.cat([torch.zeros(len(DOCS), 4), torch.eye(4)])
    expected = second(first(features, index, weights).relu(), index, weights)[: len(DOCS)]
    actual = network.eval()(torch.arange(len(DOCS)))
    torch.testing.assert_close(actual, expected)
    (actual.square().sum() + expected.square().sum()).backward()
    torch.testing.assert_close(network.first_weights.grad, first.lin.weight.grad.T)


@pytest.mark.parametrize("normalisation", ["sum", "symmetric"])
def test_a_new_text_scores_as_its_twin_in_the_graph(normalisation):
    data, settings = toy_data(), Settings(normalisation=normalisation)
    graph, docs = data.graph(), data.train.docs[:20]
    network, arrays = new_network(
        settings, graph, graph.vocabulary.counts(with_stems(doc, 4) for doc in docs), 2
    )
    for parameter in network.eval().parameters():
        parameter.data.normal_()
    with torch.no_grad():
        members, held_out = network(torch.arange(20)), network(network.words.stop + torch.arange(20))
    alone = Classifier(settings, data.space, graph.vocabulary, arrays | network.tables() | {"stem": 4})
    torch.testing.assert_close(held_out, members)
    np.testing.assert_allclose(alone.predict_proba(docs), from_logits(members.numpy(), data.space), atol=1e-5)


def test_the_sentence_token_graph_is_bipartite():
    graph = nx.from_scipy_sparse_array(adjacency(TextGraph.build(DOCS, PLAIN).counts))
    assert graph.edges and all(min(edge) < len(DOCS) <= max(edge) for edge in graph.edges)
