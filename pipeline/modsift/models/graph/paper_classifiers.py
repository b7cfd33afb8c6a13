"""The scores of the paper's five classifiers, from stored arrays."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from modsift.core.arrays import Floats
from modsift.models.storage import Arrays


def _forest_sum(head: Arrays, features: Floats) -> Floats:
    rounded = features.astype(np.float32)  # as scikit-learn's trees compare them
    nodes = np.tile(head["roots"], (len(features), 1))
    while (inner := head["children"][nodes, 0] >= 0).any():
        right = np.take_along_axis(rounded, head["feature"][nodes], axis=1) > head["cut"][nodes]
        nodes = np.where(inner, head["children"][nodes, right.astype(int)], nodes)
    return head["value"][nodes].sum(axis=1)


def probability(classifier: str, head: Arrays, features: Floats) -> Floats:
    """Return the positive class's score. An SVM's is the logistic function of its margin."""
    match classifier:
        case "tree":
            return _forest_sum(head, features)
        case "boosting":
            return expit(_forest_sum(head, features))
        case "naive-bayes":
            misfit = (features[:, None] - head["mean"]) ** 2 / head["variance"] + np.log(head["variance"])
            joint = np.log(head["prior"]) - misfit.sum(axis=2) / 2
            return expit(joint[:, 1] - joint[:, 0])
        case "mlp":
            features = np.maximum(features @ head["inner"] + head["inner_bias"], 0)
        case "svm":
            features = np.exp(-head["gamma"] * cdist(features, head["support"], "sqeuclidean"))
    return expit(features @ head["weights"] + head["bias"])
