from typing import Any

import numpy as np

from modsift.config.files import sha256, write_json
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.split import TEST, TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.evaluation.metrics import Floats, Marks, majority, measure
from modsift.evaluation.plots import plot_data
from modsift.evaluation.traffic import traffic_weights
from modsift.models.bundle import MANIFEST, Model
from modsift.models.teachers import leave_note
from modsift.report.details import Scored, details
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import contains_any


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    layout = Layout(spec.dataset)
    model, table = Model.load(layout.models / spec.model), Table.load(layout.data("validated"))
    manifest, space, train = model.manifest, table.space, table.labelled(TRAIN)
    validation, test = (Scored.by(model, table.labelled(split)) for split in (VALIDATION, TEST))

    def figures(rows: Scored, chosen: Marks, scores: Floats) -> dict[str, Any]:
        return measure(rows.truth, chosen, scores, space, params.evaluate, rows.known, rows.weights)

    seen, known = train.targets(), train.known()
    weights = traffic_weights(seen, known, space, manifest.decisions)[:, None] * known
    report = {
        "labels_read": manifest.training["labels_read"],
        TEST: figures(test, test.chosen, test.scores),
        VALIDATION: figures(validation, validation.chosen, validation.scores),
        "majority": figures(test, *majority(seen, len(test.truth), space, weights)),
    }
    if manifest.decisions.prevalence is not None:
        report["prevalence"] = manifest.decisions.prevalence
    if word_list := manifest.training.get("word_list"):
        report["note"] = word_list["note"]
        if space.task == "binary":
            listed = contains_any(
                Tokeniser(manifest.text, manifest.language).docs(test.rows.frame["text"].tolist()),
                word_list["entries"],
            )
            matches = np.column_stack([~listed, listed]) ^ (manifest.decisions.harmless_column(space) == 1)
            report["keywords"] = figures(test, matches, matches.astype(np.float64))

    folder = layout.run_report(spec.model)
    write_json(folder / "figures.json", report)
    write_json(folder / "details.json", details(model, validation, test), indent=None)
    for name, records in plot_data(test.truth, test.chosen, test.scores, space, test.known).items():
        write_json(folder / f"{name}.json", records, indent=None)
    leave_note(spec, sha256(layout.models / spec.model / MANIFEST), report[VALIDATION]["macro_f1"])
    print(f"{spec.dataset}/{spec.model}: scored {len(test.truth):,} test rows")
