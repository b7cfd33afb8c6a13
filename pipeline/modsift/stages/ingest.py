from modsift.config.errors import ModsiftError
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets import catalog
from modsift.datasets.labels import LabelReader
from modsift.datasets.local import read_rows
from modsift.datasets.table import Table


def run(params: Params, name: str) -> None:
    settings = params.dataset(name).ingest
    if settings.catalog:
        corpus = catalog.corpus(settings.catalog)
        rows, space = corpus.parse(corpus.file.read()), corpus.space
    else:
        rows, space = read_rows(settings), LabelReader(settings).space
    table = Table.from_rows(rows, space, settings.shares)
    if table.frame.empty:
        raise ModsiftError(f"{settings.source} has a header but no rows.")
    table.save(Layout(name).data("ingested"))
    print(f"{name}: {len(table.frame):,} rows")
