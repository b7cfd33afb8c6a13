"""Real DVC runs, on a wheel that is installed outside the checkout."""

import json
import re
import shutil

import pytest
from sklearn.metrics import f1_score

from helpers import SAMPLE, read_csv
from modsift.data.table import Table
from modsift.models.families import DEFAULT_FAMILIES


def test_the_models_beat_the_majority_and_a_second_run_does_nothing(ws):
    metrics = ws.metrics()
    assert list(metrics) == [*DEFAULT_FAMILIES, "majority"]
    assert all(
        metrics[family]["macro_f1"] > metrics["majority"]["macro_f1"] + 0.2 for family in DEFAULT_FAMILIES
    )
    assert ws.repro() == set()
    assert "lstm.macro_f1" in ws.run("dvc metrics show")
    ws.run("dvc plots show")
    assert (ws.folder / "dvc_plots/index.html").read_text().count("vegaEmbed(") == 3 * len(DEFAULT_FAMILIES)
    assert ws.run("git status --short") == ""
    assert str(ws.folder.parents[1]) not in (ws.folder / "dvc.lock").read_text()


def test_the_reported_figure_is_what_predict_gives(ws):
    ws.run("modsift predict models/sample/lstm data/sample/comments.csv --text text -o scored.csv")
    test = set(Table.load(ws.folder / "data/validated/sample").labelled("test").frame["text"])
    rows = [row for row in read_csv(ws.folder / "scored.csv") if row["text"] in test]
    figure = f1_score(
        [row["label"] == "rude" for row in rows],
        [row["prediction"] == "flagged" for row in rows],
        average="macro",
    )
    assert ws.metrics()["lstm"]["macro_f1"] == pytest.approx(figure, abs=1e-6)


def test_a_new_dataset_reruns_no_other(ws):
    shutil.copy(SAMPLE, ws.folder / "my comments.csv")
    ws.run("modsift dataset add 2024 'my comments.csv' --text text --label language --models linear")
    assert {stage.partition("@")[2] for stage in ws.repro()} == {"2024", "2024-linear"}
    assert list(ws.metrics("2024")) == ["linear", "majority"]
    with (ws.folder / "my comments.csv").open("a") as file:
        file.write("one more,ok,en\n")
    assert ws.stale() == {"ingest@2024"}


def test_an_experiment_reruns_one_model_and_the_student(ws):
    printed = ws.run("dvc exp run -S runs.sample-lgc.settings.edge_weight=unweighted")
    # A student is evaluated again only if it has changed.
    assert set(re.findall(r"Running stage '(.+)':", printed)) - {
        "evaluate@sample-fast",
        "evaluate@sample-ensemble",
    } == {
        "train@sample-lgc",
        "evaluate@sample-lgc",
        "train@sample-ensemble",
        "train@sample-fast",
        "report@sample",
    }
    changed = json.loads(ws.run("dvc metrics diff --json"))["reports/sample/metrics.json"]
    assert {name.partition(".")[0] for name in changed} - {"ensemble", "fast"} == {"lgc"}


def test_changed_code_makes_one_model_stale_and_an_upgrade_all(ws):
    with (ws.package / "models/gcn/network.py").open("a") as file:
        file.write("# changed\n")
    assert ws.stale() == {"train@sample-gcn", "evaluate@sample-gcn"}
    (ws.package / "version.py").write_text('__version__ = "99.0"\n')
    assert ws.stale() == set(ws.run("dvc stage list --name-only").split()) - {"link"}


def test_a_removed_model_leaves_the_metrics(ws):
    ws.run("modsift model remove sample gcn")
    ran = ws.repro() - {"evaluate@sample-ensemble", "evaluate@sample-fast"}
    assert ran == {"train@sample-ensemble", "train@sample-fast", "report@sample"}
    assert "gcn" not in ws.metrics()


def test_a_clone_of_a_workspace_links_itself(ws, tmp_path):
    ws.run("git clone . ../clone")
    assert "400 rows" in ws.run("dvc repro ingest@sample", tmp_path / "clone")
    assert ws.run("git status --short", tmp_path / "clone") == ""


def test_a_check_reruns_only_the_report(ws):
    (ws.folder / "other.csv").write_text("text,label\n" + "you fool,rude\nnice photo,ok\n" * 2)
    options = "--text text --label label --positive rude --model models/sample/lstm"
    ws.run(f"modsift check add other other.csv {options}")
    assert ws.repro() == {"check@sample-lstm-other", "report@sample"}
    assert 'data-check="other"' in (ws.folder / "reports/sample/report.html").read_text()
