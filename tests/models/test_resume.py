"""Training that is interrupted."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from helpers import ADD_OPTIONS, OLD_EXPORT, fit, toy, toy_data, write_rows
from modsift.models.nn.training import TrainingModule
from modsift.models.settings import Compute
from modsift.workspace.editing import editing
from modsift.workspace.loggers import CurveLogger


def logged(folder):
    return replace(toy_data(), loggers=lambda: [CurveLogger(folder)])


def interrupt(monkeypatch, train):
    step = TrainingModule.training_step

    def failing(self, batch):
        if self.current_epoch == 2:
            raise MemoryError
        return step(self, batch)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(TrainingModule, "training_step", failing)
        train()


@pytest.mark.parametrize(("family", "steps_per_check"), [("lstm", 60), ("lstm", 3), ("gcn", 60)])
def test_a_resumed_run_ends_as_an_unbroken_one(family, steps_per_check, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("modsift.models.nn.training.STEPS_PER_CHECK", steps_per_check)
    compute = Compute(accelerator="cpu", checkpoint_seconds=0)
    texts = toy("binary", 20, 5)[0]
    data = replace(logged(tmp_path / "resumed"), compute=compute, checkpoint=tmp_path / "a.ckpt")
    interrupt(monkeypatch, lambda: fit(family, data, epochs=4))
    resumed = fit(family, data, epochs=4)
    assert "resuming from the checkpoint" in capsys.readouterr().out
    unbroken = fit(family, logged(tmp_path / "unbroken"), epochs=4)
    np.testing.assert_array_equal(resumed.predict_proba(texts), unbroken.predict_proba(texts))
    for curve in ("plots/metrics/train/loss.tsv", "plots/metrics/val/loss.tsv"):
        assert (tmp_path / "resumed" / curve).read_text() == (tmp_path / "unbroken" / curve).read_text()


def test_a_long_epoch_resumes_from_its_last_round(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("modsift.models.nn.batches.ROUND_STEPS", 10)
    compute, texts = Compute(accelerator="cpu", checkpoint_seconds=0), toy("binary", 20, 5)[0]
    data = replace(toy_data(), compute=compute, checkpoint=tmp_path / "a.ckpt")
    interrupt(monkeypatch, lambda: fit("compact", data, epochs=1))
    resumed = fit("compact", data, epochs=1)
    assert "resuming from the checkpoint at step 20" in capsys.readouterr().out
    np.testing.assert_array_equal(resumed.predict_proba(texts), fit("compact", epochs=1).predict_proba(texts))


def test_only_a_run_with_the_same_inputs_resumes(workspace, cli, monkeypatch, tmp_path):
    checkpoints = Path(".modsift/checkpoints")

    def prepare(rows):
        write_rows("d.csv", [["text", "label"], *OLD_EXPORT[:rows]])
        for stage in ("ingest", "validate", "preprocess", "embed"):
            cli("stage", stage, "d")

    def train(rate):
        with editing() as document:
            document["compute"] = {"checkpoint_seconds": 0}
            settings = {"epochs": 3, "patience": 0, "hidden": 8, "learning_rate": rate}
            document["datasets"]["d"]["models"] = {"lstm": settings}
        return cli("stage", "train", "d-lstm")

    def resumes(rate):
        shutil.copytree(tmp_path / "interrupted", checkpoints, dirs_exist_ok=True)
        printed = train(rate)
        assert not list(checkpoints.rglob("*.ckpt"))
        return "resuming" in printed

    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS[:-1], "lstm")
    prepare(300)
    interrupt(monkeypatch, lambda: train(0.003))
    shutil.copytree(checkpoints, tmp_path / "interrupted")
    assert resumes(0.003)
    assert not resumes(0.004)
    prepare(299)
    assert not resumes(0.003)
