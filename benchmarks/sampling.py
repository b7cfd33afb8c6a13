"""What a sample costs a model, and how much of that it wins back by streaming the other rows.

The corpus fits in memory, so the sample's size is lowered. Every model is measured on all validation rows.
"""

from dataclasses import replace
from functools import cache

from sklearn.metrics import roc_auc_score

from modsift.api.fitting import fit
from modsift.api.preparing import tokenise, training_data
from modsift.data.ingest import build_table
from modsift.data.sampling import Unsampled
from modsift.data.settings import IngestSettings, ValidateSettings
from modsift.data.split import VALIDATION
from modsift.data.table import Table
from modsift.data.validation.findings import inspect, passed_on
from modsift.features.graph import TextGraph
from modsift.features.settings import EmbedSettings, GraphSettings
from modsift.features.vectors import Vectors
from modsift.models.families import family_settings
from modsift.models.settings import Compute
from modsift.text.settings import TextSettings

CORPUS, CHARACTERS = "edos", 500_000


def row(name: str, table: Table, settings: ValidateSettings, streams: bool) -> str:
    sample, left = passed_on(table, inspect(table), settings)
    rows, tokeniser = tokenise(sample, TextSettings(), "en")
    vectors = cache(lambda: Vectors.fit(rows.fitting_docs(), EmbedSettings()))
    graph = cache(lambda: TextGraph.build(rows.fitting_docs(), GraphSettings()))
    unsampled = Unsampled.of(table, left) if streams else None
    data, scored = (
        training_data(rows, tokeniser, vectors, graph, Compute(), unsampled),
        table.labelled(VALIDATION),
    )
    cells = [name, f"{len(data.train.docs):,}"]
    for family in ("linear", "lstm", "fast"):
        model = fit(family, family_settings(family, {}, family), data).model
        data = replace(data, others=data.others or {family: model})
        cells.append(
            f"{roc_auc_score(scored.targets()[:, 1], model.predict_proba(scored.texts())[:, 1]):.3f}"
        )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    table, _ = build_table(CORPUS, IngestSettings(catalog=CORPUS))
    small = ValidateSettings(sample_characters=CHARACTERS)
    print("| Training rows | In memory | `linear` | `lstm` | `fast` |\n|---|--:|---|---|---|")
    print(row("The sample alone", table, small, streams=False), flush=True)
    print(row("The sample, with the others streamed", table, small, streams=True), flush=True)
    print(row("All in memory", table, ValidateSettings(), streams=False))


if __name__ == "__main__":
    main()
