"""Calibration, thresholds, prevalence and the band, on scores whose true probabilities are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.calibration import calibration_curve
from sklearn.metrics import f1_score, precision_score, recall_score

import modsift
from helpers import ROOT, SPACES, fit, toy, toy_data
from modsift.bundle.manual import ManualThresholds
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.thresholds import Measured, ThresholdCurve, choose_thresholds
from modsift.evaluation.metrics import calibration_error
from modsift.evaluation.predictions import Predictions
from modsift.models.calibration import calibrate, fit_calibration
from modsift.models.families import FAMILIES
from modsift.models.protocol import Labelled


@cache
def sample(task, share, seed, rows=40_000):
    """Return overconfident scores, and y_true in which each harmful label has this share."""
    random = np.random.default_rng(seed)
    labels = len(SPACES[task].labels)
    if task == "multilabel":
        y_true = random.random((rows, labels)) < share
        return expit(4 * (random.normal(size=y_true.shape) + 3 * y_true - 1)), y_true
    y_true = np.eye(labels, dtype=bool)[
        random.choice(labels, rows, p=[1 - share * (labels - 1), *[share] * (labels - 1)])
    ]
    return softmax(4 * (random.normal(size=y_true.shape) + 2.2 * y_true), axis=1), y_true


def tuned(task, share=0.4, traffic=None, **values):
    """Tune on one sample, and return the rule with the calibrated scores and targets of another."""
    rule = DecisionRule(space := SPACES[task], DecisionSettings(**values))
    scores, y_true = sample(task, share, 0)
    known = np.ones_like(y_true)
    scalings = fit_calibration(scores, y_true, known, rule.weights(y_true, known), space)
    rule, _ = choose_thresholds(rule, Measured(calibrate(scores, scalings, space), y_true, known))
    scores, y_true = sample(task, traffic or share, 1, 100_000)
    return rule, calibrate(scores, scalings, space), y_true


def error(scores, y_true, task):
    return calibration_error(Predictions.of(DecisionRule(SPACES[task]), y_true, np.ones_like(y_true), scores))


def test_the_calibration_error_agrees_with_scikit_learn():
    scores, y_true = sample("binary", 0.4, 0, 2000)
    hits, means = calibration_curve(y_true[:, 1], scores[:, 1], n_bins=10)
    shares = np.histogram(scores[:, 1], 10, (0, 1))[0] / 2000
    assert error(scores, y_true, "binary") == pytest.approx(shares @ abs(hits - means))


@pytest.mark.parametrize("task", SPACES)
def test_calibration_mends_overconfidence(task):
    assert error(*sample(task, 0.2, 1), task) > 0.04
    assert error(*tuned(task, 0.2)[1:], task) < 0.005


@pytest.mark.parametrize("task", SPACES)
@pytest.mark.parametrize(("aim", "metric"), [("precision", precision_score), ("recall", recall_score)])
def test_an_aim_holds_on_new_rows(task, aim, metric):
    rule, scores, y_true = tuned(task, 0.2, **{aim: 0.97, "harmless": "ok" if task == "multiclass" else None})
    for actual, predicted in zip(rule.harm(y_true).T, rule.harm(rule.decide(scores)).T, strict=True):
        assert metric(actual, predicted) == pytest.approx(0.97, abs=0.007)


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
        rule, scores, y_true = tuned(task, 0.3, traffic=0.02, precision=0.8, **settings)
        results.append(
            (
                scores[:, 1].mean(),
                precision_score(y_true[:, 1], rule.decide(scores)[:, 1]),
            )
        )
    (mean, precision), corrected = results
    assert mean > 0.06 and precision < 0.3
    assert corrected == (pytest.approx(0.02, abs=0.002), pytest.approx(0.8, abs=0.05))


def test_the_harmless_class_may_come_second():
    rule, scores, y_true = tuned("binary", recall=0.99, harmless="flagged")
    assert recall_score(y_true[:, 0], rule.decide(scores)[:, 0]) == pytest.approx(0.99, abs=0.003)


def test_rare_classes_are_not_lost_to_calibration():
    rule, scores, y_true = tuned("multiclass", 0.01)
    ours, likeliest = (
        f1_score(y_true, each.decide(scores), average="macro")
        for each in (rule, replace(rule, thresholds={}))
    )
    assert ours > likeliest + 0.01


def test_the_band_keeps_both_promises():
    rule, scores, y_true = tuned("binary", prevalence=0.4, band={"precision": 0.99, "recall": 0.98})
    actions, flagged = rule.severity(scores), rule.decide(scores)[:, 1]
    assert precision_score(y_true[:, 1], actions == 2) == pytest.approx(0.992, abs=0.002)
    assert recall_score(y_true[:, 1], actions > 0) == pytest.approx(0.98, abs=0.004)
    assert flagged[actions == 2].all() and not flagged[actions == 0].any()


def test_a_toss_up_is_never_removed_however_good_the_average():
    rule, scores, _ = tuned("binary", share=0.9, prevalence=0.9)
    assert set(rule.severity(scores)[abs(scores[:, 1] - 0.7) < 0.05]) == {1}


def test_a_multilabel_bands_recall_is_of_all_harmful_texts():
    rule, scores, y_true = tuned("multilabel", share=0.2, band={"recall": 0.99})
    assert recall_score(y_true.any(axis=1), rule.severity(scores) > 0) == pytest.approx(0.99, abs=0.003)


def test_an_aim_out_of_reach_is_a_warning_and_removes_nothing():
    y_true = np.eye(2, dtype=bool)[np.arange(200) % 2]
    scores = softmax(np.random.default_rng(0).normal(size=y_true.shape), axis=1)
    aim = DecisionRule(SPACES["binary"], DecisionSettings(precision=0.99))
    rule, warnings = choose_thresholds(aim, Measured(scores, y_true, np.ones_like(y_true)))
    assert "No threshold for 'flagged' shows a precision of 0.99" in warnings[0]
    assert rule.band.remove == [None]


def chosen(task, scores, y_true, manual=None, sampling=None, **aims):
    settings = DecisionSettings(harmless="ok" if task == "multiclass" else None, **aims)
    manual = manual and ManualThresholds.parse({"model": "m", **manual}, "thresholds")
    rule = DecisionRule(SPACES[task], settings)
    return choose_thresholds(rule, Measured(scores, y_true, np.ones_like(y_true), sampling), manual)


def test_a_precision_that_few_rows_cannot_promise_is_told_in_counts():
    harm = np.linspace(0.99, 0.01, 50)
    y_true = np.eye(2, dtype=bool)[np.isin(np.arange(50), [0, 1, 2, 30]).astype(int)]
    _, (warning,) = chosen("binary", np.column_stack([1 - harm, harm]), y_true, precision=0.9)
    assert warning.endswith(
        "right on 3 of the 3 held-out rows that it flags, which are too few to promise that."
    )


@examples(max_examples=25)
@given(st.sampled_from(["binary", "multilabel"]), st.integers(0, 100), st.floats(0, 0.3))
def test_a_budget_is_spent_on_the_highest_scores_and_never_passed(task, seed, budget):
    scores, y_true = sample(task, 0.3, seed, 300)
    scores, harmful = scores.round(2), y_true[:, -1] | (y_true[:, 0] & (task == "multilabel"))
    weights = np.where(harmful, 0.03 / harmful.sum(), 0.97 / (~harmful).sum())
    free, capped = (
        chosen(task, scores, y_true, prevalence=0.03, band={"recall": 1, "review_budget": each})[0]
        for each in (None, budget)
    )
    before, after, highest = free.severity(scores), capped.severity(scores), free.harm(scores).max(axis=1)
    assert weights[after == 1].sum() <= budget + 1e-9
    assert ((before == 2) == (after == 2)).all() and (after <= before).all()
    assert not capped.flags(scores)[after == 0].any()
    assert free.thresholds == capped.thresholds or weights[free.flags(scores) & (before == 1)].sum() > budget
    next_in_line = (after < before) & (highest == highest[after < before].max(initial=0))
    assert not next_in_line.any() or weights[(after == 1) | next_in_line].sum() > budget


@pytest.mark.parametrize("task", SPACES)
@pytest.mark.parametrize("pinned", [{"recall": 0.9}, {"manual": {"flag": 0.3}}])
def test_a_budget_neither_moves_the_users_flags_nor_allows_what_they_flag(task, pinned):
    scores, y_true = sample(task, 0.2, 0, 2000)
    free, capped = (
        chosen(task, scores, y_true, band={"review_budget": each}, **pinned)[0] for each in (None, 0)
    )
    assert capped.thresholds == free.thresholds
    assert ((capped.severity(scores) > 0) == free.flags(scores)).all()


def test_a_review_threshold_set_by_hand_may_allow_what_is_flagged_even_in_a_quote():
    scores, y_true = sample("binary", 0.3, 0, 2000)
    rule, _ = chosen("binary", scores, y_true, {"flag": 0.3, "review": 0.99})
    between = scores[rule.flags(scores) & (rule.severity(scores) == 0)]
    assert len(between) > 100
    assert not rule.with_quote(np.tile([1.0, 0.0], (len(between), 1)), between)[1].any()


@pytest.mark.parametrize("task", SPACES)
@pytest.mark.parametrize("share", [0.01, 0.3])
def test_with_no_prevalence_people_get_just_what_is_flagged(task, share):
    rule, _ = chosen(task, *sample(task, share, 0, 4000))
    scores = sample(task, share, 1)[0]
    assert ((rule.severity(scores) > 0) == rule.flags(scores)).all()


def test_with_a_prevalence_people_get_what_has_one_chance_in_ten():
    rule, scores, y_true = tuned("binary", traffic=0.03, prevalence=0.03)
    last_in_line = (rule.severity(scores) == 1) & (scores[:, 1] < 1.2 * rule.band.review[0])
    assert y_true[last_in_line, 1].mean() == pytest.approx(0.11, abs=0.03)


@pytest.mark.parametrize("separation", [0.5, 1, 1.5, 2, 3])
@pytest.mark.parametrize(("prevalence", "most"), [(0.03, 0.12), (0.2, 0.4)])
def test_people_get_a_share_that_they_can_read_even_from_overconfident_scores(separation, prevalence, most):
    def drawn(rows, share, seed):
        random = np.random.default_rng(seed)
        harmful = random.random(rows) < share
        harm = expit(2 * (random.normal(size=rows) + separation * harmful) - 3)
        return np.column_stack([1 - harm, harm]), np.column_stack([~harmful, harmful])

    traffic = drawn(20_000, prevalence, 99)[0]
    rules = [chosen("binary", *drawn(600, 0.5, seed), prevalence=prevalence)[0] for seed in range(10)]
    assert max((rule.severity(traffic) == 1).mean() for rule in rules) <= most


@pytest.mark.parametrize("task", SPACES)
def test_thresholds_set_by_hand_are_the_ones_that_decide(task):
    scores, y_true = sample(task, 0.2, 0, 500)
    rule, _ = chosen(
        task, scores, y_true, {"flag": 0.3, "review": 0.4, "remove": 0.6}, band={"review_budget": 0}
    )
    harm = rule.harm(scores)
    assert (rule.harm(rule.decide(scores)) == (harm >= 0.3)).all()
    assert (rule.severity(scores) == np.digitize(harm.max(axis=1), [0.4, 0.6])).all()


@pytest.fixture(scope="module")
def calibrated_rows():
    _, scores, y_true = tuned("multilabel", 0.2)
    return scores[:3000], y_true[:3000]


@pytest.mark.parametrize(
    "manual",
    [{"flag": 0}, {"flag": 1}, {"review": 1}, {"remove": 0}, {"remove": "never"}, {"flag": {"spam": 1}}],
)
def test_the_thresholds_that_are_left_to_the_aims_stay_in_order(manual, calibrated_rows):
    rule, _ = chosen("multilabel", *calibrated_rows, manual, prevalence=0.36)
    assert (np.maximum(rule.flag_thresholds(), rule.band.review) <= rule.band.removal).all()
    assert "review" in manual or (np.array(rule.band.review) <= rule.flag_thresholds()).all()
    unreachable = manual in ({"remove": "never"}, {"flag": 1}, {"review": 1})  # no row there can prove it
    assert rule.band.removes != unreachable


@pytest.mark.parametrize("task", SPACES)
@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_a_sampling_weight_counts_as_that_many_rows(task, prevalence):
    scores, y_true = sample(task, 0.2, 0, 300)
    copies, space, found = np.random.default_rng(0).integers(1, 6, 300) * (1 + y_true[:, 0]), SPACES[task], []
    aims = {"recall": 0.8, "prevalence": prevalence, "band": {"review_budget": 0.1, "precision": 1}}
    for rows, sampling in ((np.arange(300), copies * 1.0), (np.repeat(np.arange(300), copies), None)):
        rule, _ = chosen(task, scores[rows], y_true[rows], sampling=sampling, **aims)
        known = np.ones_like(y_true[rows])
        weights = rule.weights(y_true[rows], known, sampling)
        scalings = fit_calibration(scores[rows], y_true[rows], known, weights, space, sampling)
        found.append([*rule.thresholds.values(), *rule.band.review, *calibrate(scores, scalings, space).flat])
    assert found[0] == pytest.approx(found[1], abs=1e-4)


@given(st.integers(0, 1000), st.floats(0.05, 1))
def test_a_recall_is_met_by_the_highest_threshold_that_can(seed, recall):
    y_true = np.arange(30) < 10
    scores = expit(np.random.default_rng(seed).normal(size=30).round(1) + y_true)
    flagged = scores >= ThresholdCurve(scores, y_true, np.ones(30)).with_recall(recall)
    assert (scores > scores[flagged].min())[y_true].mean() < recall <= flagged[y_true].mean() + 1e-9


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
    texts, y_true = toy("multilabel", 200, 3)
    assert model.predict_proba(texts)[y_true[:, 1], 1].mean() > 0.75
    assert model.raw_scores(texts)[y_true[:, 1], 1].mean() > 0.6


def test_a_model_without_a_band_says_why():
    with pytest.raises(modsift.ModsiftError, match=r"decisions\.harmless"):
        fit("linear", toy_data("multiclass")).actions(["hi"])
    with pytest.raises(modsift.ModsiftError, match="Retrain"):
        modsift.load(ROOT / "tests/stored/format-1/linear").actions(["hi"])


@given(st.sampled_from(list(SPACES)), st.integers(0, 100), st.sampled_from([{}, {"recall": 0.9}]))
def test_margins_are_positive_exactly_where_the_rule_flags(task, seed, aim):
    scores, y_true = sample(task, 0.2, seed, 200)
    rule, _ = chosen(task, scores, y_true, **aim)
    assert ((rule.margins(scores) > 0) == rule.harm(rule.decide(scores))).all()
