import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import bootstrap
from sklearn import metrics as sk

from helpers import SPACES, macro_f1, toy
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.evaluation.metrics import EvaluateSettings, Metrics, measure
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.report.details import plot_data

QUICK = EvaluateSettings(bootstrap_samples=2, false_positive_rate=0.1)


def predictions(task, y_true, scores):
    rule = DecisionRule(SPACES[task], thresholds=dict.fromkeys(SPACES[task].labels, 0.5))
    return Predictions.of(rule, y_true, np.ones_like(y_true), scores)


def example(task, seed, rows=80):
    y_true = toy(task, rows, seed)[1]
    scores = (np.random.default_rng(seed + 1).random(y_true.shape) * 0.7 + 0.3 * y_true).round(1)  # with ties
    return y_true, (rows := predictions(task, y_true, scores)).y_pred, scores, rows


def recall_at(y_true, scores, rate):
    fallout, recall, _ = sk.roc_curve(y_true, scores, drop_intermediate=False)
    return recall[fallout <= rate].max()


@settings(max_examples=30)
@given(st.sampled_from(list(SPACES)), st.integers(0, 1000))
def test_metrics_equal_scikit_learn(task, seed):
    y_true, y_pred, scores, rows = example(task, seed)
    result = measure(rows, QUICK).model_dump()
    columns = [(y_true[:, k], scores[:, k]) for k in SPACES[task].decided]
    expected = {
        "accuracy": sk.accuracy_score(y_true, y_pred),
        "macro_f1": sk.f1_score(y_true, y_pred, average="macro"),
        "weighted_f1": sk.f1_score(y_true, y_pred, average="weighted"),
        "auroc": np.mean([sk.roc_auc_score(*column) for column in columns]),
        "average_precision": np.mean([sk.average_precision_score(*column) for column in columns]),
        "recall_at_fpr": np.mean([recall_at(*column, 0.1) for column in columns]),
    }
    assert {name: result[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    per_class = [
        [each[name] for each in result["per_class"].values()]
        for name in ("precision", "recall", "f1", "support")
    ]
    np.testing.assert_allclose(
        np.array(per_class, dtype=float),
        sk.precision_recall_fscore_support(y_true, y_pred, zero_division=np.nan),
        atol=1e-6,
    )


def test_intervals_agree_with_scipy():
    y_true, y_pred, scores, rows = example("binary", 0, rows=300)
    result = measure(rows, EvaluateSettings(bootstrap_samples=4000)).model_dump()
    for name, metric, given_values in (
        ("macro_f1", lambda a, b: macro_f1(a > 0, b > 0), y_pred),
        ("auroc", lambda a, b: (1 + np.sign(b[a > 0, None] - b[a == 0]).mean()) / 2, scores),
    ):
        pair = (y_true[:, 1], given_values[:, 1])
        expected = bootstrap(pair, metric, paired=True, n_resamples=1000, method="percentile", rng=0)
        assert result["intervals"][name] == pytest.approx(list(expected.confidence_interval), abs=0.008)


def test_the_majority_comes_from_training():
    training, y_true = np.eye(2, dtype=bool)[[1, 1, 0]], np.eye(2, dtype=bool)[[0, 0, 0, 1]]
    result = measure(
        predictions("binary", y_true, y_true * 1.0).majority(training, np.ones_like(training)), QUICK
    ).model_dump()
    assert (result["accuracy"], result["macro_f1"], result["auroc"]) == (0.25, 0.2, 0.5)


def test_undefined_metrics_are_none():
    y_true = np.eye(2, dtype=bool)[[0, 0]]
    result = measure(predictions("binary", y_true, y_true * 1.0), QUICK).model_dump()
    assert (result["accuracy"], result["auroc"], result["intervals"]["auroc"]) == (1, None, [None, None])


@pytest.mark.parametrize(("label", "absent"), [(0, "flagged"), (1, "ok")])
def test_rows_of_one_class_give_no_f1_and_no_curve(label, absent):
    y_true = np.eye(2, dtype=bool)[[label] * 60]
    found = measure(rows := predictions("binary", y_true, y_true * 1.0), QUICK)
    assert (found.macro_f1, found.weighted_f1, found.intervals["macro_f1"]) == (None, None, [None, None])
    assert found.gap("test row") == f"No test row is {absent}, so those rows give no macro-F1."
    figures = [(each.precision, each.recall, each.f1) for each in found.per_class.values()]
    assert (figures[label], figures[1 - label]) == ((None, 1, None), (None, None, None))
    assert (plot_data(rows)["roc"], plot_data(rows)["precision_recall"]) == ([], [])


@pytest.mark.parametrize(
    ("task", "y_true", "cause"),
    [
        ("multiclass", [[1, 0, 0], [0, 1, 0]], "No row has the label 'spam'"),
        ("multilabel", [[1, 0], [0, 0]], "No row has the label 'spam'"),
        ("multilabel", [[1, 1], [0, 1]], "No row is known to lack the label 'spam'"),
    ],
)
def test_one_absent_label_of_several_leaves_the_others_measured(task, y_true, cause):
    y_true = np.array(y_true * 30, dtype=bool)
    found = measure(predictions(task, y_true, y_true * 1.0), QUICK)
    assert (found.macro_f1, found.per_class["spam"].f1) == (None, None)
    assert (found.auroc, found.per_class["rude"].f1) == (1, 1)
    assert found.gap().startswith(cause)


def test_a_class_that_is_never_predicted_has_no_precision():
    y_true, scores = (np.eye(2)[each] for each in ([0, 0, 0, 1], [0, 0, 0, 0]))
    flagged = measure(predictions("binary", y_true > 0, scores), QUICK).per_class["flagged"]
    assert (flagged.precision, flagged.recall, flagged.f1) == (None, 0, 0)


def test_one_flagged_row_among_many_proves_little():
    y_true = np.eye(2, dtype=bool)[[1] + [0] * 199]
    found = measure(predictions("binary", y_true, y_true * 1.0), EvaluateSettings())
    wilson, of_ok, of_all = (n / (n + 1.959964**2) for n in (1, 199, 200))  # the low end for n right of n
    assert found.intervals["accuracy"] == pytest.approx([of_all, 1], abs=1e-5)
    assert found.per_class["flagged"].f1_interval == pytest.approx([wilson, 1], abs=1e-5)
    assert found.intervals["macro_f1"] == pytest.approx([(of_ok + wilson) / 2, 1], abs=1e-5)
    assert found.intervals["auroc"] == pytest.approx([wilson, 1], abs=1e-5)


def test_a_stored_macro_f1_of_one_class_is_not_shown():
    y_true = np.eye(2, dtype=bool)[[0, 0]]
    stored = measure(predictions("binary", y_true, y_true * 1.0), QUICK).model_dump() | {"macro_f1": 1.0}
    stored["per_class"]["ok"]["f1"] = 1.0
    assert Metrics(**stored).macro_f1 is None


def test_the_roc_plot_has_the_area_of_the_figure():
    y_true, _, scores, rows = example("binary", 0)
    points = plot_data(rows)["roc"]
    area = sk.auc([point["false_positive_rate"] for point in points], [point["recall"] for point in points])
    assert area == pytest.approx(sk.roc_auc_score(y_true[:, 1], scores[:, 1]))


def test_no_false_alarm_among_a_few_heavy_rows_shows_little_of_rare_harm():
    harmful = np.arange(240) < 120
    harm = np.where(np.arange(240) < 60, 0.9, 0.1)
    rule = DecisionRule(SPACES["binary"], DecisionSettings(prevalence=0.03), {"flagged": 0.5})
    y_true = np.column_stack([~harmful, harmful])
    rows = Predictions.of(rule, y_true, np.ones_like(y_true), np.column_stack([1 - harm, harm]))
    found = measure(rows, EvaluateSettings()).per_class["flagged"]
    alarms = 0.97 * (1 - 0.025 ** (1 / 120))  # the most that none of 120 allows
    assert found.f1 == pytest.approx(2 / 3)
    assert found.f1_interval[0] == pytest.approx(0.03 / (0.045 + alarms), abs=1e-5)
