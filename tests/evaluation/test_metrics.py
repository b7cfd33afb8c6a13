import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import bootstrap
from sklearn import metrics as sk

from helpers import SPACES, macro_f1, toy
from modsift.evaluation.metrics import majority, measure
from modsift.evaluation.plots import plot_data
from modsift.evaluation.settings import EvaluateSettings
from modsift.models.scores import decide

QUICK = EvaluateSettings(bootstrap_samples=2, false_positive_rate=0.1)


def example(task, seed, rows=80):
    space, truth = SPACES[task], toy(task, rows, seed)[1]
    scores = (np.random.default_rng(seed + 1).random(truth.shape) * 0.7 + 0.3 * truth).round(1)  # with ties
    return truth, decide(scores, dict.fromkeys(space.labels, 0.5), space), scores, space


def recall_at(truth, scores, rate):
    fallout, recall, _ = sk.roc_curve(truth, scores, drop_intermediate=False)
    return recall[fallout <= rate].max()


@settings(max_examples=30)
@given(st.sampled_from(list(SPACES)), st.integers(0, 1000))
def test_figures_equal_scikit_learn(task, seed):
    truth, chosen, scores, space = example(task, seed)
    result = measure(truth, chosen, scores, space, QUICK)
    columns = [(truth[:, k], scores[:, k]) for k in space.decided]
    expected = {
        "accuracy": sk.accuracy_score(truth, chosen),
        "macro_f1": sk.f1_score(truth, chosen, average="macro"),
        "weighted_f1": sk.f1_score(truth, chosen, average="weighted"),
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
        per_class, sk.precision_recall_fscore_support(truth, chosen, zero_division=0), atol=1e-6
    )


def test_intervals_agree_with_scipy():
    truth, chosen, scores, space = example("binary", 0, rows=300)
    result = measure(truth, chosen, scores, space, EvaluateSettings(bootstrap_samples=4000))
    for name, figure, given_values in (
        ("macro_f1", lambda a, b: macro_f1(a > 0, b > 0), chosen),
        ("auroc", lambda a, b: (1 + np.sign(b[a > 0, None] - b[a == 0]).mean()) / 2, scores),
    ):
        pair = (truth[:, 1], given_values[:, 1])
        expected = bootstrap(pair, figure, paired=True, n_resamples=1000, method="percentile", rng=0)
        assert result["intervals"][name] == pytest.approx(list(expected.confidence_interval), abs=0.008)


def test_the_majority_comes_from_training():
    training, truth = np.eye(2, dtype=bool)[[1, 1, 0]], np.eye(2, dtype=bool)[[0, 0, 0, 1]]
    result = measure(truth, *majority(training, 4, SPACES["binary"]), SPACES["binary"], QUICK)
    assert (result["accuracy"], result["macro_f1"], result["auroc"]) == (0.25, 0.2, 0.5)


def test_undefined_figures_are_none():
    truth = np.eye(2, dtype=bool)[[0, 0]]
    result = measure(truth, truth, truth * 1.0, SPACES["binary"], QUICK)
    assert (result["accuracy"], result["auroc"], result["intervals"]["auroc"]) == (1, None, [None, None])


def test_the_roc_plot_has_the_area_of_the_figure():
    truth, chosen, scores, space = example("binary", 0)
    points = plot_data(truth, chosen, scores, space)["roc"]
    area = sk.auc([point["false_positive_rate"] for point in points], [point["recall"] for point in points])
    assert area == pytest.approx(sk.roc_auc_score(truth[:, 1], scores[:, 1]))
