"""Fitting the context's regression, and how much it counts beside the text."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from modsift.core.arrays import Floats
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.calibration import logits_of
from modsift.models.context.model import ContextModel, Terms, input_names
from modsift.models.ensemble import fit_stack
from modsift.models.folds import assign_folds, held_out
from modsift.models.protocol import Fitted, Labelled, TrainingData
from modsift.text.vocabulary import Docs

_FOLDS, _MAX_TRUST = 5, 50


def _regression(terms: csr_array, rows: Labelled, space: LabelSpace) -> Floats:
    """Return terms-by-labels weights. A label that these rows cannot teach gets none."""
    weights = np.zeros((terms.shape[1], len(space.labels)))
    for k in space.decided:
        known = rows.known[:, k]
        if 0 < rows.targets[known, k].sum() < known.sum():
            regression = LogisticRegression(max_iter=1000).fit(terms[known], rows.targets[known, k])
            weights[:, k] = regression.coef_[0]
    return weights


def _unseen_evidence(terms: csr_array, rows: Labelled, held: Labelled, space: LabelSpace) -> Floats:
    """Return the evidence for `held`, which are the first of `rows`, each from a regression without it."""
    count = len(held.targets)
    folds = np.full(len(rows.targets), -1)
    folds[:count] = assign_folds(held.targets, _FOLDS, held.groups, held.keys)
    evidence = np.zeros(rows.targets.shape)
    for out in held_out(folds):
        if not out.all():
            logits = terms @ _regression(terms[~out], rows.take(np.flatnonzero(~out)), space)
            evidence[out] = logits[out] - logits[~out].mean(axis=0)
    return evidence[:count]


def fit_context(
    data: TrainingData, fitted: Fitted, tokens: Callable[[Sequence[str]], Docs]
) -> tuple[ContextModel, Floats]:
    """Return the model, and each held-out row's evidence from a regression that did not see that row.

    It reads only the labels that the text's model read. How far it is trusted is fitted on the held-out rows.
    """
    held, space = fitted.held_out, data.space
    others = ~np.isin(data.train.positions, held.positions) & (fitted.labels_read >= len(data.train.docs))
    rows = held.join(data.train.take(np.flatnonzero(others)))
    context = data.context.take(rows.positions)
    parents = None if context.parents is None else tokens(context.parents)
    features = context.features or {}
    terms = Terms.fit(parents, features, data.decimal_marks)
    if not terms.names:
        raise ModsiftError(
            "No word of the context, and no value of a feature, occurs in two rows. Leave them out."
        )
    blocks = terms.matrices(parents, features)
    matrix = sum(blocks[1:], start=blocks[0])

    evidence = _unseen_evidence(matrix, rows, held, space)
    both = np.stack([logits_of(fitted.scores, space), evidence], axis=2)
    of_text, of_context = fit_stack(both, held, space)[:2]
    trust = of_context / max(of_text, of_context / _MAX_TRUST, 1e-9)

    weights, names = trust * _regression(matrix, rows, space), input_names(parents, features)
    means = {name: (block @ weights).mean(axis=0).tolist() for name, block in zip(names, blocks, strict=True)}
    return ContextModel(terms=terms, weights=weights.round(6).tolist(), means=means), trust * evidence
