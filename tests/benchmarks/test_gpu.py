"""`make gpu` on the CPU and at a tiny size, and what can be known of a network's devices without a GPU."""

from importlib import import_module

import numpy as np
import pytest
import torch

from helpers import ROOT, fit, toy_data
from modsift.models.families import FAMILIES, settings_class
from modsift.models.policy.learner import new_learner
from modsift.models.policy.meta_training import Episodes, outer_loss
from modsift.models.policy.settings import LearnerSettings, TrainingSettings
from modsift.models.recurrent.networks import WordNetwork

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "benchmarks")
    gpu = import_module("gpu")


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setattr(gpu, "NEURAL", ["lstm"])
    monkeypatch.setattr(gpu, "LEARNERS", [])
    monkeypatch.setattr(gpu, "synthetic", lambda *_: toy_data())
    small = {"hidden": 8, "dense": 8, "epochs": 3, "learning_rate": 0.05}
    monkeypatch.setattr(gpu, "bounded", lambda family, seed: settings_class(family)(seed=seed, **small))
    monkeypatch.setattr("lstm_epoch.ROUNDS", 1)
    monkeypatch.setattr("lstm_epoch.PADDED_LENGTH", 30)


def test_it_covers_every_family_that_has_epochs():
    assert [each for each in FAMILIES if "epochs" in settings_class(each).model_fields] == gpu.NEURAL
    assert {"lstm", "gcn", "transformer", "frozen-mlp", "fast"} <= set(gpu.NEURAL)


def test_without_a_gpu_it_refuses(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SystemExit, match=r"finds no CUDA GPU.*GPU=--cpu"):
        gpu.main([])
    assert not capsys.readouterr().out


def test_on_the_cpu_it_claims_nothing_of_a_gpu(tiny, monkeypatch, capsys):
    monkeypatch.setattr(gpu, "LEARNERS", ["ridge"])
    gpu.main(["--cpu"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("This is no GPU result")
    assert [line.split(" | ")[0] for line in lines if line.endswith("| ok |")] == [
        "| lstm",
        "| policy, ridge",
    ]
    assert lines[-1].startswith("An epoch of lstm on 600 texts")
    assert "target" not in lines[-1]


def test_other_scores_and_an_error_both_fail_the_run(tiny, monkeypatch, capsys):
    scores, export = gpu.network_scores, WordNetwork.to_onnx

    def drifting(network, batches, device):
        network.head[-1].bias.data[1] += 0.5
        return scores(network, batches, device)

    def exported_wrongly(network):
        network.head[-1].bias.data[1] += 0.5
        return export(network)

    monkeypatch.setattr(gpu, "network_scores", drifting)
    monkeypatch.setattr(WordNetwork, "to_onnx", exported_wrongly)
    monkeypatch.setattr(gpu, "NEURAL", ["gcn", "lstm"])  # gcn has no setting `dense`
    monkeypatch.setattr(gpu, "epoch_times", str)
    with pytest.raises(SystemExit, match="Failed: gcn; lstm"):
        gpu.main(["--cpu"])
    assert "FAILED: the devices disagree, the bundle disagrees |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        ({}, []),
        ({"aurocs": [0.9, 0.8]}, ["the trainings disagree"]),
        ({"aurocs": [0.5, 0.5]}, ["it did not learn"]),
        ({"weights_gap": np.nan}, ["the devices disagree"]),
        ({"bundle_gap": 0.02}, ["the bundle disagrees"]),
    ],
)
def test_each_comparison_has_its_own_fault(change, faults):
    assert gpu.Result("cuda", [2, 1], [0.9, 0.89], 1e-4, 1e-4)._replace(**change).faults() == faults


def left_behind(network):
    """Return the tensors that `to` would not move, since they are neither parameters nor buffers."""
    kept = [each for module in network.modules() for each in vars(module).items()]
    return [name for name, value in kept if isinstance(value, torch.Tensor)]


@pytest.mark.parametrize("family", gpu.NEURAL)
def test_a_network_makes_every_tensor_on_the_device_of_its_weights(family, monkeypatch):
    """A tensor that is made with no device lands on `meta` here, as it would land on the CPU beside a GPU."""

    class Checked(Exception):
        pass

    def check(trainer, module, train, validation, **_):
        inputs, _ = next(iter(train))
        assert not left_behind(module)
        for is_training in (False, True):
            with torch.device("meta"):
                logits = module.network.train(is_training)(*inputs)
            assert logits.is_cpu
            assert logits.isfinite().all()
        raise Checked

    monkeypatch.setattr(gpu.pl.Trainer, "fit", check)
    with pytest.raises(Checked):
        fit(family, **({"word_dropout": 0.1} if family == "lstm" else {}))


@pytest.mark.parametrize("network", gpu.LEARNERS)
def test_so_does_a_learner_of_policies(network):
    tasks, background = gpu.policy_tasks()
    learner = new_learner(LearnerSettings(network=network), background)
    episodes = Episodes(tasks, TrainingSettings(steps=1, episodes=8))
    learner.fit_tasks(list(episodes.whole_tasks()))
    assert not left_behind(learner)
    (step,) = episodes
    assert {bool(len(each.support)) for each in step} == {False, True}
    with torch.device("meta"):
        losses = [outer_loss(learner, each)[0] for each in step]
    assert torch.stack(losses).isfinite().all()
