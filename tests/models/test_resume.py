"""Training that is interrupted."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from helpers import OLD_EXPORT, fit, toy, toy_data, write_rows
from modsift.models.nn.training import TrainingModule
from modsift.models.settings import Compute
from modsift.workspace.editing import editing


def interrupt(monkeypatch, train):
    step = TrainingModule.training_step

    def failing(self, batch):
        if self.current_epoch == 3:
            raise MemoryError
        return step(self, batch)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(TrainingModule, "training_step", failing)
        train()


@pytest.mark.parametrize(("family", "steps_per_check"), [("lstm", 60), ("lstm", 3), ("gcn", 60)])
def test_a_resumed_run_ends_as_an_unbroken_one(family, steps_per_check, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("modsift.models.nn.training.STEPS_PER_CHECK", steps_per_check)
    compute = Compute(accelerator="cpu", checkpoint_seconds=0)
    data, texts = (
        replace(toy_data(), compute=compute, checkpoint=tmp_path / "a.ckpt"),
        toy("binary", 20, 5)[0],
    )
    interrupt(monkeypatch, lambda: fit(family, data))
    resumed = fit(family, data)
    assert "resuming from the checkpoint" in capsys.readouterr().out
    np.testing.assert_array_equal(resumed.predict_proba(texts), fit(family).predict_proba(texts))


@pytest.mark.parametrize(
    ("rows", "rate", "resumes"), [(300, 0.003, True), (299, 0.003, False), (300, 0.004, False)]
)
def test_only_a_run_with_the_same_inputs_resumes(workspace, cli, monkeypatch, capsys, rows, rate, resumes):
    def train(rows, rate):
        write_rows("d.csv", [["text", "label"], *OLD_EXPORT[:rows]])
        with editing() as document:
            document["compute"] = {"checkpoint_seconds": 0}
            settings = {"epochs": 5, "patience": 0, "hidden": 8, "learning_rate": rate}
            document["datasets"]["d"]["models"] = {"lstm": settings}
        for stage in ("ingest", "validate", "preprocess", "embed"):
            cli("stage", stage, "d")
        return cli("stage", "train", "d-lstm")

    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli(
        "dataset",
        "add",
        "d",
        "d.csv",
        "--text",
        "text",
        "--label",
        "label",
        "--positive",
        "rude",
        "--models",
        "lstm",
    )
    interrupt(monkeypatch, lambda: train(300, 0.003))
    assert ("resuming" in train(rows, rate)) == resumes
    assert not list(Path(".modsift").rglob("*.ckpt"))
