from modsift.core.files import atomic
from modsift.data.table import Table
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def run(params: Params, name: str) -> None:
    layout = Layout(name)
    docs, vectors = Table.load(layout.data("tokens")).fitting_docs(), Vectors.load(layout.data("vectors"))
    graph = TextGraph.build(docs, params.dataset(name).graph, vectors)
    with atomic(layout.data("graph")) as draft:
        graph.save(draft)
    texts, tokens = graph.counts.shape
    print(
        f"{name}: {texts:,} texts, {tokens:,} tokens, "
        f"{graph.counts.nnz:,} text-token and {graph.pmi.nnz // 2:,} token-token edges"
    )
