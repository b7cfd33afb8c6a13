"""The two-class classifier on the propagated scores. It is stored as arrays, so a bundle needs no pickle."""

import warnings
from typing import Any

from scipy.special import expit

from modsift.core.arrays import Floats, Mask
from modsift.models.graph.lgc_settings import Settings
from modsift.models.storage import Arrays


def fit_balanced(estimator: Any, features: Floats, y_true: Mask) -> Any:
    from sklearn.exceptions import ConvergenceWarning  # scoring does not load scikit-learn
    from sklearn.utils.class_weight import compute_sample_weight

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(features, y_true, sample_weight=compute_sample_weight("balanced", y_true))


def fit_head(settings: Settings, features: Floats, y_true: Mask) -> Arrays:
    if settings.classifier != "logistic":
        from modsift.models.graph.paper_classifier_fitting import export, new_estimator

        return export(fit_balanced(new_estimator(settings), features, y_true))
    from sklearn.linear_model import LogisticRegression

    fitted = fit_balanced(LogisticRegression(C=100, max_iter=1000), features, y_true)
    return {"weights": fitted.coef_[0], "bias": fitted.intercept_}


def probability(classifier: str, head: Arrays, features: Floats) -> Floats:
    """Return the positive class's score."""
    if classifier != "logistic":
        from modsift.models.graph import paper_classifiers as classifiers

        return classifiers.probability(classifier, head, features)
    return expit(features @ head["weights"] + head["bias"])
