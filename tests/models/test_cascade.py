import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

import modsift
from helpers import ADD_OPTIONS, OLD_EXPORT, SAMPLE, build, small_encoder, toy, trained, write_rows
from modsift.models.cascade import doubt, least_doubt
from modsift.models.transformer.model import Classifier as Transformer
from modsift.workspace.params import load_params
from modsift.workspace.plan import plan


@pytest.mark.parametrize("max_loss", [0, 0.02, 0.1, 1])
def test_the_band_is_the_narrowest_from_which_on_little_is_lost(max_loss):
    random = np.random.default_rng(0)
    y_true = random.random((60, 2)) < 0.3
    y_first, y_second = (y_true ^ (random.random((60, 2)) < wrong) for wrong in (0.2, 0.05))
    doubts, weights = random.random(60), random.random(60)

    def f1(least):
        y_pred = np.where(doubts[:, None] >= least, y_second, y_first)
        return f1_score(y_true, y_pred, average="macro", sample_weight=weights)

    cuts = np.sort(doubts)
    enough = np.cumprod(np.array(list(map(f1, cuts))) >= f1(0) - max_loss) > 0
    cells = np.column_stack([weights, weights])
    assert least_doubt(doubts, y_first, y_second, y_true * 1.0, cells, max_loss) == cuts[enough].max()


def test_only_doubtful_and_unreadable_texts_reach_the_second_member(monkeypatch):
    fast, slow = trained("fast"), trained("transformer")
    texts = toy("binary", 40, 7)[0]
    doubts = doubt(fast.whole_scores(texts))
    cascade = replace(trained("cascade").classifier, least_doubt=np.median(doubts))
    handed = doubts >= cascade.least_doubt
    expected = np.where(handed[:, None], slow.whole_scores(texts), fast.whole_scores(texts))
    seen, score = [], Transformer.predict_proba
    monkeypatch.setattr(
        Transformer, "predict_proba", lambda self, docs: seen.extend(docs) or score(self, docs)
    )
    np.testing.assert_allclose(cascade.predict_proba(texts), expected)
    assert len(seen) == handed.sum() < len(texts)

    seen.clear()
    replace(cascade, least_doubt=1).predict_proba([*texts, "Спасибо за рецепт"])
    assert len(seen) == 1


def test_the_transformer_teaches_the_fast_member_and_each_takes_its_settings():
    settings = {
        "transformer": {"encoder": small_encoder(), "epochs": 1, "weights": "float32"},
        "fast": {"epochs": 1},
    }
    fast, slow = modsift.train(
        SAMPLE, positive="rude", model="cascade", settings=settings
    ).classifier.members()
    assert fast.manifest.training["teachers"] == ["transformer"]
    assert (fast.manifest.settings["epochs"], slow.manifest.settings["weights"]) == (1, "float32")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"members": ["fast"]}, "two different models"),
        ({"members": ["fast", "lsmt"]}, "did you mean 'lstm'"),
        ({"lstm": {}}, "learns from no such model"),
        ({"fast": 3}, "must be a dict"),
        ({"fast": {"epoch": 3}}, "did you mean 'epochs'"),
        ({"fast": {"teachers": ["fast"]}}, "in a circle"),
    ],
)
def test_bad_settings_stop_it_before_any_training(settings, message):
    with pytest.raises(modsift.ModsiftError, match=message):
        modsift.train("no-such-file.csv", model="cascade", settings=settings)


def test_in_a_workspace(cli, workspace):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    assert "with transformer, fast, cascade" in cli(
        "dataset", "add", "e", "d.csv", *ADD_OPTIONS[:-1], "cascade"
    )
    waits_for = plan(load_params())["runs"]["e-cascade"]
    assert {waits_for["reads"], waits_for["also_reads"]} == {"data/trained/e/base", "data/trained/e/students"}

    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    assert "modsift model add d fast" in cli("model", "add", "d", "cascade", fails=True)
    cli("model", "add", "d", "fast", "--set", "epochs=1")
    cli("model", "add", "d", "cascade", "--set", "members=[fast, linear]")
    build(cli)
    for member in ("fast", "linear"):
        shutil.rmtree(f"models/d/{member}")
    model = modsift.load("models/d/cascade")
    assert model.predict(["you fool", "a photo"]) == ["flagged", "ok"]
    assert "of the validation rows go on to linear" in model.card
