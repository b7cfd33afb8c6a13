"""The student and its teachers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import modsift
from helpers import ADD_OPTIONS, OLD_EXPORT, SPACES, build, fit, toy, toy_data, write_rows
from modsift.core.files import read_json
from modsift.models.fast.features import Features
from modsift.models.fast.model import Classifier
from modsift.models.fast.network import Network
from modsift.models.fast.settings import Settings
from modsift.models.scores import from_logits
from modsift.models.teachers import leave_note
from modsift.workspace.params import load_params


@pytest.mark.parametrize("task", SPACES)
def test_scoring_in_numpy_equals_the_trained_network(task):
    features = Features.fit(toy(task, 200, 0)[0], 4, drops_names=True)
    texts = [
        *toy(task, 20, 1)[0],
        "",
        "f00l",
        "a f o o l today",
        "clowns &amp; photos 😀",
        "@sam",
        "to Foolow",
    ]
    tokens = features.encode(texts)
    torch.manual_seed(0)
    network = Network(Settings(), features, np.unique(tokens.rows[::2, -1]), len(SPACES[task].labels)).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.normal_(std=0.3)
        logits = network(torch.from_numpy(tokens.rows), torch.from_numpy(np.diff(tokens.firsts)))
    np.testing.assert_allclose(
        Classifier(SPACES[task], features, network.arrays(features)).predict_proba(texts),
        from_logits(logits.numpy(), SPACES[task]),
        atol=1e-5,
    )


def test_the_teacher_labels_the_unlabelled_text_and_emoji_carry_signal():
    def teacher(texts):
        rude = np.array([any(word in text for word in ("idiot", "fool", "clown", "🤡")) for text in texts])
        return np.column_stack([0.98 - 0.96 * rude, 0.02 + 0.96 * rude])

    unlabelled = [f"{text} {'🤡🌻'[n % 2]}" for n, text in enumerate(["a new photo", "the bus", "soup"] * 60)]
    model = fit("fast", replace(toy_data(), unlabelled_texts=unlabelled, teacher=teacher))
    assert model.predict(["the old game 🤡", "the old game 🌻"]) == ["flagged", "ok"]


@pytest.mark.usefixtures("workspace")
def test_the_teacher_is_the_best_model_on_validation_unless_named(cli):
    cli("dataset", "add", "d", write_rows("d.csv", [["text", "label"], *OLD_EXPORT]), *ADD_OPTIONS)
    cli("model", "add", "d", "linear", "--name", "bow", "--set", "features=bow")
    cli("model", "add", "d", "fast", "--set", "teachers=[linear, bow]", "--set", "epochs=1")
    build(cli)
    assert modsift.load("models/d/fast").manifest.training["teachers"] == ["linear", "bow"]
    assert read_json(Path("data/teacher/d/bow.json"))["validation_macro_f1"] > 0.9

    cli("model", "add", "d", "fast", "--name", "free", "--set", "epochs=1")
    params = load_params()
    for best, other in (("linear", "bow"), ("bow", "linear")):
        leave_note(params.run(f"d-{best}"), "", 0.9)
        leave_note(params.run(f"d-{other}"), "", 0.8)
        cli("stage", "train", "d-free")
        assert modsift.load("models/d/free").manifest.training["teachers"] == [best]
    assert "names 'bow'" in cli("model", "remove", "d", "bow", fails=True)
    Path("data/teacher/d/bow.json").unlink()
    assert "has not been evaluated" in cli("stage", "train", "d-fast", fails=True)


@pytest.mark.usefixtures("workspace")
def test_a_student_alone_gets_teachers(cli):
    cli("dataset", "add", "told-br", "--models", "fast")
    assert [run.family for run in load_params().runs.values()] == ["linear", "lstm", "fast"]
