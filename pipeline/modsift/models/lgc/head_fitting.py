"""Fit a two-class classifier with scikit-learn, and keep it as plain arrays for `head.probability`."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from modsift.models.lgc.settings import Settings
from modsift.models.storage import Arrays

SVM_GAMMA = 0.5


def fit_estimator(settings: Settings, features: NDArray[np.float64], truth: NDArray[np.bool_]) -> Any:
    seed, depth = settings.seed, settings.depth
    estimator = {
        "logistic": LogisticRegression(C=100, max_iter=1000),
        "mlp": MLPClassifier((32,), learning_rate_init=0.01, random_state=seed),
        "naive-bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(max_depth=depth, random_state=seed),
        "svm": SVC(gamma=SVM_GAMMA),
        "boosting": GradientBoostingClassifier(
            n_estimators=settings.trees, max_depth=depth, init="zero", random_state=seed
        ),
    }[settings.classifier]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(features, truth, sample_weight=compute_sample_weight("balanced", truth))


def _forest(trees: list[Any], values: list[NDArray[np.float64]]) -> Arrays:
    """Join trees into one table of nodes, in which a leaf has the children -1."""
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = [np.stack([tree.children_left, tree.children_right], axis=1) for tree in trees]
    return {
        "roots": roots,
        "children": np.vstack(
            [np.where(each < 0, -1, each + root) for each, root in zip(children, roots, strict=True)]
        ),
        "feature": np.concatenate([tree.feature.clip(0) for tree in trees]),
        "cut": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate(values),
    }


def export(estimator: Any) -> Arrays:
    match estimator:
        case LogisticRegression():
            return {"weights": estimator.coef_[0], "bias": estimator.intercept_}
        case MLPClassifier():
            (inner, outer), (inner_bias, bias) = estimator.coefs_, estimator.intercepts_
            return {"inner": inner, "inner_bias": inner_bias, "weights": outer[:, 0], "bias": bias}
        case GaussianNB():
            # scikit-learn's own floor is relative, and so 0 where no seed shares a token with another.
            return {
                "mean": estimator.theta_,
                "variance": estimator.var_.clip(1e-12),
                "prior": estimator.class_prior_,
            }
        case SVC():
            return {
                "support": estimator.support_vectors_,
                "gamma": np.array(estimator.gamma),
                "weights": estimator.dual_coef_[0],
                "bias": estimator.intercept_,
            }
        case DecisionTreeClassifier():
            return _forest([estimator.tree_], [estimator.tree_.value[:, 0, 1]])
        case _:
            trees = [each.tree_ for each in estimator.estimators_[:, 0]]
            return _forest(trees, [estimator.learning_rate * tree.value[:, 0, 0] for tree in trees])
