"""The stages, called as DVC calls them."""

import json
from pathlib import Path

import onnx
import pytest
from onnx.numpy_helper import to_array

import modsift
from helpers import build, read_csv, toy, write_rows
from modsift.data.table import Table
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.workspace.editing import editing

pytestmark = pytest.mark.usefixtures("workspace")

SPLITS = ["train"] * 6 + ["validation", "test"]
GOOD = [
    [f"nice post {n}" if n % 3 else f"you fool {n}", "ok" if n % 3 else "rude", SPLITS[n % 8]]
    for n in range(96)
]
DATA_STAGES = ("ingest", "validate", "preprocess", "embed", "build_graph")


def add(cli, rows, *options):
    write_rows("d.csv", [["text", "label", "extra"], *rows])
    cli("dataset", "add", "d", "d.csv", "--text", "text", "--label", "label", "--models", "linear", *options)


def run(cli, *stages):
    for stage in stages:
        cli("stage", stage, "d")


def train(cli, key):
    for stage in ("train", "calibrate", "evaluate"):
        cli("stage", stage, key)


def load(name):
    return json.loads(Path("reports/d", name).read_text(encoding="utf-8"))


def test_bad_rows_are_set_aside_and_the_rest_reported(cli):
    extra = [
        [" ", "ok", "train"],
        ["=odd()", "rdue", "train"],
        ["Nice post 1!", "rude", "train"],
        ["nice post 2", "ok", "test"],
        ["no verdict yet", "", ""],
    ]
    add(cli, GOOD + extra, "--split", "extra", "--positive", "rude")
    run(cli, "ingest", "validate")
    summary = load("validation/summary.json")
    lines = {
        name: summary[name]["first_lines"]
        for name in ("no_text", "unknown_label", "duplicate", "conflict", "leak")
    }
    assert lines == {
        "no_text": [98],
        "unknown_label": [99],
        "duplicate": [100, 101],
        "conflict": [3, 100],
        "leak": [101],
    }
    assert summary["splits"]["test"]["rows"] == 13  # an official split stays whole
    assert summary["rarest_label_share"] == pytest.approx(25 / 73)
    assert summary["unlabelled"] == {"rows": 1, "used": 1}
    assert [list(row.values()) for row in read_csv("reports/d/validation/set_aside.csv")] == [
        ["98", "no text", "", "", " "],
        ["99", "unknown label", "", "rdue", "'=odd()"],
    ]
    pages = "".join(page.read_text() for page in Path("reports/d/validation/docs").rglob("*.html"))
    assert "Copies of a text agree on its label" in pages
    assert "nice post" not in pages


def test_a_leak_between_groups_is_left_out_of_the_metrics(cli):
    rows = [[text, label, f"thread {n}"] for n, (text, label, _) in enumerate(GOOD)]
    add(cli, rows + [["same words", "ok", f"other {n}"] for n in range(40)], "--group", "extra")
    run(cli, "ingest", "validate")
    before, after = (Table.load(Path(f"data/{kind}/d")).frame for kind in ("ingested", "validated"))
    assert before.loc[before["text"] == "same words", "split"].nunique() == 4
    assert set(after.loc[after["text"] == "same words", "split"]) == {"train"}
    assert load("validation/summary.json")["leak"]["left_out"] == len(before) - len(after)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            GOOD + [["", "ok", "train"]] * 6,
            "6 of 102 rows (5.9%) were set aside, over the limit of 5.0%: no text on lines 98, 99",
        ),
        (GOOD + [["hm", "spam", "train"]] * 6, "an unknown label ('spam') on lines 98, 99"),
        (
            [row for row in GOOD if row[1:] != ["rude", "train"]],
            "No training row has the label 'rude'; it is on lines 6, 13",
        ),
        ([row for row in GOOD if row[2] != "test"], "The test split has no labelled row"),
        ([[text, "", ""] for text, *_ in GOOD], "The train split has no labelled row"),
    ],
)
def test_validation_stops_and_names_the_cause(cli, rows, message):
    add(cli, GOOD, "--split", "extra")
    write_rows("d.csv", [["text", "label", "extra"], *rows])
    run(cli, "ingest")
    assert message in cli("stage", "validate", "d", fails=True)
    assert not load("validation/summary.json")["passed"]
    assert Path("reports/d/validation/docs/index.html").is_file()
    assert not Path("data/validated/d").exists()


