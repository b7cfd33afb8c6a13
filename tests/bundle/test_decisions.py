"""Calibration, thresholds, prevalence and the band, on scores whose true probabilities are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modsift.evaluation.traffic import harm, traffic_weights
from scipy.special import expit, softmax
from sklearn.calibration import calibration_curve
from sklearn.metrics import f1_score, precision_score, recall_score

import modsift
from helpers import ROOT, SPACES, fit, toy, toy_data
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.threshold_curve import Cuts
from modsift.evaluation.metrics import calibration_error
from modsift.models.calibration import calibrate, fit_calibration
from modsift.models.families import FAMILIES
from modsift.models.protocol import Labelled
from modsift.models.scores import decide
from modsift.queue.choice import choose


def sample(task, share, seed, rows=40_000):
    """Return overconfident scores, and truth in which each harmful label has this share."""
    random = np.random.default_rng(seed)
    labels = len(SPACES[task].labels)
    if task == "multilabel":
        truth = random.random((rows, labels)) < share
        return expit(4 * (random.normal(size=truth.shape) + 3 * truth - 1)), truth
    truth = np.eye(labels, dtype=bool)[
        random.choice(labels, rows, p=[1 - share * (labels - 1), *[share] * (labels - 1)])
    ]
    return softmax(4 * (random.normal(size=truth.shape) + 2.2 * truth), axis=1), truth


def tuned(task, share=0.4, traffic=None, **values):
    """Tune on one sample, and return the choice with the calibrated scores and truth of another."""
    space, settings = SPACES[task], DecisionSettings(**values)
    scores, truth = sample(task, share, 0)
    known = np.ones_like(truth)
    weights = traffic_weights(truth, known, space, settings)
    scalings = fit_calibration(scores, truth, known, weights, space)
    choice = choose(calibrate(scores, scalings, space), truth, known, weights, space, settings)
    scores, truth = sample(task, traffic or share, 1, 100_000)
    return choice, calibrate(scores, scalings, space), truth


def error(scores, truth, task):
    return calibration_error(truth, scores, np.ones_like(truth), np.ones(len(truth)), SPACES[task])


def test_the_calibration_error_agrees_with_scikit_learn():
    scores, truth = sample("binary", 0.4, 0, 2000)
    hits, means = calibration_curve(truth[:, 1], scores[:, 1], n_bins=10)
    shares = np.histogram(scores[:, 1], 10, (0, 1))[0] / 2000
    assert error(scores, truth, "binary") == pytest.approx(shares @ abs(hits - means))


@pytest.mark.parametrize("task", SPACES)
def test_calibration_mends_overconfidence(task):
    assert error(*sample(task, 0.2, 1), task) > 0.04
    assert error(*tuned(task, 0.2)[1:], task) < 0.005


@pytest.mark.parametrize("task", SPACES)
@pytest.mark.parametrize(("aim", "figure"), [("precision", precision_score), ("recall", recall_score)])
def test_an_aim_holds_on_new_rows(task, aim, figure):
    choice, scores, truth = tuned(
        task, 0.2, **{aim: 0.97, "harmless": "ok" if task == "multiclass" else None}
    )
    chosen, harmless = decide(scores, choice.thresholds, SPACES[task]), None if task == "multilabel" else 0
    for actual, predicted in zip(harm(truth, harmless).T, harm(chosen, harmless).T, strict=True):
        assert figure(actual, predicted) == pytest.approx(0.97, abs=0.007)


@pytest.mark.parametrize(
    ("task", "values"),
    [
        ("binary", {"prevalence": 0.02}),
        ("multiclass", {"prevalence": 0.04, "harmless": "ok"}),
        ("multilabel", {"prevalence": {"rude": 0.02, "spam": 0.02}}),
    ],
)
def test_prevalence_corrects_probabilities_and_thresholds(task, values):
    results = []
    for settings in (values | {"prevalence": None}, values):
        choice, scores, truth = tuned(task, 0.3, traffic=0.02, precision=0.8, **settings)
        results.append(
            (
                scores[:, 1].mean(),
                precision_score(truth[:, 1], decide(scores, choice.thresholds, SPACES[task])[:, 1]),
            )
        )
    (mean, precision), corrected = results
    assert mean > 0.06 and precision < 0.3
    assert corrected == (pytest.approx(0.02, abs=0.002), pytest.approx(0.8, abs=0.05))


def test_the_harmless_class_may_come_second():
    choice, scores, truth = tuned("binary", recall=0.99, harmless="flagged")
    assert recall_score(
        truth[:, 0], decide(scores, choice.thresholds, SPACES["binary"])[:, 0]
    ) == pytest.approx(0.99, abs=0.003)


def test_rare_classes_are_not_lost_to_calibration():
    choice, scores, truth = tuned("multiclass", 0.01)
    ours, likeliest = (
        f1_score(truth, decide(scores, each, SPACES["multiclass"]), average="macro")
        for each in (choice.thresholds, {})
    )
    assert ours > likeliest + 0.01


def test_the_band_keeps_both_promises():
    choice, scores, truth = tuned("binary", band={"precision": 0.99, "recall": 0.98})
    actions, flagged = choice.band(harm(scores, 0)), decide(scores, choice.thresholds, SPACES["binary"])[:, 1]
    assert precision_score(truth[:, 1], actions == 2) == pytest.approx(0.99, abs=0.004)
    assert recall_score(truth[:, 1], actions > 0) == pytest.approx(0.98, abs=0.004)
    assert flagged[actions == 2].all() and not flagged[actions == 0].any()


def test_a_toss_up_is_never_removed_however_good_the_average():
    choice, scores, _ = tuned("binary", share=0.9)
    assert set(choice.band(harm(scores, 0))[abs(scores[:, 1] - 0.7) < 0.05]) == {1}


def test_a_multilabel_bands_recall_is_of_all_harmful_texts():
    choice, scores, truth = tuned("multilabel", share=0.2, band={"recall": 0.99})
    assert recall_score(truth.any(axis=1), choice.band(scores) > 0) == pytest.approx(0.99, abs=0.003)


def test_an_aim_out_of_reach_is_a_warning_and_removes_nothing():
    truth = np.eye(2, dtype=bool)[np.arange(200) % 2]
    scores = softmax(np.random.default_rng(0).normal(size=truth.shape), axis=1)
    choice = choose(
        scores, truth, np.ones_like(truth), np.ones(200), SPACES["binary"], DecisionSettings(precision=0.99)
    )
    assert "No threshold for 'flagged' shows a precision of 0.99" in choice.warnings[0]
    assert choice.band.remove == [None]


@given(st.integers(0, 1000), st.floats(0.05, 1))
def test_a_recall_is_met_by_the_highest_threshold_that_can(seed, recall):
    truth = np.arange(30) < 10
    scores = expit(np.random.default_rng(seed).normal(size=30).round(1) + truth)
    flagged = scores >= Cuts(scores, truth, np.ones(30)).with_recall(recall)
    assert (scores > scores[flagged].min())[truth].mean() < recall <= flagged[truth].mean() + 1e-9


@pytest.mark.parametrize("family", FAMILIES)
def test_a_missing_label_teaches_nothing(family):
    """Most spam is unjudged. Read as a no, it would make spam unlikely whatever the words."""
    data = toy_data("multilabel")

    def hidden(rows):
        missing = np.zeros_like(rows.targets)
        missing[:, 1] = np.arange(len(missing)) % 3 > 0
        return Labelled(rows.docs, rows.targets & ~missing, missing, texts=rows.texts)

    options = {"lgc": {"seed_fraction": 0.5}, "lstm": {"epochs": 25}}.get(family, {})
    model = fit(
        family, replace(data, train=hidden(data.train), validation=hidden(data.validation)), **options
    )
    texts, truth = toy("multilabel", 200, 3)
    assert model.predict_proba(texts)[truth[:, 1], 1].mean() > 0.75
    raw = model._classifier.predict_proba(model._tokeniser.docs(texts) if model._tokeniser else texts)
    assert raw[truth[:, 1], 1].mean() > 0.6


def test_a_model_without_a_band_says_why():
    with pytest.raises(modsift.ModsiftError, match=r"decisions\.harmless"):
        fit("linear", toy_data("multiclass")).actions(["hi"])
    with pytest.raises(modsift.ModsiftError, match="Retrain"):
        modsift.load(ROOT / "tests/stored/format-1/linear").actions(["hi"])
