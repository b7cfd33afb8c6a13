"""Which model wins, whether its lead is real, and what its band does."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest, bootstrap

from helpers import SPACES, macro_f1
from modsift.bundle.band import Band
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.evaluation.band import BandOutcome, Misses
from modsift.evaluation.metrics import EvaluateSettings, measure
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.report.terminal import show_results
from modsift.evaluation.run import Answers, RunMetrics, best_model, lead_of, verdict

SETTINGS = EvaluateSettings(bootstrap_samples=300)
TRUTH = np.arange(600) % 3 == 0


def rows(wrong, truth=TRUTH):
    y_true, y_pred = (
        np.column_stack([~each, each]) for each in (truth, truth ^ np.isin(range(len(truth)), wrong))
    )
    return Predictions(DecisionRule(SPACES["binary"]), y_true, np.ones_like(y_true), y_pred * 1.0, y_pred)


def compared(truth=TRUTH, **wrong):
    """Each model is wrong on some test rows. The first is the best on validation data."""
    results, answers = {}, {}
    for rank, (model, test) in enumerate((model, rows(each, truth)) for model, each in wrong.items()):
        majority = test.majority(test.y_true, test.known)
        found = measure(test, SETTINGS)
        results[model] = RunMetrics(
            labels_read=1,
            test=found,
            validation=found.model_copy(update={"macro_f1": 0.9 - rank / 10}),
            majority=measure(majority, EvaluateSettings(bootstrap_samples=1)),
        )
        answers[model] = Answers.of(test, majority)
    return results, answers, SETTINGS


def test_a_small_lead_is_real_where_the_intervals_overlap():
    results, *_ = given = compared(a=range(100), weak=range(200), b=range(115))
    assert results["a"].test.intervals["macro_f1"][0] < results["b"].test.intervals["macro_f1"][1]
    assert verdict(*given).headline == "a wins, and its lead over b is real."

    columns = [TRUTH, *(rows(range(wrong)).y_pred[:, 1] for wrong in (100, 115))]
    expected = bootstrap(
        columns,
        lambda y, a, b: macro_f1(y, a) - macro_f1(y, b),
        paired=True,
        method="percentile",
        n_resamples=500,
        rng=0,
    )
    lead = lead_of(*given)
    assert lead.gain == pytest.approx(0.025, abs=0.002)
    assert (lead.low, lead.high) == pytest.approx(expected.confidence_interval, abs=0.004)


@pytest.mark.parametrize(
    ("models", "headline"),
    [
        (
            {"a": range(100), "b": range(100, 215)},
            "a wins, but it has no sure lead: the gap to b may be chance.",
        ),
        ({"a": range(100), "b": range(100)}, "a wins, but it has no sure lead: the gap to b may be chance."),
        ({"a": range(115), "b": range(100)}, "a wins, but b is really better on the test comments."),
        ({"a": range(100)}, "a is the only model, and its lead over the majority baseline is real."),
        (
            {"truth": TRUTH[:12], "a": [], "b": range(6)},
            "a wins, but there are too few test comments to tell if it really leads.",
        ),
        (
            {"truth": np.arange(200) < 4, "a": [], "b": range(30)},
            "a wins, but there are too few test comments to tell if it really leads.",
        ),
    ],
)
def test_validation_data_names_the_winner_and_test_data_judges_its_lead(models, headline):
    assert verdict(*compared(**models)).headline == headline


def test_models_that_were_evaluated_on_other_rows_are_not_paired():
    results, answers, _ = compared(a=range(10), b=range(20))
    answers["b"] = compared(TRUTH[:50], b=[])[1]["b"]
    assert verdict(results, answers, SETTINGS).grounds.endswith("run: modsift run")


def held_out(size, wrong, crossed=False, truth=TRUTH):
    """Return a run that is wrong on some of this many held-out rows."""
    found = measure(rows(range(wrong), truth[:size]), SETTINGS)
    return RunMetrics(
        labels_read=1,
        test=found,
        validation=found,
        majority=found,
        cross_validated=found if crossed else None,
    )


def shown(results, capsys):
    """Return what the terminal prints, and the last cell of each model's row."""
    show_results("d", results, verdict(results, {}, SETTINGS), [], Path("none"))
    lines = (printed := capsys.readouterr().out).splitlines()
    cells = [re.split(r" +1 +", line.strip()) for line in lines if line.split()[:1] in [[m] for m in results]]
    return printed, {each[0].split()[0]: each[1] for each in cells if each[1:]}


def test_a_lucky_figure_on_few_rows_does_not_stand_beside_the_winners(capsys):
    results = {"lucky": held_out(6, 0), "frozen": held_out(60, 20, crossed=True)}
    printed, cells = shown(results, capsys)
    assert cells == {"lucky": "too few", "frozen": f"{results['frozen'].held_out.macro_f1:.3f}"}
    assert f"It has the highest held-out macro-F1, {cells['frozen']}." in printed
    assert "6 validation rows are too few" in printed and "frozen *" in printed


