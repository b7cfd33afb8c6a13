from pathlib import Path

import numpy as np

from modsift.config.checks import Check, run_of
from modsift.config.errors import ModsiftError, nearest
from modsift.config.files import write_json
from modsift.config.labels import FLAGGED, OK, LabelSpace
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.datasets.checked import Checked, read_checked
from modsift.datasets.split import TRAIN
from modsift.datasets.table import Table
from modsift.evaluation.checks import accuracies, by_part
from modsift.evaluation.metrics import measure
from modsift.models.bundle import Model

_EITHER = LabelSpace(task="binary", labels=[OK, FLAGGED])


def _columns(model: Model, check: Check) -> list[int]:
    """Return the labels of the model that count as flagged."""
    labels, space = model.labels, model.manifest.space
    for label in set(check.flagged) - set(labels):
        raise ModsiftError(f"{check.bundle} has no label '{label}'; did you mean '{nearest(label, labels)}'?")
    harmless = model.manifest.decisions.harmless_column(space)
    if not check.flagged and harmless is None and space.task == "multiclass":
        raise ModsiftError(
            f"Which classes of {check.bundle} count as flagged? Name them under `flagged` in its check."
        )
    return [labels.index(each) for each in check.flagged] or [k for k in range(len(labels)) if k != harmless]


def _unseen(data: Checked, check: Check, params: Params) -> Checked:
    """Leave out the texts that the model trained on, if it is a model of this workspace."""
    if not (run := run_of(check.bundle)) or run[0] not in params.datasets:
        return data
    seen = set(Table.load(Layout(run[0]).data("validated")).labelled(TRAIN).frame["key"])
    return data.without(seen)


def run(params: Params, key: str) -> None:
    check = params.check(key)
    model, whole = Model.load(check.bundle), read_checked(check.ingest)
    columns, data = _columns(model, check), _unseen(whole, check, params)
    if not data.rows:
        raise ModsiftError(f"{check.name} has no labelled text that {check.bundle} did not train on.")
    scores = model.predict_proba(row.text for row in data.rows)
    flagged, harmful = model.decide(scores)[:, columns].any(axis=1), np.array(data.harmful)
    harm = (np.max if model.manifest.space.task == "multilabel" else np.sum)(scores[:, columns], axis=1)
    figures = measure(
        np.column_stack([~harmful, harmful]),
        np.column_stack([~flagged, flagged]),
        np.column_stack([1 - harm, harm]),
        _EITHER,
        params.evaluate,
    )
    figures |= {
        "about": data.about,
        "flagged": [model.labels[k] for k in columns],
        "left_out": len(whole.rows) - len(data.rows),
        "right": accuracies(harmful, flagged == harmful),
        "parts": {name: by_part(values, harmful, flagged == harmful) for name, values in data.parts.items()},
    }
    write_json(Path(check.output), figures)
    print(f"{check.bundle}: scored {len(data.rows):,} rows of {check.name}")
