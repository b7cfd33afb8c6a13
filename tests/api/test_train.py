"""`modsift.train` and `modsift.evaluate`."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import modsift
from helpers import (
    ADD_OPTIONS,
    NEW_EXPORT,
    OLD_EXPORT,
    PROBE,
    SAMPLE,
    build,
    export,
    toy,
    write_rows,
)
from modsift.models.families import default_model

FRAME = pd.DataFrame(OLD_EXPORT, columns=["body", "verdict"])
COLUMNS = {"text": "body", "label": "verdict", "positive": ["rude"]}


@pytest.fixture(scope="module")
def model():
    return modsift.train(FRAME, model="linear", **COLUMNS)


def test_it_needs_no_workspace_no_torch_and_writes_nothing(tmp_path, by_default):
    code = f"""
import sys, modsift
model = modsift.train({str(SAMPLE)!r}, positive="rude")
print(type(model) is modsift.Model, model.rule.band is not None)
print("dvc" in sys.modules, "torch" in sys.modules)
"""
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert result.stdout.split() == ["True", "True", "False", "False"]
    assert not list(tmp_path.iterdir())


def test_the_stages_give_the_same_models(cli, workspace):
    families = ["frozen", "linear", "lstm", "gcn", "lgc", "ensemble", "fast"]
    options = *ADD_OPTIONS[:-1], "frozen,papers", "--precision", "0.9", "--language", "en,pt"
    cli("dataset", "add", "d", "comments.csv", *options)
    build(cli)
    frame = pd.read_csv("comments.csv")
    for family in families[:2] + families[-3:]:  # the last two are made of all the others
        ours = modsift.train(frame, positive="rude", model=family, precision=0.9, language="en,pt")
        theirs = modsift.load(f"models/d/{family}")
        np.testing.assert_allclose(ours.predict_proba(frame), theirs.predict_proba(frame), atol=1e-9)
        assert ours.rule == theirs.rule


def test_a_path_a_frame_and_plain_data_are_alike(model, tmp_path):
    path = write_rows(tmp_path / "d.csv", [list(FRAME), *OLD_EXPORT])
    for data in (
        path,
        str(path),
        [path],
        str(tmp_path / "*.csv"),
        FRAME.to_dict("list"),
        FRAME.to_dict("records"),
    ):
        other = modsift.train(data, model="linear", **COLUMNS)
        np.testing.assert_array_equal(other.predict_proba(PROBE), model.predict_proba(PROBE))


@pytest.mark.parametrize("kind", [bool, int, float, "Int64", "boolean", "category"])
def test_labels_may_have_any_type(model, kind):
    frame = FRAME.assign(verdict=(FRAME["verdict"] == "rude").astype(kind))
    other = modsift.train(frame, text="body", label="verdict", positive=True, model="linear")
    np.testing.assert_array_equal(other.predict_proba(PROBE), model.predict_proba(PROBE))


def test_the_default_model_follows_the_labels():
    model = modsift.train(pd.DataFrame(export(200, ["fool"]), columns=["text", "label"]))
    assert [model.manifest.family, default_model(10_000)[0]] == ["frozen", "ensemble"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FRAME, {"positve": "rude"}, "did you mean 'positive'"),
        (FRAME, {"model": "lsmt"}, "did you mean 'lstm'"),
        (FRAME, {"model": "lstm", "settings": {"hiden": 3}}, "did you mean 'hidden'"),
        (FRAME, {"settings": {"c": [1]}}, "model="),
        (FRAME, {"text": "nowhere"}, "no column 'nowhere'"),
        (FRAME, {"precision": 0.9, "recall": 0.9}, "one threshold"),
        (FRAME.iloc[:3], {}, "."),
        (FRAME.assign(body=""), {}, "text"),
        ("absent.csv", {}, "absent.csv"),
        (7, {}, "neither a path nor a table"),
    ],
)
def test_a_slip_is_named(data, options, message):
    with pytest.raises((modsift.ModsiftError, FileNotFoundError), match=message):
        modsift.train(data, **COLUMNS | options)


def test_evaluate_scores_every_labelled_row(model, tmp_path):
    rows = [*NEW_EXPORT[:100], *export(100, ["fool"], 4)]
    frame = pd.DataFrame([*rows, ["no label", None]], columns=["body", "verdict"])
    y_true, y_pred = (
        [label == "rude" for _, label in rows],
        np.array(model.predict(text for text, _ in rows)) == "flagged",
    )
    metrics = modsift.evaluate(model, frame, **COLUMNS)
    assert isinstance(metrics, modsift.Metrics)
    assert (metrics.rows, metrics.per_class["flagged"].support) == (200, sum(y_true))
    assert metrics.macro_f1 == pytest.approx(f1_score(y_true, y_pred, average="macro"), abs=1e-6)
    model.save(tmp_path / "m")
    own = frame.replace({"verdict": {"rude": "Flagged"}})
    assert modsift.evaluate(str(tmp_path / "m"), own, label="verdict") == metrics
    with pytest.raises(modsift.ModsiftError, match="positive="):
        modsift.evaluate(model, frame, text="body", label="verdict")


def test_evaluate_matches_labels_by_name():
    texts, targets = toy("multilabel", 500, 0)
    frame = pd.DataFrame(
        {
            "text": [f"{text} {n}" for n, text in enumerate(texts)],
            "rude": targets[:, 0],
            "spam": targets[:, 1],
        }
    )
    model = modsift.train(frame, label=["rude", "spam"], model="linear")
    assert modsift.evaluate(model, frame, label=["spam", "rude"]).macro_f1 > 0.95
    either = frame.assign(label=targets.any(axis=1))
    assert modsift.evaluate(model, either, positive=True).macro_f1 > 0.95


def test_a_model_with_the_users_own_classes_is_evaluated_by_them():
    model = modsift.train(FRAME, text="body", label="verdict", model="linear")
    for options in ({}, {"positive": "rude"}):
        assert modsift.evaluate(model, FRAME, text="body", label="verdict", **options).macro_f1 > 0.95


def test_a_text_that_gives_a_class_away_is_a_warning_and_stays_off_the_card():
    marked = FRAME.assign(body=FRAME["body"] + np.where(FRAME["verdict"] == "rude", " [edited by staff]", ""))
    with pytest.warns(UserWarning, match="edited by staff"):
        model = modsift.train(marked, model="linear", **COLUMNS)
    assert "staff" not in model.card