def test_unlabelled_text_joins_the_graph_and_held_out_text_does_not(cli):
    held_out = [
        [f"secret words {n}", "ok", split] for n, split in enumerate(["test", "gate", "validation"] * 2)
    ]
    unlabelled = [[text, "", ""] for text in ("fresh one", "fresh two", "secret words 0", "secret words 1")]
    add(cli, GOOD + held_out + unlabelled + [["secret too", "", "test"]] * 2, "--split", "extra")
    run(cli, *DATA_STAGES)
    graph = TextGraph.load(Path("data/graph/d"))
    assert graph.counts.shape[0] == 72 + 2
    for vocabulary in (graph.vocabulary, Vectors.load(Path("data/vectors/d")).vocabulary):
        assert "fresh" in vocabulary.index
        assert "secret" not in vocabulary.index


def test_vectors_from_a_file_reach_the_lstm(cli):
    add(cli, GOOD, "--split", "extra")
    Path("glove.txt").write_text("fool 1 0 0\nnice 0 2 0\n")
    with editing() as document:
        document["datasets"]["d"]["embed"] = {"file": "glove.txt"}
    cli("model", "add", "d", "lstm", "--set", "embeddings=frozen", "--set", "epochs=1")
    run(cli, *DATA_STAGES[:-1])
    train(cli, "d-lstm")
    classifier = modsift.load("models/d/lstm").classifier
    tables = map(to_array, onnx.load("models/d/lstm/model.onnx").graph.initializer)
    (table,) = (each for each in tables if each.shape == (len(classifier.vocabulary) + 1, 3))
    fool, nice = (table[classifier.vocabulary.index[word] + 1] for word in ("fool", "nice"))
    assert (nice / fool[0]).tolist() == pytest.approx([0, 2, 0])


def test_multilabel_from_file_to_metrics(cli):
    texts, targets = toy("multilabel", 400, 0)
    write_rows(
        "d.csv", [["text", "rude", "spam"], *([text, *row] for text, row in zip(texts, targets, strict=True))]
    )
    cli(
        "dataset",
        "add",
        "d",
        "d.csv",
        "--text",
        "text",
        "--label",
        "rude",
        "--label",
        "spam",
        "--models",
        "linear",
    )
    run(cli, *DATA_STAGES[:3])
    train(cli, "d-linear")
    run(cli, "report")
    assert load("metrics.json")["linear"]["macro_f1"] > 0.95
    assert list(load("runs/linear/figures.json")["test"]["per_class"]) == ["rude", "spam"]


def test_a_word_list_result_says_so_beside_keyword_matching(cli):
    add(cli, GOOD, "--split", "extra", "--positive", "rude")
    Path("words.txt").write_text("fool\n")
    cli("model", "add", "d", "lgc", "--name", "listed", "--set", "word_list=words.txt")
    run(cli, *DATA_STAGES)
    train(cli, "d-listed")
    assert "listed: Uses the word list words.txt." in cli("stage", "report", "d")
    assert load("metrics.json")["listed"].items() >= {"uses_word_list": True, "keywords_macro_f1": 1}.items()


def test_an_ensemble_teaches_fast(cli):
    add(cli, GOOD, "--split", "extra", "--positive", "rude")
    cli("model", "add", "d", "linear", "--name", "words", "--set", "features=bow")
    cli("model", "add", "d", "ensemble")
    cli("model", "add", "d", "fast", "--set", "teachers=[ensemble]", "--set", "learning_rate=0.05")
    assert "reads: data/trained/d/ensembles" in Path("plan.yaml").read_text()
    build(cli)
    model = modsift.load("models/d/fast")
    assert model.manifest.training["teachers"] == ["ensemble"]
    assert model.predict(["you fool", "nice post"]) == ["flagged", "ok"]
