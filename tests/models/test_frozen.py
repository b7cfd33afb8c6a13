"""The family for few labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

import modsift
from helpers import SPACES, export, fit, small_encoder, toy, toy_data, trained
from modsift.data.split import text_key
from modsift.encoders.encoder import Encoder
from modsift.encoders.frozen_encoder import frozen_encoder, frozen_vectors, vector_cache
from modsift.evaluation.report.details import LearningCurve
from modsift.models.frozen.regression import as_logits, fit_regression
from modsift.models.scores import from_logits
from modsift.text.lexicon import Lexicon, Lookalikes


def frame(rows, seed=0):
    return pd.DataFrame(export(rows, ["fool"], seed), columns=["text", "label"])


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["binary", "multiclass"]))
def test_the_regression_equals_scikit_learns(seed, task):
    random, space = np.random.default_rng(seed), SPACES[task]
    inputs, weights = random.normal(size=(150, 6)).astype(np.float32), random.uniform(0.5, 2, 150)
    classes = (inputs[:, : len(space.labels)] + random.normal(size=(150, len(space.labels)))).argmax(axis=1)
    targets = np.eye(len(space.labels), dtype=bool)[classes]
    found = fit_regression(
        inputs[:, :4], csr_array(inputs[:, 4:]), targets, weights[:, None] + 0 * targets, space
    )
    sums = inputs @ np.vstack([found.dense, found.sparse]) + found.bias
    expected = LogisticRegression(tol=1e-8).fit(inputs, classes, weights).predict_proba(inputs)
    np.testing.assert_allclose(from_logits(as_logits(sums, space), space), expected, atol=0.01)


def test_every_label_trains_unless_the_source_holds_it_out():
    rows = frame(60).drop_duplicates("text")
    model = modsift.train(rows)
    assert (model.manifest.family, model.labels_read) == ("frozen", len(rows))
    assert set(model.out_of_fold.keys) == set(map(text_key, rows["text"]))

    rows["part"] = np.where(np.arange(len(rows)) < 20, "test", "train")
    model = modsift.train(rows, split="part")
    assert set(model.out_of_fold.keys) == set(map(text_key, rows["text"][20:]))


def test_out_of_fold_answers_are_at_chance_on_random_labels_that_the_model_has_learned():
    rows = frame(200).drop_duplicates("text")
    rows["text"] += [f" word{k}x{k}" for k in range(len(rows))]
    rows["label"] = np.random.default_rng(0).permutation(rows["label"].to_numpy())
    model = modsift.train(rows)
    flagged = (rows["label"] == model.labels[1]).to_numpy()
    _, at = model.out_of_fold.find(list(map(text_key, rows["text"])))
    learned = model.classifier.predict_proba(list(rows["text"]))[:, 1]
    assert np.corrcoef(learned, flagged)[0, 1] > 0.4
    assert abs(np.corrcoef(model.out_of_fold.decisions[at, 1], flagged)[0, 1]) < 0.2


def test_a_group_stays_in_one_fold():
    """Each author has one label and one catchword, which only a leak between folds could make use of."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bcdfghklmnpqrs"), 9)) for _ in range(40)]
    rows = pd.DataFrame(
        [
            [f"{word} {word} {k}", ["ok", "flagged"][n % 2], word]
            for n, word in enumerate(words)
            for k in range(4)
        ],
        columns=["text", "label", "author"],
    )
    leaky, grouped = (modsift.train(rows, **each).manifest.training for each in ({}, {"group": "author"}))
    assert leaky["learning_curve"][-1][1] > 0.9
    assert grouped["learning_curve"][-1][1] < 0.7


def test_a_prior_with_the_same_encoder_adds_no_second_one(tmp_path):
    trained("frozen-mlp").save(tmp_path / "same")
    trained("linear").save(tmp_path / "other")
    same, other = (fit("frozen", prior=str(tmp_path / name)) for name in ("same", "other"))
    texts = toy("binary", 20, 5)[0]
    for name, model in {"a": same, "b": other}.items():
        model.save(tmp_path / name)
        assert "prior" in model.classifier.inputs(texts).widths
        np.testing.assert_array_equal(
            modsift.load(tmp_path / name).predict_proba(texts), model.predict_proba(texts)
        )
    assert [len(each.classifier.members()) for each in (same, other)] == [0, 1]


def test_without_cross_validation_no_validation_label_reaches_the_weights():
    data = toy_data()
    flipped = replace(data, validation=replace(data.validation, targets=~data.validation.targets))
    ours, theirs = (fit("frozen", each, cross_validate=False) for each in (data, flipped))
    assert ours.out_of_fold is None
    assert ours.manifest.training["mix"] == theirs.manifest.training["mix"]
    np.testing.assert_array_equal(ours.classifier.head.dense, theirs.classifier.head.dense)


def test_a_cached_vector_is_not_encoded_again_and_is_the_same(tmp_path, monkeypatch):
    encoder, texts = frozen_encoder(small_encoder()), ["you fool", "the soup", "you fool"]
    fresh = frozen_vectors(encoder, texts)
    with vector_cache(tmp_path):
        frozen_vectors(encoder, texts[:2])
        monkeypatch.setattr(Encoder, "mean", None)
        np.testing.assert_array_equal(frozen_vectors(encoder, texts), fresh)


def test_the_learning_curve_carries_a_power_law_on():
    curve = LearningCurve.of([(n, 1 - 0.5 * n**-0.2) for n in (25, 50, 100, 200)])
    assert curve.expected == [(n, pytest.approx(1 - 0.5 * n**-0.2, abs=1e-3)) for n in (400, 800)]
    assert "worth the work" in curve.advice
    assert "flat" in LearningCurve.of([(25, 0.7), (50, 0.66), (100, 0.68)]).advice


def test_a_name_that_holds_a_known_word_is_left_out_and_a_form_of_that_word_is_not():
    lexicon = Lexicon(dict.fromkeys(["fool", "face", "soup", "wrote"], 9))
    texts = ["Foolingham wrote this.", "Foolface!", "foolingham", "Fool, said Marple."]
    assert Lookalikes(lexicon, {"fool"})(texts) == [" wrote this.", *texts[1:]]


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_regression_that_expects_slips_finds_the_weights_behind_them(task):
    random, space, rows = np.random.default_rng(0), SPACES[task], 20_000
    classes = len(space.labels)
    inputs = random.normal(size=(rows, 1)).astype(np.float32)
    logits = np.pad(3 * inputs - 3, ((0, 0), (classes - 1, 0)))
    meant = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    given = (meant + (random.random(rows) < 0.1) * random.integers(1, classes, rows)) % classes
    targets = np.eye(classes, dtype=bool)[given]

    def slope(slips):
        found = fit_regression(inputs, csr_array((rows, 0)), targets, np.ones(targets.shape), space, 0, slips)
        (each,) = as_logits(found.dense, space)
        return each[-1] - each[0]

    assert slope(0.1) == pytest.approx(3, abs=0.3)
    assert slope(0) < 2
