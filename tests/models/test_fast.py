"""The student and its teachers."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import modsift
from helpers import ADD_OPTIONS, OLD_EXPORT, SPACES, build, fit, toy, toy_data, trained, write_rows
from modsift.models.scores import from_logits
from modsift.models.students.fast import Classifier, Settings
from modsift.models.students.fast_kernel import Features
from modsift.models.students.fast_training import Network
from modsift.workspace.params import load_params


@pytest.mark.parametrize("task", SPACES)
def test_the_kernel_scores_as_does_the_trained_network(task):
    features = Features.fit(toy(task, 200, 0)[0], 4, toy_data(task).tokeniser)
    texts = [
        *toy(task, 20, 1)[0],
        "",
        "f00l",
        "a f o o l today",
        "clowns &amp; photos 😀",
        "@sam",
        "to Foolow",
        "Foolow wrote it",
        "Clowns wrote it",
        "raelly idiit clwn phoot",
    ]
    tokens = features.encode(texts)
    torch.manual_seed(0)
    network = Network(Settings(), features, np.unique(tokens.rows[::2, -1]), len(SPACES[task].labels)).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.normal_(std=0.3)
        logits = network(torch.from_numpy(tokens.rows), torch.from_numpy(np.diff(tokens.firsts)))
    np.testing.assert_allclose(
        Classifier(SPACES[task], features.lexicon, network.arrays(features), 4).predict_proba(texts),
        from_logits(logits.numpy(), SPACES[task]),
        atol=1e-5,
    )


def test_the_teacher_labels_the_unlabelled_text_and_emoji_carry_signal():
    def teacher(texts):
        rude = np.array([any(word in text for word in ("idiot", "fool", "clown", "🤡")) for text in texts])
        return np.column_stack([0.98 - 0.96 * rude, 0.02 + 0.96 * rude])

    unlabelled = [f"{text} {'🤡🌻'[n % 2]}" for n, text in enumerate(["a new photo", "the bus", "soup"] * 60)]
    model = fit(
        "fast",
        replace(
            toy_data(),
            unlabelled_texts=unlabelled,
            others={
                "rule": SimpleNamespace(
                    whole_scores=teacher, highest_harm=lambda scores: scores[:, 1], started_from=[]
                )
            },
        ),
    )
    assert model.predict(["the old game 🤡", "the old game 🌻"]) == ["flagged", "ok"]


@pytest.mark.parametrize("order", [["good", "bad"], ["bad", "good"]])
def test_the_teacher_is_the_best_model_on_validation(order):
    data = toy_data()
    shuffled = replace(data.train, targets=np.random.default_rng(0).permutation(data.train.targets))
    models = {"good": trained("linear"), "bad": fit("linear", replace(data, train=shuffled))}
    model = fit("fast", replace(data, others={name: models[name] for name in order}), epochs=1)
    assert model.manifest.training["teachers"] == ["good"]


@pytest.mark.usefixtures("workspace")
def test_named_teachers_all_teach_and_one_may_be_an_ensemble(cli):
    cli("dataset", "add", "d", write_rows("d.csv", [["text", "label"], *OLD_EXPORT]), *ADD_OPTIONS)
    cli("model", "add", "d", "linear", "--name", "bow", "--set", "features=bow")
    cli("model", "add", "d", "ensemble")
    cli("model", "add", "d", "fast", "--set", "teachers=[ensemble, bow]", "--set", "epochs=1")
    build(cli)
    assert modsift.load("models/d/fast").manifest.training["teachers"] == ["ensemble", "bow"]
    assert "names 'bow'" in cli("model", "remove", "d", "bow", fails=True)


@pytest.mark.usefixtures("workspace")
def test_a_student_alone_gets_teachers(cli):
    cli("dataset", "add", "told-br", "--models", "fast")
    assert [run.family for run in load_params().runs.values()] == ["linear", "lstm", "fast"]
