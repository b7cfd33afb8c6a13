from modsift.core.files import atomic
from modsift.data.table import Table
from modsift.features.vectors import Vectors
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def run(params: Params, name: str) -> None:
    layout, settings = Layout(name), params.dataset(name).embed
    docs = Table.load(layout.data("tokens")).fitting_docs()
    vectors = Vectors.fit(docs, settings)
    with atomic(layout.data("vectors")) as draft:
        vectors.save(draft)
    tokens, size = vectors.matrix.shape
    print(f"{name}: {tokens:,} vectors of {size} dimensions, {tokens - vectors.found:,} of them random")
