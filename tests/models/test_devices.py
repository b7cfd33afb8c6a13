"""A GPU's faults, raised by hand on a CPU."""

from dataclasses import replace

import pytest
import torch

from helpers import toy_data
from modsift.api.fitting import fit
from modsift.core.errors import ModsiftError
from modsift.models.nn import training
from modsift.models.recurrent.model import LstmSettings
from modsift.models.settings import Compute


@pytest.fixture
def room_for(monkeypatch):
    step = training.TrainingModule.training_step

    def limit(rows):
        def training_step(self, batch):
            if len(batch[1]) > rows:
                raise torch.OutOfMemoryError
            return step(self, batch)

        monkeypatch.setattr(training.TrainingModule, "training_step", training_step)

    return limit


def test_training_that_runs_out_of_memory_ends_as_with_a_smaller_batch(room_for, tmp_path, capsys):
    room_for(20)
    data = replace(toy_data(), checkpoint=tmp_path / "a.ckpt")
    halved, small = (fit("lstm", LstmSettings(epochs=1, batch_size=size), data) for size in (64, 16))
    assert (halved.held_out.scores == small.held_out.scores).all()
    assert "at batch_size 64, so the model trained with 16" in halved.model.manifest.training["warnings"][-1]
    assert "Training again with batch_size 32" in capsys.readouterr().out


def test_a_model_that_never_fits_is_an_error(room_for):
    room_for(0)
    with pytest.raises(ModsiftError, match="ran out of memory"):
        fit("lstm", LstmSettings(epochs=1, batch_size=2), toy_data())


def test_a_card_that_runs_no_kernel_is_not_used(monkeypatch, capsys):
    def broken(*_, **__):
        raise RuntimeError("no kernel image is available\nmore advice")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", broken)
    assert training.accelerator(Compute()) == "cpu"
    assert "(no kernel image is available), so this trains on the CPU" in capsys.readouterr().out
    with pytest.raises(ModsiftError, match="CUDA does not work"):
        training.accelerator(Compute(accelerator="cuda"))
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    assert training.accelerator(Compute()) == "cuda"
