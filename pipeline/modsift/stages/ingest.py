from pathlib import Path

from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets import catalog, mixing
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
    elif settings.columns:
        source, space = read_rows(settings), LabelReader(settings).space
        about["source"] = Path(settings.source).name
    about |= settings.model_dump(include={"credit", "licence"}, exclude_none=True)
    if settings.mix:
        space, names = mixing.joint_space(settings), mixing.own_names(settings)
        own = (names.convert(row, space) for row in source) if names.of else ()
        rows, notes = assemble(own, space, settings, mixing.corpus_rows(settings, space))
        theirs = catalog.terms(settings.mix) | {"source": ", ".join(settings.mix)}
        about |= {term: "; ".join(filter(None, [about.get(term), each])) for term, each in theirs.items()}
    else:
        rows, notes = assemble(source, space, settings)
    Table.from_placed(rows, space, about).save(Layout(name).data("ingested"))
    print(f"{name}: {len(rows):,} rows", *notes, sep="\n")
