"""The comparison of a candidate's answers with the incumbent's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import bootstrap, entropy, fisher_exact
from sklearn.metrics import f1_score, roc_auc_score

from helpers import SPACES, macro_f1
from modsift import ModsiftError
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.evaluation.predictions import Predictions
from modsift.models.folds import assign_folds, held_out
from modsift.models.scores import stability_index
from modsift.registry.gate import Ranking, judge, judge_against_chance, judge_out_of_fold, judge_retuned
from modsift.registry.settings import GateSettings


def labelling(truth, chosen, space=SPACES["binary"], **decisions):
    """Return the answers of a model that has no actions. A binary task takes the flagged column alone."""
    y_true, y_pred = (np.column_stack([~each, each]) if each.ndim == 1 else each for each in (truth, chosen))
    rule = DecisionRule(space, DecisionSettings(**decisions))
    return Predictions(rule, y_true, np.ones_like(y_true), y_pred * 1.0, y_pred)


def answers(seed, *error_rates, rows=400):
    """Return a model's answers for each error rate, on the same rows."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.4
    return [labelling(truth, truth ^ (random.random(rows) < rate)) for rate in error_rates]


def counted(tn, fp, fn, tp, **decisions):
    truth, chosen = (np.repeat(each, [tn, fp, fn, tp]) > 0 for each in ([0, 0, 1, 1], [0, 1, 0, 1]))
    return labelling(truth, chosen, **decisions)


def test_the_bound_is_scipys_paired_bootstrap():
    def gain(truth, ours, theirs):
        return macro_f1(truth, ours) - macro_f1(truth, theirs)

    ours, theirs = answers(0, 0.1, 0.2)
    columns = [each[:, 1] for each in (ours.y_true, ours.y_pred, theirs.y_pred)]
    expected = bootstrap(columns, gain, paired=True, method="percentile", alternative="greater", rng=0)
    verdict = judge(ours, theirs, GateSettings())
    assert verdict.passed
    assert verdict.comparison.lower_bound == pytest.approx(expected.confidence_interval.low, abs=0.004)
    assert verdict.comparison.candidate == pytest.approx(f1_score(ours.y_true, ours.y_pred, average="macro"))


def test_an_equally_good_model_seldom_passes():
    quick = GateSettings(bootstrap_samples=300)
    assert sum(judge(*answers(seed, 0.2, 0.2), quick).passed for seed in range(200)) <= 18


@settings(max_examples=30)
@given(st.integers(0, 1000), st.floats(0, 0.5), st.floats(0, 0.5))
def test_no_model_beats_itself_and_no_two_beat_each_other(seed, first, second):
    one, other = answers(seed, first, second, rows=60)
    assert not judge(one, one, GateSettings()).passed
    assert not all(judge(*pair, GateSettings()).passed for pair in ((one, other), (other, one)))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"margin": 0.3}, "not above the margin of 0.3"),
        ({"min_rows": 500}, "only 400 rows"),
    ],
)
def test_a_better_model_is_held_by_each_limit(options, reason):
    verdict = judge(*answers(0, 0.1, 0.2), GateSettings(**options))
    assert not verdict.passed
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"min_recall": {"flagged": 0.99}}, "the recall of 'flagged' is 0.900, under its floor of 0.99 and"),
        ({"min_precision": 0.99}, "the precision of 'ok' is 0.900, under its floor of 0.99 and"),
    ],
)
def test_a_floor_holds_a_better_model_that_is_worse_on_that_measure(options, reason):
    ours, theirs = counted(180, 20, 20, 180), counted(100, 100, 4, 196)
    assert judge(ours, theirs, GateSettings()).passed
    verdict = judge(ours, theirs, GateSettings(**options))
    assert not verdict.passed
    assert reason in verdict.reason


@settings(max_examples=40)
@given(*[st.integers(0, 100)] * 4, st.floats(0, 1), st.sampled_from([None, 0.03]))
def test_no_floor_holds_a_model_that_makes_only_errors_of_the_live_ones(a, b, c, d, floor, prevalence):
    (fp, more_fp), (fn, more_fn) = sorted([a, b]), sorted([c, d])
    ours = counted(200 - fp, fp, fn, 200 - fn, prevalence=prevalence)
    theirs = counted(200 - more_fp, more_fp, more_fn, 200 - more_fn)
    assert judge_retuned(ours, theirs, GateSettings(min_precision=floor, min_recall=floor)).passed


