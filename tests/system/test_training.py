"""Retraining, resuming and DDP, through real DVC runs."""

import json
import re
from contextlib import chdir

import pytest

import modsift
from compatibility.released import copy_workspace
from helpers import RULES, read_csv, rule_posts, write_rows
from modsift.registry.models import ModelRegistry
from modsift.workspace.editing import editing
from modsift.workspace.results import read_curves
from services import background, environment, kill, run, until


def ran(printed):
    """Return the stages whose commands a flow ran."""
    return set(re.findall(r"Task run '(.+)' - Ran in", printed))


def test_retrain_needs_no_server_and_reruns_only_what_is_stale(ws):
    with chdir(ws.folder), editing() as params:
        params["datasets"]["sample"]["models"]["linear"]["features"] = "bow"
        params["compute"] = {"accelerator": "cpu"}
    # A student is calibrated and evaluated again only if it has changed.
    later = {
        f"{stage}@sample-{model}" for stage in ("calibrate", "evaluate") for model in ("fast", "ensemble")
    }
    assert ran(ws.run("modsift retrain 2>&1")) - later == {
        "configure",
        "train@sample-linear",
        "calibrate@sample-linear",
        "evaluate@sample-linear",
        "train@sample-ensemble",
        "train@sample-fast",
        "report@sample",
    }
    assert ws.stale() == set()
    assert "in sync" in ws.run("dvc status --cloud")
    (version,) = ModelRegistry("sample", str(ws.folder / "registry")).index().versions
    assert version.commit == ws.run("git rev-parse HEAD").strip() + "-dirty"
    ws.run("modsift predict sample@1 data/sample/comments.csv --text text -o scored.csv")
    assert len(read_csv(ws.folder / "scored.csv")) == 400


def test_a_killed_training_resumes(ws, tmp_path):
    with chdir(ws.folder), editing() as params:
        params["datasets"]["sample"]["models"] = {"lstm": {"epochs": 40, "patience": 0}}
        params["compute"] = {"checkpoint_seconds": 0}
    with background("dvc repro", ws.folder, ws.environment, tmp_path / "log") as process:
        until(lambda: list(ws.folder.glob(".modsift/checkpoints/*/*.ckpt")))
        kill(process)
    assert "resuming from the checkpoint" in ws.run("dvc repro")
    assert ws.stale() == set()


def test_two_processes_train_one_bundle_as_good_as_one_process_does(ws):
    def validation():
        return json.loads((ws.folder / "reports/sample/runs/lstm/figures.json").read_text())["validation"]

    alone = validation()
    with chdir(ws.folder), editing() as params:
        params["compute"] = {"accelerator": "cpu", "devices": 2, "strategy": "ddp"}
    assert ws.repro() == set()
    printed = ws.run("dvc repro --force --single-item train@sample-lstm && dvc repro evaluate@sample-lstm")
    assert "Training on 2 × cpu" in printed
    assert printed.count("lstm: trained with") == 1
    with chdir(ws.folder):
        curve = read_curves("sample", "lstm")["train/loss"]
    rows = (ws.folder / "reports/sample/curves/lstm/plots/metrics/train/loss.tsv").read_text().splitlines()
    assert len(rows) - 1 == len(curve) > 1  # one process alone writes
    assert validation()["auroc"] == pytest.approx(alone["auroc"], abs=0.05)


def test_a_workspace_with_only_a_policy_retrains(workspace, tmp_path, encoder):
    (workspace / "pets.txt").write_text(RULES["pets"][0])
    command = f"modsift policy add pets --policy pets.txt --encoder {encoder} && modsift retrain 2>&1"
    assert "pets@1 promoted" in run(command, workspace, environment(tmp_path))
    assert modsift.load("pets@live").is_policy


def test_an_upgraded_workspace_retrains(tmp_path):
    def shell(command):
        return run(command, folder, environment(tmp_path))

    folder = copy_workspace(tmp_path / "ws")
    shell("modsift upgrade")
    shell("modsift dataset remove sample && modsift model remove forum fast")
    with chdir(folder), editing() as params:
        params["datasets"]["market"]["gate"] = {"min_rows": 20}  # it has 24
    printed = shell("modsift retrain 2>&1")
    assert ran(printed) >= {"train@forum-linear", "report@market", "meta_train@tiny", "adapt@pets"}
    assert "forum@3 held: macro-F1" in printed
    assert len(ModelRegistry("forum", folder / "registry").index().versions) > 2
    assert "market@1 promoted" in printed
    assert json.loads(shell("dvc status --json")) == {}


def test_policies_are_meta_trained_retrained_and_erased_through_dvc(ws, encoder):
    (ws.folder / "pets.txt").write_text(RULES["pets"][0])
    (ws.folder / "rude.txt").write_text(RULES["insults"][0])
    ws.run(f"modsift policy add pets --policy pets.txt --encoder {encoder}")
    assert ws.repro() == {"adapt@pets"}

    ws.run("modsift policy task sample --policy rude.txt --family harassment")
    (ws.folder / "offers.txt").write_text(RULES["offers"][0])
    write_rows(ws.folder / "offers.csv", [["text", "label"], *rule_posts("offers", 400, 0)])
    options = "--text text --label label --positive flagged --models linear --policy offers.txt --family spam"
    ws.run(f"modsift dataset add spam offers.csv {options}")
    with chdir(ws.folder), editing() as params:
        params["compute"] = {"accelerator": "cpu"}
        params["datasets"]["sample"]["models"] = ["linear"]
    ws.run(f"modsift policy start s --encoder {encoder} --set training.steps=10 --set trial.draws=2")
    write_rows(ws.folder / "e.csv", [["text", "label"], *rule_posts("pets", 16, 0)])
    with chdir(ws.folder), editing() as params:
        params["policies"]["pets"].update(start="s", examples="e.csv")
    printed = ws.run("modsift retrain 2>&1")
    assert ran(printed) >= {
        "task@sample",
        "task@spam",
        "encode@s",
        "meta_train@s",
        "meta_evaluate@s",
        "adapt@pets",
    }
    assert "pets@1 promoted" in printed
    assert ws.stale() == set()
    assert "meta-trained.8.auroc" in ws.run("dvc metrics show reports/policies/s/metrics.json")
    ws.run("modsift predict pets@live e.csv -o scored.csv")
    assert sum(row["prediction"] == row["label"] for row in read_csv(ws.folder / "scored.csv")) >= 15

    (ws.folder / "pets.txt").write_text("No dogs.")
    assert ws.stale() == {"adapt@pets"}
    ws.run("modsift erase sample --gone --yes")
    left = ["data/tasks/sample", "data/encoded/policies", "models/policies", ".modsift/vectors"]
    assert not any((ws.folder / each).exists() for each in left)
