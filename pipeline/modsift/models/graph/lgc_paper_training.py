"""The paper's five classifiers in scikit-learn."""

from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from modsift.core.arrays import Floats
from modsift.models.graph.lgc_settings import Settings
from modsift.models.storage import Arrays

SVM_GAMMA = 0.5


def new_estimator(settings: Settings) -> Any:
    seed, depth = settings.seed, settings.depth
    return {
        "mlp": MLPClassifier((32,), learning_rate_init=0.01, random_state=seed),
        "naive-bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(max_depth=depth, random_state=seed),
        "svm": SVC(gamma=SVM_GAMMA),
        "boosting": GradientBoostingClassifier(
            n_estimators=settings.trees, max_depth=depth, init="zero", random_state=seed
        ),
    }[settings.classifier]


def _forest(trees: list[Any], values: list[Floats]) -> Arrays:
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


def as_arrays(estimator: Any) -> Arrays:
    """Return what `paper_probability` reads of a fitted estimator."""
    match estimator:
        case MLPClassifier():
            (inner, outer), (inner_bias, bias) = estimator.coefs_, estimator.intercepts_
            return {"inner": inner, "inner_bias": inner_bias, "weights": outer[:, 0], "bias": bias}
        case GaussianNB():
            # scikit-learn's own floor is relative, and so 0 where no seed shares a token with another.
            variance = estimator.var_.clip(1e-12)
            return {"mean": estimator.theta_, "variance": variance, "prior": estimator.class_prior_}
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
