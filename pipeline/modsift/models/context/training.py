"""Fitting the context's regression, and how much it counts beside the text."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from modsift.core.arrays import Floats
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.context.model import ContextModel, Terms
from modsift.models.ensemble import evidence as logits_of
from modsift.models.ensemble import fit_stack
from modsift.models.protocol import Fitted, Labelled, TrainingData
from modsift.text.vocabulary import Docs

_FOLDS, _MAX_TRUST = 5, 50


def _regression(terms: csr_array, rows: Labelled, space: LabelSpace) -> Floats:
    """Return terms-by-labels weights. A label that these rows cannot teach gets none."""
    weights = np.zeros((terms.shape[1], len(space.labels)))
    for k in space.decided:
        known = rows.known[:, k]
        if 0 < rows.targets[known, k].sum() < known.sum():
            weights[:, k] = (
                LogisticRegression(max_iter=1000).fit(terms[known], rows.targets[known, k]).coef_[0]
            )
    return weights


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
    parents, features = None if context.parents is None else tokens(context.parents), context.features or {}
    if not (terms := Terms.fit(parents, features)).names:
        raise ModsiftError(
            "No word of the context, and no value of a feature, occurs in two rows. Leave them out."
        )
    matrix = sum((blocks := terms.matrices(parents, features))[1:], start=blocks[0])

    count = len(held.docs)
    fold, evidence = np.arange(len(rows.docs)) % _FOLDS, np.zeros(held.targets.shape)
    fold[count:] = -1
    for out in (fold == each for each in range(min(_FOLDS, count))):
        logits = matrix @ _regression(matrix[~out], rows.take(np.flatnonzero(~out)), space)
        evidence[out[:count]] = logits[out] - logits[~out].mean(axis=0)
    both = np.concatenate([logits_of([fitted.scores], space), evidence[..., None]], axis=2)
    of_text, of_context = fit_stack(both, held, space)[:2]
    trust = of_context / max(of_text, of_context / _MAX_TRUST, 1e-9)

    weights, names = trust * _regression(matrix, rows, space), [*[""] * (parents is not None), *features]
    means = {name: (block @ weights).mean(axis=0).tolist() for name, block in zip(names, blocks, strict=True)}
    return ContextModel(terms=terms, weights=weights.round(6).tolist(), means=means), trust * evidence
