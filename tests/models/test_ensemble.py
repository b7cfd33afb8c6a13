import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import modsift
from helpers import ADD_OPTIONS, OLD_EXPORT, SPACES, build, fit, toy_data, trained, write_rows
from modsift.models.ensemble import evidence, fit_stack
from modsift.models.protocol import Labelled


def opinions(rows, task, weights):
    """Return members' logits, and labels whose true log-odds are these multiples of theirs."""
    random = np.random.default_rng(0)
    odds = random.normal(size=(len(weights), rows))
    y_true = random.random(rows) < expit(weights @ odds + 0.5)
    logits = evidence([np.column_stack([expit(-each), expit(each)]) for each in odds], SPACES[task])
    return logits, Labelled([[]] * rows, np.column_stack([~y_true, y_true]))


@pytest.mark.parametrize("task", ["binary", "multilabel"])
def test_the_stack_finds_the_true_weights_and_none_is_negative(task):
    logits, rows = opinions(20_000, task, np.array([1.5, 0.5, 0]))
    np.testing.assert_allclose(fit_stack(logits, rows, SPACES[task])[:3], [1.5, 0.5, 0], atol=0.06)
    assert fit_stack(*opinions(2000, task, np.array([1, -1])), SPACES[task])[1] == 0


def test_a_useless_member_is_left_out_and_a_word_list_is_declared(tmp_path):
    data = toy_data()
    (tmp_path / "words.txt").write_text("idiot\nfool\nclown\n")
    wrong = replace(
        data,
        **{
            name: replace(rows := getattr(data, name), targets=~rows.targets)
            for name in ("train", "validation")
        },
    )
    members = {
        "listed": fit("lgc", seed_fraction=0.1, word_list=str(tmp_path / "words.txt")),
        "wrong": fit("linear", wrong),
    }
    model = fit("ensemble", replace(data, others=members | {"linear": trained("linear")}))
    assert list(model.manifest.training["weights"]) == ["listed", "linear"]
    assert model.manifest.training["labels_read"] == 720
    assert "Uses the word list" in model.card


def test_the_bundle_needs_none_of_its_members_folders(cli, workspace):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    assert "members could be linear" in cli(
        "model", "add", "d", "ensemble", "--set", "members=[x]", fails=True
    )
    cli("model", "add", "d", "ensemble")
    build(cli)
    shutil.rmtree("models/d/linear")
    assert modsift.load("models/d/ensemble").predict(["you fool", "a photo"]) == ["flagged", "ok"]
