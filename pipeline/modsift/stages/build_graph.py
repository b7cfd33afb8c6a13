from dataclasses import replace

from modsift.config.files import atomic
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.table import Table
from modsift.embeddings.vectors import Vectors
from modsift.graph.textgraph import TextGraph


def run(params: Params, name: str) -> None:
    layout = Layout(name)
    graph = TextGraph.build(Table.load(layout.data("tokens")).fitting_docs(), params.dataset(name).graph)
    summaries = Vectors.load(layout.data("vectors")).summaries(graph.vocabulary)
    with atomic(layout.data("graph")) as draft:
        replace(graph, vector_summaries=summaries).save(draft)
    texts, tokens = graph.counts.shape
    print(
        f"{name}: {texts:,} texts, {tokens:,} tokens, "
        f"{graph.counts.nnz:,} text-token and {graph.pmi.nnz // 2:,} token-token edges"
    )
