"""Training rows whose label is probably wrong."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from modsift.core.arrays import Scores, Targets
from modsift.data.space import LabelSpace
from modsift.models.calibration import calibrate, fit_calibration
from modsift.models.scores import from_one_vs_rest

FOLDS = 5
MAX_PLAUSIBILITY = 0.25
"""A label that is given a higher probability than this is no suspect."""


def second_opinion(
    features: csr_array, y_true: Targets, known: Targets, folds: NDArray[np.intp], space: LabelSpace
) -> Scores:
    """Return each row's probabilities from a regression that did not see its fold.

    The dataset's own models have learned the wrong labels along with the right ones, so they cannot be asked.
    """
    scores = np.full((len(y_true), len(space.decided)), 0.5)
    for column, k in enumerate(space.decided):
        for held in (folds == fold for fold in np.unique(folds)):
            if 0 < y_true[rest := known[:, k] & ~held, k].sum() < rest.sum():
                regression = LogisticRegression(C=10, solver="liblinear", random_state=0).fit(
                    features[rest], y_true[rest, k]
                )
                scores[held, column] = regression.predict_proba(features[held])[:, 1]
    raw = from_one_vs_rest(scores, space)
    return calibrate(raw, fit_calibration(raw, y_true, known, np.ones(len(y_true)), space), space)


def suspects(scores: Scores, y_true: Targets, known: Targets, space: LabelSpace) -> NDArray[np.intp]:
    """Return the rows with an implausible label, the least plausible first."""
    if not space.exclusive:
        plausibility = np.where(known, np.where(y_true, scores, 1 - scores), 1).min(axis=1)
    else:
        # Against the likeliest rival alone, so that many classes do not make every label a suspect.
        plausibility = scores[y_true] / (scores[y_true] + np.where(y_true, 0, scores).max(axis=1))
    order = np.argsort(plausibility, kind="stable")
    return order[plausibility[order] <= MAX_PLAUSIBILITY]
