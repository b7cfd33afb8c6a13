"""A GPU's faults, raised by hand on a CPU."""

import os
from dataclasses import replace

import pytest
import torch
from filelock import FileLock, Timeout

from helpers import toy_data
from modsift.api.fitting import fit
from modsift.core.errors import ModsiftError
from modsift.models.nn import training
from modsift.models.nn.devices import devices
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
    with devices(Compute()) as chosen:
        assert chosen == {"accelerator": "cpu", "devices": 1}
    assert "(no kernel image is available), so this trains on the CPU" in capsys.readouterr().out
    with pytest.raises(ModsiftError, match="CUDA does not work"), devices(Compute(accelerator="cuda")):
        pass
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    with devices(Compute()) as chosen:
        assert chosen == {"accelerator": "cuda", "devices": [0]}


def test_a_training_takes_a_card_that_no_other_has_or_waits_for_one(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("MODSIFT_CACHE", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    other = FileLock(tmp_path / f"gpu-{os.uname().nodename}-2.lock")
    other.acquire()
    with devices(Compute()) as chosen:
        assert chosen["devices"] == [1]
        with pytest.raises(Timeout):
            FileLock(other.lock_file.replace("-2.lock", "-3.lock")).acquire(blocking=False)
    assert capsys.readouterr().out == ""

    monkeypatch.setattr("modsift.models.nn.devices.time.sleep", lambda _: other.release())
    with devices(Compute(devices=2)) as chosen:
        assert (chosen["devices"], other.is_locked) == ([0, 1], False)
        monkeypatch.setenv("LOCAL_RANK", "1")
        with devices(Compute(devices=2)) as of_a_copy:
            assert of_a_copy == chosen
    assert "Waiting for a GPU" in capsys.readouterr().out