def test_at_a_low_prevalence_a_precision_under_the_floor_replaces_a_lower_one():
    ours, theirs = counted(1900, 100, 1240, 760, prevalence=0.03), counted(1400, 600, 600, 1400)
    verdict = judge(ours, theirs, GateSettings(min_precision={"flagged": 0.2}))
    assert verdict.passed
    assert (
        "its floor of 0.2" in judge_against_chance(ours, GateSettings(min_precision={"flagged": 0.2})).reason
    )


@pytest.mark.parametrize(
    ("table", "decisions", "passes"),
    [
        ((1900, 100, 1400, 600), {"prevalence": 0.03}, True),  # a precision of 0.16
        ((1990, 10, 1800, 200), {"prevalence": 0.03}, True),
        ((1990, 10, 1800, 200), {"precision": 0.95}, True),
        ((1990, 10, 1800, 200), {}, False),
        ((1990, 10, 1940, 60), {"prevalence": 0.03}, False),
        ((1000, 1000, 400, 1600), {"prevalence": 0.03}, False),  # a precision of 0.047
        ((1000, 1000, 400, 1600), {"prevalence": 0.03, "recall": 0.8}, True),
        ((100, 0, 83, 17), {}, True),  # a recall of 0.17 may be bad luck
    ],
)
def test_the_default_floors_hold_only_a_first_model_that_is_shown_to_be_of_no_use(table, decisions, passes):
    verdict = judge_against_chance(counted(*table, **decisions), GateSettings(bootstrap_samples=100))
    assert (verdict.passed, "under its floor" in verdict.reason) == (passes, not passes)


def test_the_default_recall_floor_holds_a_new_threshold_and_no_new_prevalence():
    def passed(before, **options):
        ours, theirs = counted(200, 0, 199, 1, prevalence=0.03), counted(150, 50, 50, 150, prevalence=before)
        return judge_retuned(ours, theirs, GateSettings(**options)).passed

    assert [passed(0.03), passed(None), passed(None, min_recall=0.1)] == [False, True, False]


def test_flagging_nothing_does_not_replace_a_model_that_flags_too_much():
    verdict = judge(counted(100, 0, 20, 0, prevalence=0.03), counted(50, 50, 2, 18), GateSettings())
    assert verdict.comparison.lower_bound > 0
    assert not verdict.passed
    assert "better than chance" in verdict.reason


@pytest.mark.parametrize(("table", "lack"), [((45, 5, 0, 0), "harmful"), ((0, 0, 5, 45), "harmless")])
def test_rows_of_one_class_give_no_macro_f1(table, lack):
    rows = counted(*table)
    for verdict in (judge(rows, rows, GateSettings()), judge_against_chance(rows, GateSettings())):
        assert verdict == (False, f"there is no macro-F1 to compare, since no row is {lack}", None)
    retuned = judge_retuned(rows, rows, GateSettings())
    assert (retuned.passed, retuned.comparison) == (True, None)


def three_classes(rows, **decisions):
    """The same answers by a model that has a class for spam too, which no row has."""
    y_true, y_pred = (np.pad(each, ((0, 0), (0, 1))) for each in (rows.y_true, rows.y_pred))
    return labelling(y_true, y_pred, SPACES["multiclass"], **decisions)


def test_rows_that_lack_a_rare_class_are_judged_as_harmful_or_not():
    pair = answers(0, 0.1, 0.2)
    verdict = judge(*(three_classes(each, harmless="ok") for each in pair), GateSettings())
    assert verdict.passed
    assert verdict.comparison == judge(*pair, GateSettings()).comparison
    assert "as harmful or not since no row has 'spam'" in verdict.reason
    assert judge_against_chance(three_classes(pair[0], harmless="ok"), GateSettings()).passed
    assert "decisions.harmless" in judge_against_chance(three_classes(pair[0]), GateSettings()).reason


def test_a_live_model_with_other_labels_is_compared_as_harmful_or_not():
    ours, theirs = answers(0, 0.1, 0.2)
    expected, either = judge(ours, theirs, GateSettings()).comparison, np.arange(400) % 2 > 0

    def by_kind(labels):
        return np.column_stack([labels[:, 1] & either, labels[:, 1] & ~either])

    several = labelling(by_kind(theirs.y_true), by_kind(theirs.y_pred), SPACES["multilabel"])
    assert judge(ours, several, GateSettings()).comparison == expected
    assert judge(several, ours, GateSettings()).comparison.candidate == expected.incumbent
    assert "live model names no harmless class" in judge(ours, three_classes(theirs), GateSettings()).reason


