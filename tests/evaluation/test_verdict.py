"""Which model wins, whether its lead is real, and what its band does."""

import numpy as np
import pytest
from scipy.stats import bootstrap

from helpers import SPACES, macro_f1
from modsift.bundle.band import Band
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.evaluation.band import BandOutcome
from modsift.evaluation.metrics import measure
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.run import RunMetrics
from modsift.evaluation.settings import EvaluateSettings
from modsift.evaluation.verdict import Answers, lead_of, verdict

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
    ],
)
def test_validation_data_names_the_winner_and_test_data_judges_its_lead(models, headline):
    assert verdict(*compared(**models)).headline == headline


def test_models_that_were_evaluated_on_other_rows_are_not_paired():
    results, answers, _ = compared(a=range(10), b=range(20))
    answers["b"] = compared(TRUTH[:50], b=[])[1]["b"]
    assert verdict(results, answers, SETTINGS).grounds.endswith("run: modsift run")


def outcome(**band):
    harm = np.repeat([0.1, 0.5, 0.9, 0.1, 0.5, 0.9], [50, 28, 2, 2, 8, 10])
    y_true = np.eye(2, dtype=bool)[np.repeat([0, 1], [80, 20])]
    rule = DecisionRule(
        SPACES["binary"], DecisionSettings(band=band), {"flagged": 0.5}, Band(review=[0.3], remove=[0.8])
    )
    return BandOutcome.of(
        Predictions.of(rule, y_true, y_true | True, np.column_stack([1 - harm, harm])), "test"
    )


def test_a_band_says_what_it_catches_and_misses_and_warns_with_counts():
    assert outcome().describe() == (
        "Of the test traffic, 36.0% goes to people and 12.0% is removed. "
        "Of the harmful comments, 50.0% are removed, 40.0% are reviewed and 10.0% are missed."
    )
    assert "removes 10 harmful and 2 harmless. That is 83.3%" in outcome().precision_warning()
    assert "--review-budget" in outcome().workload_warning()
    assert "over the budget of 5%" in outcome(review_budget="5%").workload_warning()
    content = outcome(review_budget=0.4, precision=0.8)
    assert (content.workload_warning(), content.precision_warning()) == (None, None)


def test_a_miss_that_would_print_as_the_aim_itself_gets_no_warning():
    near, short = (outcome().model_copy(update={"precision": each}) for each in (0.9496, 0.9494))
    assert near.precision_aim == 0.95
    assert near.precision_warning() is None
    assert "That is 94.9%" in short.precision_warning()
