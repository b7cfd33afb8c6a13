"""What every family promises."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsift
from helpers import ROOT, SPACES, fit, macro_f1, toy, toy_accuracy, trained
from modsift.bundle.manifest import FORMAT_VERSION
from modsift.bundle.thresholds import ThresholdCurve
from modsift.data.decided import read_reviews
from modsift.data.split import text_key
from modsift.models.families import FAMILIES
from modsift.workspace.params import load_params

RELEASES = sorted((ROOT / "tests/stored").iterdir())
BUNDLES = sorted(path.parent for path in (ROOT / "tests/stored").glob("*/*/bundle.json"))
ODD = ["", " \n", "🙄", "unheard of", "fool " * 3000, "\0", "\ud800"]
each_family = pytest.mark.parametrize("family", FAMILIES)


@each_family
@pytest.mark.parametrize("task", SPACES)
def test_learns_each_task_and_scores_the_same_when_loaded(family, task, tmp_path):
    model, texts = trained(family, task), toy(task, 30, 5)[0] + ODD
    model.save(tmp_path / "first")
    loaded = modsift.load((tmp_path / "first").rename(tmp_path / "moved"))
    scores = loaded.predict_proba(texts)
    assert toy_accuracy(loaded) > 0.9
    assert loaded.labels == SPACES[task].labels
    assert ((scores >= 0) & (scores <= 1)).all()
    assert np.allclose(scores.sum(axis=1), 1) == (task != "multilabel")
    np.testing.assert_array_equal(scores, model.predict_proba(texts))
    assert {path.suffix for path in (tmp_path / "moved").iterdir()} <= {
        ".json",
        ".npz",
        ".onnx",
        ".md",
        ".zip",
    }


@each_family
@settings(max_examples=20)
@given(
    st.lists(
        st.lists(st.sampled_from(["fool", "soup", "the", "new", "zzz"])).map(" ".join), min_size=1, max_size=6
    )
)
def test_a_score_does_not_depend_on_the_batch(family, texts):
    model = trained(family, "binary")
    np.testing.assert_allclose(
        model.predict_proba(texts), np.vstack([model.predict_proba([text]) for text in texts]), atol=1e-6
    )


@each_family
def test_training_is_repeatable(family):
    texts = toy("binary", 20, 5)[0]
    np.testing.assert_array_equal(
        fit(family).predict_proba(texts), trained(family, "binary").predict_proba(texts)
    )


@pytest.mark.parametrize("options", [{"features": "bow"}, {"char_ngrams": 0, "word_ngrams": 1}], ids=str)
def test_linear_variants_learn(options):
    assert toy_accuracy(fit("linear", **options)) > 0.95


def test_multilabel_predictions_are_joined():
    texts = ["the fool clown coupon discount", "a new photo today", "the coupon discount"]
    assert trained("linear", "multilabel").predict(texts) == ["rude|spam", "", "spam"]


def test_arguments():
    model = trained("linear", "binary")
    assert (model.predict([]), model.predict_proba([]).shape) == ([], (0, 2))
    with pytest.raises(TypeError, match="list of texts"):
        model.predict("one text")
    with pytest.raises(TypeError, match=r"texts\[1\] is None"):
        model.predict(["a", None])


@given(st.integers(0, 1000))
def test_the_threshold_has_the_best_macro_f1(seed):
    y_true = np.arange(30) < 10
    scores = (np.random.default_rng(seed).normal(size=30) + y_true).round(1)
    best = max(macro_f1(y_true, scores >= cut) for cut in np.unique(scores)[1:])
    chosen = ThresholdCurve(scores, y_true, np.ones(30)).best_f1(macro=True, half_trust=0)
    assert macro_f1(y_true, scores >= chosen) == pytest.approx(best)


def test_the_newest_stored_release_has_every_family():
    assert RELEASES[-1].name == f"format-{FORMAT_VERSION}"
    assert all((RELEASES[-1] / family).is_dir() for family in FAMILIES)


@pytest.mark.parametrize("exported", [False, True])
@pytest.mark.parametrize("bundle", BUNDLES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_stored_bundles_score_as_they_did(bundle, exported, cli, tmp_path):
    stored = json.loads((bundle.parent / "expected.json").read_text(encoding="utf-8"))
    if exported:
        cli("export", bundle, "-o", tmp_path / "copy")
    model = modsift.load(tmp_path / "copy" if exported else bundle)
    texts, expected = stored["texts"], stored[bundle.name]
    np.testing.assert_allclose(model.predict_proba(texts), expected["scores"], atol=1e-5)
    assert model.predict(texts) == expected["predictions"]
    actions = expected.get("actions")
    if actions and bundle.parent.name < "format-5":  # whose removals had no proof
        actions = ["review" if each == "remove" else each for each in actions]
    assert (model.manifest.band and model.actions(texts)) == actions


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_stored_params_open(release):
    params = load_params(release / "params.yaml")
    for run in params.runs.values():
        assert run.values.items() <= run.settings.model_dump().items()
    assert list(params.datasets) == ["sample", "told-br"]


def test_stored_reviews_open():
    (path,) = (RELEASES[1] / "reviews").iterdir()
    assert read_reviews([path], SPACES["binary"]) == {text_key("you fool"): {"ok": False, "flagged": True}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("weights.npz", "cut", "weights.npz is missing or damaged"),
        ("bundle.json", "{", "bundle.json is damaged"),
        ("bundle.json", '{"format_version": 99}', "format 99.*Upgrade"),
    ],
)
def test_a_bad_bundle_is_refused(tmp_path, name, content, message):
    folder = shutil.copytree(RELEASES[0] / "linear", tmp_path / "m")
    (folder / name).write_text(content)
    with pytest.raises(modsift.ModsiftError, match=message):
        modsift.load(folder)
