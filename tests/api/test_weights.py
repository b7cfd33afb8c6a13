"""Sampling weights, from the table to the bundle, the report and the gate."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

import modsift
from helpers import at_three_percent, fit, toy_data
from modsift.core.files import read_json
from modsift.data.table import Table
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit


@pytest.mark.usefixtures("workspace")
def test_the_weights_reach_every_figure(cli):
    options = {"text": "text", "label": "label", "positive": ["rude"], "models": ["linear"]}
    modsift.Workspace().add_dataset("d", "comments.csv", review_budget="5%", **options)
    for stage in ("ingest", "validate"):
        cli("stage", stage, "d")
    table = Table.load(folder := Path("data/validated/d"))
    table.frame["weight"] = np.where(table.targets()[:, 1], 1, 4.0) * (1 + np.arange(len(table.frame)) % 3)
    table.save(folder)
    cli("stage", "preprocess", "d")
    for stage in ("train", "calibrate", "evaluate"):
        cli("stage", stage, "d-linear")
    model, figures = modsift.load("models/d/linear"), read_json(Path("reports/d/runs/linear/figures.json"))

    def copied(split):
        rows = table.labelled(split)
        copies = rows.frame["weight"].astype(int)
        return np.repeat(rows.targets(), copies, axis=0), np.repeat(
            model.predict_proba(rows.texts()), copies, axis=0
        )

    def macro_f1(split):
        y_true, scores = copied(split)
        return pytest.approx(f1_score(y_true, model.decide(scores), average="macro"), abs=1e-6)

    assert figures["validation"]["macro_f1"] == macro_f1("validation")
    assert figures["test"]["macro_f1"] == macro_f1("test")
    assert submit(load_params(), "d", None).comparison.candidate == macro_f1("gate")

    y_true, scores = copied("validation")
    assert scores[:, 1].mean() == pytest.approx(y_true[:, 1].mean(), abs=0.02)
    reviewed = np.average(model.rule.severity(scores) == 1, weights=at_three_percent(y_true[:, 1]))
    assert 0 < reviewed <= 0.05
    assert figures["bands"]["validation"]["traffic"]["review"] == pytest.approx(reviewed, abs=1e-6)
    assert f"{reviewed:.1%} goes to people (the budget is 5%)" in model.card
    stored = model.manifest.training["validation_scores"]
    assert stored["rows"] == figures["validation"]["rows"]
    for name, rows in zip(("harmless", "harmful"), y_true.T, strict=True):
        assert stored[name] == pytest.approx(np.histogram(scores[rows, 1], stored["edges"])[0] / len(scores))


def test_a_cross_validated_model_keeps_each_rows_weight_through_its_folds():
    def weighted(rows, name):
        keys = [f"{name}{n}" for n in range(len(rows.targets))]
        return replace(rows, keys=keys, weights=np.where(rows.targets[:, 1], 1, 9.0))

    data = toy_data()
    train, validation = (rows.take(np.arange(40)) for rows in (data.train, data.validation))
    model = fit("frozen", replace(data, train=weighted(train, "t"), validation=weighted(validation, "v")))
    harmful = train.targets[:, 1].sum() + validation.targets[:, 1].sum()
    share = sum(model.manifest.training["validation_scores"]["harmful"])
    assert share == pytest.approx(harmful / (harmful + 9 * (80 - harmful)))
