from pathlib import Path

from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets import catalog
from modsift.datasets.assemble import assemble
from modsift.datasets.labels import LabelReader
from modsift.datasets.local import read_rows
from modsift.datasets.table import Table


def run(params: Params, name: str) -> None:
    settings, about = params.dataset(name).ingest, {"dataset": name}
    if settings.catalog:
        corpus = catalog.training_corpus(settings.catalog)
        source, space = corpus.rows(), corpus.space
        about |= {
            "source": corpus.summary,
            "credit": corpus.credit,
            "licence": corpus.licence,
            "bias": corpus.bias,
        }
    else:
        source, space = read_rows(settings), LabelReader(settings).space
        about["source"] = Path(settings.source).name
    about |= settings.model_dump(include={"credit", "licence"}, exclude_none=True)
    rows, notes = assemble(source, space, settings)
    Table.from_placed(rows, space, about).save(Layout(name).data("ingested"))
    print(f"{name}: {len(rows):,} rows", *notes, sep="\n")
