"""Retraining, resuming and DDP, through real DVC runs."""

import json
import re
from contextlib import chdir

import pytest

from helpers import RULES, read_csv, rule_posts, write_rows
from modsift.models.families import DEFAULT_FAMILIES
from modsift.registry.models import Shelf
from modsift.workspace.editing import editing
from services import background, kill, until


def test_retrain_needs_no_server_and_reruns_only_what_is_stale(ws):
    with chdir(ws.folder), editing() as params:
        params["runs"]["sample-linear"]["settings"]["features"] = "bow"
        params["compute"]["accelerator"] = "cpu"
    printed = ws.run("modsift retrain 2>&1")
    # A student is evaluated again only if it has changed.
    assert set(re.findall(r"Running stage '(.+)':", printed)) - {
        "evaluate@sample-fast",
        "evaluate@sample-ensemble",
    } == {
        "train@sample-linear",
        "evaluate@sample-linear",
        "train@sample-ensemble",
        "train@sample-fast",
        "report@sample",
    }
    assert ws.stale() == set()
    assert "in sync" in ws.run("dvc status --cloud")
    (version,) = Shelf("sample", str(ws.folder / "registry")).index().versions
    assert version.commit == ws.run("git rev-parse HEAD").strip() + "-dirty"
    ws.run("modsift predict sample@1 data/sample/comments.csv --text text -o scored.csv")
    assert len(read_csv(ws.folder / "scored.csv")) == 400


def test_a_killed_training_resumes(ws, tmp_path):
    with chdir(ws.folder), editing() as params:
        params["runs"]["sample-lstm"]["settings"].update(epochs=40, patience=0)
        params["compute"]["checkpoint_seconds"] = 0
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
        params["compute"].update(accelerator="cpu", devices=2, strategy="ddp")
    assert ws.stale() == set()
    printed = ws.run("dvc repro --force --single-item train@sample-lstm && dvc repro")
    assert "Training on 2 × cpu" in printed
    assert printed.count("lstm: trained with") == 1
    assert validation()["auroc"] == pytest.approx(alone["auroc"], abs=0.05)


def test_a_new_aim_moves_the_thresholds_and_an_earlier_params_file_still_runs(ws):
    def threshold():
        return json.loads((ws.folder / "models/sample/linear/bundle.json").read_text())["thresholds"][
            "flagged"
        ]

    before = threshold()
    with chdir(ws.folder), editing() as params:
        params["datasets"]["sample"]["decisions"]["recall"] = 0.3
    assert ws.stale() == {f"train@sample-{family}" for family in DEFAULT_FAMILIES}
    ws.run("dvc repro train@sample-linear")
    assert threshold() > before

    with chdir(ws.folder), editing() as params:
        del params["datasets"]["sample"]["decisions"]
    ws.run("rm dvc.lock && dvc repro train@sample-linear")
    assert threshold() == pytest.approx(before)


def test_policies_are_meta_trained_retrained_and_erased_through_dvc(ws, encoder):
    def ran(printed):
        return set(re.findall(r"Running stage '(.+)':", printed))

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
        params["compute"]["accelerator"] = "cpu"
    ws.run(f"modsift policy start s --encoder {encoder} --set training.steps=10 --set trial.draws=2")
    write_rows(ws.folder / "e.csv", [["text", "label"], *rule_posts("pets", 16, 0)])
    with chdir(ws.folder), editing() as params:
        params["policies"]["pets"].update(start="data/starts/policies/s", examples="e.csv")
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