@pytest.mark.parametrize(("wrong", "winner"), [(36, "frozen"), (10, "other")])
def test_beside_a_cross_validated_model_the_table_shows_the_low_end_that_competes(capsys, wrong, winner):
    results = {"other": held_out(200, wrong), "frozen": held_out(600, 120, crossed=True)}
    assert results["other"].held_out.macro_f1 > results["frozen"].held_out.macro_f1
    cells = shown(results, capsys)[1]
    assert cells["other"] == f"{results['other'].validation.intervals['macro_f1'][0]:.3f}"
    assert max(cells, key=cells.get) == best_model(results) == winner


def test_with_one_class_of_several_absent_the_auroc_names_the_winner(capsys):
    y_true = np.eye(3, dtype=bool)[np.arange(60) % 2]
    results = {}
    for model, noise in {"worse": 3, "better": 1.2}.items():
        scores = y_true + noise * np.random.default_rng(0).random(y_true.shape)
        scores /= scores.sum(axis=1, keepdims=True)
        found = measure(
            Predictions.of(DecisionRule(SPACES["multiclass"]), y_true, y_true | True, scores), SETTINGS
        )
        results[model] = RunMetrics(labels_read=1, test=found, validation=found, majority=found)
    printed, cells = shown(results, capsys)
    assert best_model(results) == "better"
    assert f"It has the highest validation AUROC, {cells['better']}." in printed
    assert "No test row has the label 'spam'" in printed


def test_on_rows_of_one_class_no_model_wins_and_the_first_is_served(capsys):
    results = {model: held_out(40, wrong, truth=TRUTH & False) for model, wrong in {"a": 9, "b": 0}.items()}
    printed, cells = shown(results, capsys)
    assert (best_model(results), cells) == ("a", {"a": "n/a", "b": "n/a"})
    assert printed.startswith("d: No model wins") and "No test row is flagged" in printed


def test_a_model_with_only_its_band_set_by_hand_is_served_and_competes_by_macro_f1():
    results, answers, _ = compared(a=range(10), b=range(100))
    results["b"].set_by_hand = True
    found = verdict(results, answers, SETTINGS)
    assert (found.headline, best_model(results)) == ("a wins, and its lead over b is real.", "b")
    assert "validation macro-F1" in found.grounds


def outcome(prevalence=0.2, **band):
    harm = np.repeat([0.1, 0.5, 0.9, 0.1, 0.5, 0.9], [50, 28, 2, 2, 8, 10])
    y_true = np.eye(2, dtype=bool)[np.repeat([0, 1], [80, 20])]
    rule = DecisionRule(
        SPACES["binary"],
        DecisionSettings(prevalence=prevalence, band=band),
        {"flagged": 0.5},
        Band(review=[0.3], remove=[0.8]),
    )
    return BandOutcome.of(
        Predictions.of(rule, y_true, y_true | True, np.column_stack([1 - harm, harm])), "test"
    )


def test_a_band_says_what_it_catches_and_misses_and_warns_with_counts():
    assert outcome().describe() == (
        "Of the test traffic, 36.0% goes to people and 12.0% is removed. "
        "Of the harmful comments, 50.0% are removed, 40.0% are reviewed and 10.0% are missed "
        "(95% interval 1% to 32%, from 20 of them). "
        "Its removal threshold was set by hand, so nothing proves its precision."
    )
    unstated = outcome(prevalence=None)
    assert "3.9% is removed" in unstated.describe() and "if 3% of comments are harmful" in unstated.describe()
    assert "That is 38.2%, when they are weighted" in unstated.precision_warning()
    assert "--prevalence" in unstated.workload_warning()
    assert "removes 10 harmful and 2 harmless. That is 83.3%" in outcome().precision_warning()
    assert "--review-budget" in outcome().workload_warning()
    assert "over the budget of 5%" in outcome(review_budget="5%").workload_warning()
    content = outcome(review_budget=0.4, precision=0.8)
    assert (content.workload_warning(), content.precision_warning()) == (None, None)


@pytest.mark.parametrize(("missed", "rows"), [(0, 1), (1, 1), (0, 14), (7, 14), (14, 14), (77, 120)])
def test_the_interval_of_the_missed_share_is_clopper_and_pearsons(missed, rows):
    found = Misses.of(np.arange(rows) < missed, np.full(rows, 0.03 / rows))
    assert (found.low, found.high) == pytest.approx(tuple(binomtest(missed, rows).proportion_ci()), abs=1e-6)


def test_a_few_heavy_rows_widen_the_interval_of_the_missed_share():
    missed = np.arange(100) < 50
    even, uneven = Misses.of(missed, np.ones(100)), Misses.of(missed, np.tile([50.0] + [1] * 24, 4))
    assert uneven.low < even.low - 0.1 and uneven.high > even.high + 0.1


def test_a_miss_that_would_print_as_the_aim_itself_gets_no_warning():
    near, short = (outcome().model_copy(update={"precision": each}) for each in (0.9496, 0.9494))
    assert near.precision_aim == 0.95
    assert near.precision_warning() is None
    assert "That is 94.9%" in short.precision_warning()
