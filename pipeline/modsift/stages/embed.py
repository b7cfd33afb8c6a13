from modsift.config.base import NO_FILE
from modsift.config.files import atomic
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.table import Table
from modsift.embeddings.vectors import Vectors


def run(params: Params, name: str) -> None:
    layout, settings = Layout(name), params.dataset(name).embed
    docs = Table.load(layout.data("tokens")).fitting_docs()
    vectors = Vectors.train(docs, settings) if settings.file == NO_FILE else Vectors.from_file(docs, settings)
    with atomic(layout.data("vectors")) as draft:
        vectors.save(draft)
    tokens, size = vectors.matrix.shape
    print(f"{name}: {tokens:,} vectors of {size} dimensions, {tokens - vectors.found:,} of them random")
