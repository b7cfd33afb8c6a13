"""What the gate makes of a candidate's removals, reviews and misses."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from helpers import SPACES
from modsift.bundle.band import Band
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.core.shares import highest_share
from modsift.evaluation.predictions import Predictions
from modsift.registry.gate import judge, judge_against_chance, judge_retuned
from modsift.registry.settings import GateSettings

QUICK = GateSettings(bootstrap_samples=200)


def acting(truth, scores, flag=0.5, review=0.5, remove=None, prevalence=0.03):
    band, decisions = Band(review=[review], remove=[remove]), DecisionSettings(prevalence=prevalence)
    rule = DecisionRule(SPACES["binary"], decisions, {"flagged": flag}, band)
    y_true = np.column_stack([~truth, truth])
    return Predictions.of(rule, y_true, np.ones_like(y_true), np.column_stack([1 - scores, scores]))


def scored(seed, *separations, rows=1000):
    """Return the truth of a balanced export, then the calibrated scores of models that err much alike."""
    random, truth = np.random.default_rng(seed), np.arange(rows) % 2 > 0
    shared = random.normal(size=rows)
    noises = (0.96 * shared + 0.28 * random.normal(size=rows) for _ in separations)
    return truth, *(
        expit(apart * (apart * (truth - 0.5) + noise))
        for apart, noise in zip(separations, noises, strict=True)
    )


@given(st.integers(0, 200), st.integers(1, 200), st.floats(0.01, 10))
def test_the_bound_is_clopper_and_pearsons_and_weights_move_its_odds(right, wrong, weight):
    expected = binomtest(right, right + wrong, alternative="less").proportion_ci().high
    found = highest_share(np.full(right, weight), np.ones(wrong), weight, 0.95)
    assert found == pytest.approx(expit(logit(expected) + np.log(weight)), rel=1e-5)


def test_the_bound_covers_a_share_of_rows_with_uneven_weights():
    def bound():
        right, wrong = (random.choice([1.0, 10.0], random.poisson(mean)) for mean in (57, 3))
        return highest_share(right, wrong, 5.5, 0.95)

    random = np.random.default_rng(0)
    assert np.mean([bound() < 0.95 for _ in range(1000)]) <= 0.05


def test_wrong_removals_hold_a_first_version_a_better_model_and_new_thresholds():
    truth, better, worse = scored(0, 2.5, 1)
    live = acting(truth, worse)
    for remove, passes in ((None, True), (0.8, False)):
        ours = acting(truth, better, remove=remove)
        verdicts = [
            judge_against_chance(ours, QUICK),
            judge(ours, live, QUICK),
            judge_retuned(ours, acting(truth, better), QUICK),
        ]
        assert [each.passed for each in verdicts] == [passes] * 3
    right, wrong = ((better >= 0.8)[rows].sum() for rows in (truth, ~truth))
    precision = 0.03 * right / (0.03 * right + 0.97 * wrong)
    for verdict in verdicts:
        assert f"removes {right} harmful and {wrong} harmless" in verdict.reason
        assert f"a precision of {precision:.3f} against the aim of 0.95" in verdict.reason


def test_removals_are_judged_at_three_percent_if_no_prevalence_is_stated():
    truth, scores = scored(0, 2.5)
    assert truth[scores >= 0.85].mean() > 0.95
    passed = [
        judge_against_chance(acting(truth, scores, remove=0.85, prevalence=each), QUICK).passed
        for each in (None, 0.5)
    ]
    assert passed == [False, True]


@settings(max_examples=25)
@given(st.integers(0, 1000), st.floats(0.5, 0.99), st.floats(0.5, 1))
def test_removing_less_with_the_same_weights_always_passes(seed, first, second):
    truth, scores = scored(seed, 1.5, rows=200)
    theirs, ours = (acting(truth, scores, remove=each) for each in sorted([first, second]))
    assert judge_retuned(ours, theirs, QUICK).passed


def test_removals_that_meet_their_aim_seldom_hold_a_model():
    def held(seed):
        random, truth = np.random.default_rng(seed), np.arange(400) % 2 > 0
        removed = random.random(400) < np.where(truth, 0.6, 0.6 / 19)  # a precision of 0.95
        theirs, ours = (acting(truth, removed * 0.9, remove=each, prevalence=0.5) for each in (None, 0.8))
        return not judge_retuned(ours, theirs, GateSettings(bootstrap_samples=1)).passed

    assert sum(map(held, range(200))) <= 14


def replacements(separation, remove):
    """Return how many of 30 candidates that remove nothing replace a live model that does."""
    passed = 0
    for seed in range(30):
        truth, ours, theirs = scored(seed, separation, 1.5, rows=600)
        pair = acting(truth, ours, prevalence=None), acting(truth, theirs, remove=remove, prevalence=None)
        passed += judge(*pair, QUICK).passed
    return passed


def test_an_equal_model_that_stops_wrong_removals_passes_and_a_worse_one_does_not():
    assert replacements(1.5, remove=0.8) >= 27
    assert replacements(1.5, remove=None) <= 4
    assert replacements(1, remove=0.8) <= 1


def test_a_model_that_is_far_worse_in_one_way_and_better_in_none_is_held():
    truth = np.arange(200) % 2 > 0
    scores = np.where(truth, 0.6, 0.1) + np.linspace(0, 0.3, 200)
    for review, reason in ((0.75, "misses far more harm"), (0.25, "stops far more harmless")):
        verdict = judge_retuned(acting(truth, scores, review=review), acting(truth, scores), QUICK)
        assert not verdict.passed
        assert reason in verdict.reason
    assert "misses 0.0% of the harm against 0.0%" in verdict.reason


@pytest.mark.parametrize(("misses", "passes"), [(4, True), (5, False)])
def test_a_few_more_misses_may_be_chance(misses, passes):
    truth = np.arange(40) < 20
    ours = np.where(np.arange(40) < misses, 0.1, truth * 0.9)
    assert (binomtest(misses, misses, alternative="greater").pvalue > 0.05) == passes
    assert judge_retuned(acting(truth, ours), acting(truth, truth * 0.9), QUICK).passed == passes


def test_missing_more_for_less_work_is_the_users_choice():
    truth, scores = scored(0, 1.5)
    assert judge_retuned(acting(truth, scores, review=0.9), acting(truth, scores, review=0.2), QUICK).passed


def test_a_first_model_for_rare_harm_is_told_from_chance_by_its_scores_where_it_flags_no_row():
    def passed(separation):
        samples = (scored(seed, separation, rows=40) for seed in range(100))
        return sum(judge_against_chance(acting(*each, flag=1, review=1), QUICK).passed for each in samples)

    assert passed(1.2) >= 90
    assert passed(1e-6) <= 10


def test_a_threshold_for_the_new_prevalence_does_not_carry_a_far_worse_model():
    def verdict(seed, separation):
        truth, ours, theirs = scored(seed, separation, 1.5, rows=600)
        cut = np.quantile(ours[~truth], 0.97)
        found = judge(acting(truth, ours, cut, cut), acting(truth, theirs, 0.3, 0.3, prevalence=None), QUICK)
        return found, *(roc_auc_score(truth, each) for each in (ours, theirs))

    assert all(verdict(seed, 1.5)[0].passed for seed in range(10))
    for seed in range(10):
        found, ours, theirs = verdict(seed, 0.7)
        assert found.comparison.lower_bound > 0
        assert not found.passed
        assert f"an AUROC of {ours:.3f} against {theirs:.3f}" in found.reason
