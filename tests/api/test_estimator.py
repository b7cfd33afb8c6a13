"""`modsift.Classifier` in scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import modsift
from helpers import OLD_EXPORT, QUICK, toy

TEXTS, LABELS = map(list, zip(*OLD_EXPORT[:240], strict=True))


@pytest.mark.parametrize("scoring", ["f1_macro", "roc_auc"])
def test_cross_validation(scoring):
    scores = cross_val_score(modsift.Classifier(), TEXTS, LABELS, cv=3, scoring=scoring, error_score="raise")
    assert scores.min() > 0.9


def test_a_grid_over_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame["body"]), modsift.Classifier("linear"))
    grid = {"classifier__settings__min_count": [2, 3], "classifier__recall": [None, 0.99]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(
        pd.DataFrame({"body": TEXTS}), LABELS
    )
    best = search.best_estimator_[-1].model_
    assert best.manifest.settings["min_count"] == search.best_params_["classifier__settings__min_count"]
    assert search.predict(pd.DataFrame({"body": ["zebra fool a post", "zebra a post"]})).tolist() == [
        "rude",
        "ok",
    ]


@pytest.mark.parametrize(
    "classes", [(0, 1), (True, False), (-1, 1), ("ok", "not ok"), ("cat", "dog"), (10, 2), (0.0, 1.0)]
)
def test_classes_keep_their_type_and_order(classes):
    y = np.array([classes[label == "rude"] for label in LABELS])
    fitted = modsift.Classifier("linear").fit(pd.Series(TEXTS), y)
    assert fitted.classes_.tolist() == sorted(classes)
    assert fitted.predict(TEXTS).dtype == y.dtype and fitted.score(TEXTS, y) > 0.95
    assert (fitted.classes_[fitted.predict_proba(TEXTS).argmax(axis=1)] == y).mean() > 0.95


@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_several_labels(task):
    texts, targets = toy(task, 400, 0)
    y = targets.argmax(axis=1) if task == "multiclass" else targets.astype(int)
    assert cross_val_score(modsift.Classifier("linear"), texts, y, cv=2, error_score="raise").min() > 0.9


def test_it_is_cloned_and_pickled_with_a_network():
    estimator = modsift.Classifier("lstm", settings=QUICK["lstm"])
    assert is_classifier(estimator) and clone(estimator).get_params() == estimator.get_params()
    with pytest.raises(NotFittedError):
        estimator.predict(TEXTS)
    restored = pickle.loads(pickle.dumps(estimator.fit(np.array(TEXTS)[:, None], LABELS)))
    np.testing.assert_array_equal(restored.predict_proba(TEXTS), estimator.predict_proba(TEXTS))


def test_a_dozen_rows_are_enough_to_fit():
    assert modsift.Classifier().fit(TEXTS[:12], LABELS[:12]).predict_proba(TEXTS[:3]).shape == (3, 2)


@pytest.mark.parametrize(
    ("texts", "y"),
    [(TEXTS, LABELS[1:]), (TEXTS, ["ok"] * 240), ("one text", LABELS), (TEXTS, np.linspace(0, 1, 240))],
)
def test_bad_input_is_a_value_error(texts, y):
    with pytest.raises(ValueError):
        modsift.Classifier().fit(texts, y)
