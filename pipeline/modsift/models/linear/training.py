"""The training of linear: one regression for each label."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import average_precision_score
from tqdm import tqdm

from modsift.core.arrays import Targets
from modsift.models.linear.model import Classifier, Features, Settings
from modsift.models.protocol import Fitted, TrainingData

MAX_EXACT_CELLS = 20_000_000
"""The limit of the exact solver, about 80,000 short comments. It copies each cell into 28 bytes, and needs
more passes as the rows grow. Averaged gradient descent needs no copy, and no more passes."""
_PASSES = 5

Split = tuple[csr_array, Targets, Targets]
"""The features, one label's targets, and where they are known."""


def _regression(c: float, features: csr_array, y_true: Targets, known: Targets, settings: Settings) -> Any:
    if features.nnz <= MAX_EXACT_CELLS:
        # The dual problem is the quicker one for rows of unit length, and is slow for raw counts.
        return LogisticRegression(
            C=c,
            class_weight="balanced",
            solver="liblinear",
            dual=settings.features == "tfidf",
            max_iter=1000,
            random_state=settings.seed,
        ).fit(features if known.all() else features[known], y_true[known])
    sample = features[:1000]
    step = sample.shape[0] / max(sample.power(2).sum(), 1e-12)  # one over a row's squared length
    balance = known * np.where(y_true, 1 / y_true.sum(), 1 / (known & ~y_true).sum()) * known.sum() / 2
    return SGDClassifier(
        "log_loss",
        alpha=1 / (c * known.sum()),
        learning_rate="constant",
        eta0=step * min(c, 1) / balance.max() ** 0.5,
        average=len(y_true),
        max_iter=_PASSES,
        tol=None,
        random_state=settings.seed,
    ).fit(features, y_true, sample_weight=balance)


def _fit_label(train: Split, validation: Split, settings: Settings) -> tuple[float, Any]:
    """Return the `c` that ranks the validation rows best, and its regression."""
    features, y_true, known = validation

    def merit(candidate: tuple[float, Any]) -> float:
        scores = candidate[1].decision_function(features)
        return average_precision_score(y_true[known], scores[known]) if y_true.any() else 0

    return max(((c, _regression(c, *train, settings)) for c in settings.c), key=merit)


def fit(settings: Settings, data: TrainingData) -> Fitted:
    features = Features.fit(data.train.docs, settings)
    splits = [(features(rows.docs), rows.targets, rows.known) for rows in (data.train, data.validation)]
    chosen, regressions = [], []
    for k in tqdm(data.space.decided, desc="linear", unit=" labels", leave=False, disable=None):
        train, validation = ((matrix, targets[:, k], known[:, k]) for matrix, targets, known in splits)
        c, regression = _fit_label(train, validation, settings)
        chosen.append(c)
        regressions.append(regression)
    arrays = features.arrays | {
        "weights": np.vstack([each.coef_ for each in regressions]).T.astype(np.float32),
        "bias": np.concatenate([each.intercept_ for each in regressions]),
    }
    return Fitted.supervised(Classifier(data.space, features, arrays), data, c=chosen)