@pytest.mark.parametrize(
    ("table", "passes"), [((26, 10, 9, 15), True), ((25, 11, 9, 15), True), ((22, 14, 11, 13), False)]
)
def test_a_first_version_gets_fishers_p_value_whatever_the_seed(table, passes):
    exact = fisher_exact(np.reshape(table, (2, 2)), alternative="greater").pvalue
    for seed in range(10):
        verdict = judge_against_chance(counted(*table), GateSettings(seed=seed))
        assert verdict.passed == passes
        assert verdict.comparison.p_value == pytest.approx(exact, abs=4 * (exact / 2000) ** 0.5)


def test_out_of_fold_answers_for_random_labels_seldom_beat_chance():
    def passes(seed):
        truth, thread = np.random.default_rng(seed).random(400) < 0.5, np.arange(400) // 2
        chosen = np.empty_like(truth)
        for held in held_out(assign_folds(truth[:, None], 5)):
            chosen[held] = np.bincount(thread, (truth - 0.5) * ~held)[thread[held]] > 0
        rows, quick = labelling(truth, chosen), GateSettings(bootstrap_samples=200)
        return [judge_against_chance(rows, quick, crossed).passed for crossed in (False, True)]

    unaware, aware = np.mean([passes(seed) for seed in range(300)], axis=0)
    assert aware <= 0.07 and unaware >= 0.09


def test_out_of_fold_a_gain_is_less_sure():
    pair = answers(0, 0.1, 0.2)
    plain, crossed = (judge(*pair, GateSettings(), each).comparison for each in (False, True))
    gain = plain.candidate - plain.incumbent
    assert gain - crossed.lower_bound == pytest.approx(2**0.5 * (gain - plain.lower_bound), abs=0.001)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"margin": 0.2}, "margin of 0.2"),
        ({"min_recall": 0.7}, "under its floor"),
        ({"min_rows": 61}, "only 60 rows"),
    ],
)
def test_a_first_version_is_held_by_each_limit(options, reason):
    verdict = judge_against_chance(counted(26, 10, 9, 15), GateSettings(**options))
    assert not verdict.passed
    assert reason in verdict.reason


def test_a_floor_on_an_unknown_label_is_an_error():
    with pytest.raises(ModsiftError, match="did you mean 'flagged'"):
        judge(*answers(0, 0.1, 0.2), GateSettings(min_recall={"flaged": 0.5}))


def test_the_stability_index_is_the_symmetric_kl_divergence():
    before, after = np.array([5000, 3000, 2000]), np.array([200, 300, 500])
    expected = entropy(before, after) + entropy(after, before)
    assert stability_index(before, after) == pytest.approx(expected, rel=0.01)


def _ranked(harmful, harm, sampling=None):
    return Predictions.harmful_or_not(harmful, harm, harm > 0.5, sampling)


@pytest.mark.parametrize("seed", range(5))
def test_the_weighted_auroc_equals_scikit_learns_and_its_error_a_bootstraps(seed):
    random = np.random.default_rng(seed)
    harmful, weights = random.random(400) < 0.2, random.choice([1.0, 4.0], 400)
    ours, theirs = (harmful * strength + random.normal(size=400).round(1) for strength in (1.5, 1))
    ranking = Ranking.of(ours, theirs, harmful, weights)

    def areas(counts):
        return [roc_auc_score(harmful, each, sample_weight=weights * counts) for each in (ours, theirs)]

    assert ranking[:2] == pytest.approx(areas(1))
    gains = [np.subtract(*areas(random.poisson(size=400))) for _ in range(100)]
    assert ranking.error == pytest.approx(np.std(gains), rel=0.25)


@pytest.mark.parametrize(("strength", "least", "most"), [(0, 0, 0), (1, 0, 2), (3, 90, 100)])
def test_300_decisions_promote_a_better_model_and_no_worse_one(strength, least, most):
    random, passed = np.random.default_rng(0), 0
    harmful = np.arange(300) < 25
    for _ in range(100):
        ours, theirs = (expit(harmful * each + random.normal(size=300) - 1.5) for each in (strength, 1.5))
        passed += judge_out_of_fold(_ranked(harmful, ours), _ranked(harmful, theirs), GateSettings()).passed
    assert least <= passed <= most


def test_a_model_that_finds_only_what_is_held_already_loses_once_the_audit_sample_is_weighted():
    held, audited = np.arange(400) < 200, np.arange(400) >= 200
    harmful = np.arange(400) % 200 < np.where(held, 80, 20)
    ours, theirs = (np.where(harmful, np.where(finds, 0.9, 0.05), 0.1) for finds in (held, audited))
    for sampling, passes in ((None, True), (np.where(held, 1.0, 20), False)):
        both = _ranked(harmful, ours, sampling), _ranked(harmful, theirs, sampling)
        assert judge_out_of_fold(*both, GateSettings()).passed == passes
