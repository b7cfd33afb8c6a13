from modsift.data.ingest import build_table
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def run(params: Params, name: str) -> None:
    table, notes = build_table(name, params.dataset(name).ingest)
    table.save(Layout(name).data("ingested"))
    print(f"{name}: {len(table.frame):,} rows", *notes, sep="\n")
