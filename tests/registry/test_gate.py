"""The comparison of a candidate's answers with the incumbent's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import bootstrap, entropy, fisher_exact
from sklearn.metrics import f1_score

from helpers import SPACES, macro_f1
from modsift import ModsiftError
from modsift.bundle.rule import DecisionRule
from modsift.evaluation.predictions import Predictions
from modsift.registry.gate import judge, judge_against_chance
from modsift.registry.profile import stability_index
from modsift.registry.settings import GateSettings

LABELS = ["ok", "flagged"]


def answers(seed, *error_rates, rows=400):
    """Return the truth, then a model's answers for each error rate."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.4
    columns = [truth, *(truth ^ (random.random(rows) < rate) for rate in error_rates)]
    return [np.column_stack([~column, column]) for column in columns]


def test_the_bound_is_scipys_paired_bootstrap():
    def gain(truth, ours, theirs):
        return macro_f1(truth, ours) - macro_f1(truth, theirs)

    truth, candidate, incumbent = answers(0, 0.1, 0.2)
    columns = [each[:, 1] for each in (truth, candidate, incumbent)]
    expected = bootstrap(columns, gain, paired=True, method="percentile", alternative="greater", rng=0)
    verdict = judge(truth, candidate, incumbent, LABELS, GateSettings())
    assert verdict.passed
    assert verdict.comparison.lower_bound == pytest.approx(expected.confidence_interval.low, abs=0.004)
    assert verdict.comparison.candidate == pytest.approx(f1_score(truth, candidate, average="macro"))


def test_an_equally_good_model_seldom_passes():
    quick = GateSettings(bootstrap_samples=300)
    assert sum(judge(*answers(seed, 0.2, 0.2), LABELS, quick).passed for seed in range(200)) <= 18


@settings(max_examples=30)
@given(st.integers(0, 1000), st.floats(0, 0.5), st.floats(0, 0.5))
def test_no_model_beats_itself_and_no_two_beat_each_other(seed, first, second):
    truth, one, other = answers(seed, first, second, rows=60)
    assert not judge(truth, one, one, LABELS, GateSettings()).passed
    assert not all(
        judge(truth, *pair, LABELS, GateSettings()).passed for pair in ((one, other), (other, one))
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"margin": 0.3}, "not above the margin of 0.3"),
        ({"min_recall": {"flagged": 0.99}}, "the recall of 'flagged' is 0."),
        ({"min_precision": 0.99}, "the precision of 'ok' is 0."),
        ({"min_rows": 500}, "only 400 rows"),
    ],
)
def test_a_better_model_is_held_by_each_limit(options, reason):
    verdict = judge(*answers(0, 0.1, 0.2), LABELS, GateSettings(**options))
    assert not verdict.passed
    assert reason in verdict.reason


def first_version(tn, fp, fn, tp):
    y_true, y_pred = (
        np.eye(2, dtype=bool)[np.repeat(each, [tn, fp, fn, tp])] for each in ([0, 0, 1, 1], [0, 1, 0, 1])
    )
    return Predictions(DecisionRule(SPACES["binary"]), y_true, np.ones_like(y_true), y_pred * 1.0, y_pred)


@pytest.mark.parametrize(
    ("table", "passes"), [((26, 10, 9, 15), True), ((25, 11, 9, 15), True), ((22, 14, 11, 13), False)]
)
def test_a_first_version_gets_fishers_p_value_whatever_the_seed(table, passes):
    exact = fisher_exact(np.reshape(table, (2, 2)), alternative="greater").pvalue
    for seed in range(10):
        verdict = judge_against_chance(first_version(*table), GateSettings(seed=seed))
        assert verdict.passed == passes
        assert verdict.comparison.p_value == pytest.approx(exact, abs=4 * (exact / 2000) ** 0.5)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"margin": 0.2}, "margin of 0.2"),
        ({"min_recall": 0.7}, "under its floor"),
        ({"min_rows": 61}, "only 60 rows"),
    ],
)
def test_a_first_version_is_held_by_each_limit(options, reason):
    verdict = judge_against_chance(first_version(26, 10, 9, 15), GateSettings(**options))
    assert not verdict.passed
    assert reason in verdict.reason


def test_a_floor_on_an_unknown_label_is_an_error():
    with pytest.raises(ModsiftError, match="did you mean 'flagged'"):
        judge(*answers(0, 0.1, 0.2), LABELS, GateSettings(min_recall={"flaged": 0.5}))


def test_the_stability_index_is_the_symmetric_kl_divergence():
    before, after = np.array([5000, 3000, 2000]), np.array([200, 300, 500])
    expected = entropy(before, after) + entropy(after, before)
    assert stability_index(before, after) == pytest.approx(expected, rel=0.01)
