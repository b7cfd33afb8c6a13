"""Scoring a bundle on data that it was not trained on."""

import json
import os
from html import escape
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

import modsift
from helpers import ADD_OPTIONS, NEW_EXPORT, OLD_EXPORT, ROOT, build, export, write_rows
from modsift.data.check_set import read_check_set
from modsift.data.settings import IngestSettings
from modsift.data.table import Table
from modsift.workspace.params import load_params

COLUMNS = ADD_OPTIONS[:6]
ROWS = [[*row, "<b>new</b>"] for row in NEW_EXPORT[:50]] + [[*row, "old"] for row in export(70, ["fool"], 5)]


def metrics(key):
    return json.loads(Path(load_params().check_runs[key].output).read_text())


@pytest.fixture
def trained(cli, workspace):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    write_rows("other.csv", [["text", "label", "board"], *ROWS])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)


def test_a_file_is_scored_whole_without_what_the_model_trained_on(cli, trained):
    build(cli)
    seen = Table.load(Path("data/validated/d")).labelled("train").frame["text"].iloc[0]
    write_rows("other.csv", [["text", "label", "board"], *ROWS, [seen.upper(), "ok", "old"], ["hm", "", ""]])
    cli("check", "add", "other", "other.csv", *COLUMNS, "--by", "board")
    cli("stage", "check", "d-linear-other")
    found, said = metrics("d-linear-other"), modsift.load("models/d/linear").predict(row[0] for row in ROWS)
    expected = f1_score([row[1] == "rude" for row in ROWS], [s == "flagged" for s in said], average="macro")
    assert (found["rows"], found["left_out"], found["macro_f1"]) == (
        120,
        1,
        pytest.approx(expected, abs=1e-6),
    )
    assert found["parts"]["board"] == {
        "<b>new</b>": {"rows": 50, "harmful": 0, "harmless": 1, "mean": 0.5},
        "old": {"rows": 70, "harmful": 1, "harmless": 1, "mean": 1},
    }
    cli("stage", "report", "d")
    assert escape("<b>new</b>") in Path("reports/d/report.html").read_text()
    assert f"{expected:.3f}" in cli("report").partition("on other data")[2]
    cli("check", "remove", "other")
    cli("stage", "report", "d")
    assert "other data" not in cli("report") + Path("reports/d/report.html").read_text()


def test_a_check_of_one_class_gives_its_accuracy_and_no_macro_f1(cli, trained):
    build(cli)
    cli("check", "add", "other", "other.csv", *COLUMNS)
    write_rows("other.csv", [["text", "label", "board"], *(row for row in ROWS if row[1] == "ok")])
    cli("stage", "check", "d-linear-other")
    found = metrics("d-linear-other")
    assert (found["macro_f1"], found["right"]["harmless"], found["right"]["mean"]) == (None, 1, None)
    sentence = "No row is flagged, so those rows give no macro-F1."
    assert f"d/linear on other: {sentence} Its accuracy is 1.000." in cli("report")
    cli("stage", "report", "d")
    assert sentence in Path("reports/d/report.html").read_text()


def test_any_bundle_can_be_checked_and_its_labels_chosen(cli, trained):
    add = ["check", "add", "other", "other.csv", *COLUMNS, "--model", ROOT / "tests/stored/format-1/linear"]
    cli(*add, "--flagged", "flaged")
    assert "did you mean 'flagged'" in cli("stage", "check", "bundle-other", fails=True)
    recalls = []
    for label in ("flagged", "ok"):
        cli(*add, "--flagged", label)
        cli("stage", "check", "bundle-other")
        recalls.append(metrics("bundle-other")["right"]["harmful"])
    assert list(load_params().check_runs) == ["bundle-other"]
    assert sum(recalls) == pytest.approx(1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere"], "The catalog has no corpus"),
        (["x", "absent.csv", *COLUMNS], "absent.csv: No such file"),
        (["x", "other.csv", *COLUMNS[:4]], "--positive"),
        (["x", "other.csv", *COLUMNS, "--model", "models/d/lstm"], "neither a model"),
        (["X Y", "other.csv", *COLUMNS], "not a valid name"),
        (["hatecheck", "--by", "board"], "takes no column"),
    ],
)
def test_a_bad_check_changes_nothing(cli, trained, words, message):
    before = Path("params.yaml").read_text()
    assert message in cli("check", "add", *words, fails=True)
    assert Path("params.yaml").read_text() == before


def test_a_file_with_no_texts_is_refused_when_added(cli, trained):
    write_rows("other.csv", [["text", "label"], *(["", row[1]] for row in ROWS)])
    assert "no row with both a text and a label" in cli(
        "check", "add", "x", "other.csv", *COLUMNS, fails=True
    )


def test_checks_go_with_their_model(cli, trained):
    cli("model", "add", "d", "lgc")
    cli("check", "add", "hatecheck")
    cli("model", "remove", "d", "lgc")
    assert list(load_params().check_runs) == ["d-linear-hatecheck"]
    cli("dataset", "remove", "d")
    assert not load_params().checks


@pytest.mark.skipif(not Path(os.environ.get("MODSIFT_MIRROR", "-")).is_dir(), reason="needs the corpora")
def test_corpora_give_their_test_split_and_hatecheck_its_parts():
    assert len(read_check_set(IngestSettings(catalog="olid")).rows) == 860
    data = read_check_set(IngestSettings(catalog="hatecheck"))
    assert (len(data.rows), sum(data.harmful)) == (3728, 2563)
    assert [len(set(values) - {""}) for values in data.parts.values()] == [29, 7]
