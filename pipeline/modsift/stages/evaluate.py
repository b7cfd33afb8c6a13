from functools import partial

import numpy as np

from modsift.config.files import write_json
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.split import TEST, TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.evaluation.metrics import majority, measure
from modsift.evaluation.plots import plot_data
from modsift.models.bundle import Model
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import contains_any


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    layout = Layout(spec.dataset)
    model, table = Model.load(layout.models / spec.model), Table.load(layout.data("validated"))
    manifest, space = model.manifest, table.space
    figures = partial(measure, space=space, settings=params.evaluate)

    validation, test = table.labelled(VALIDATION), table.labelled(TEST)
    tuned, scores = (model.predict_proba(rows.frame["text"]) for rows in (validation, test))
    truth, chosen = test.targets(), model.decide(scores)
    report = {
        "labels_read": manifest.training["labels_read"],
        TEST: figures(truth, chosen, scores),
        VALIDATION: figures(validation.targets(), model.decide(tuned), tuned),
        "majority": figures(truth, *majority(table.labelled(TRAIN).targets(), len(truth), space)),
    }
    if word_list := manifest.training.get("word_list"):
        report["note"] = word_list["note"]
        if space.task == "binary":
            listed = contains_any(
                map(Tokeniser(manifest.text, manifest.language), test.frame["text"]), word_list["entries"]
            )
            matches = np.column_stack([~listed, listed])
            report["keywords"] = figures(truth, matches, matches.astype(np.float64))

    folder = layout.run_report(spec.model)
    write_json(folder / "figures.json", report)
    for name, records in plot_data(truth, chosen, scores, space).items():
        write_json(folder / f"{name}.json", records, indent=None)
    print(f"{spec.dataset}/{spec.model}: scored {len(truth):,} test rows")
