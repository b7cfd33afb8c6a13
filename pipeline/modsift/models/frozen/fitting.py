"""Fitting the regression, with each kind of feature on a scale of its own."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Scores
from modsift.data.space import LabelSpace
from modsift.models.frozen.features import Inputs
from modsift.models.frozen.head import Head
from modsift.models.protocol import Labelled
from modsift.models.regression import fit_regression
from modsift.text.vocabulary import smooth_idf

Rows = NDArray[np.intp]


class Mix(NamedTuple):
    """The prior variance of the log-odds that each kind of feature adds, and a borrowed row's weight."""

    vectors: float = 1.5
    terms: float = 1.5
    form: float = 0.1
    prior: float = 0.6
    borrowed: float = 0


@dataclass(frozen=True)
class Problem:
    inputs: Inputs
    rows: Labelled
    space: LabelSpace

    def fit(self, at: Rows, mix: Mix) -> Head:
        """Fit on some rows. The means, spreads and frequencies are theirs too."""
        weights = np.where(self.rows.marked("borrowed")[at], mix.borrowed, 1)
        at, weights = at[weights > 0], weights[weights > 0]
        inputs = self.inputs.take(at)
        mean, scale = inputs.dense.mean(axis=0), np.zeros(inputs.dense.shape[1], dtype=np.float32)
        # A measure of form has its scale already, and may not vary at all in a few rows.
        spread = np.where(inputs.blocks == "form", 1, inputs.dense.std(axis=0).clip(1e-3))
        for name in set(inputs.blocks):
            columns = inputs.blocks == name
            scale[columns] = np.sqrt(getattr(mix, name) / columns.sum()) / spread[columns]
        holding = np.bincount(inputs.counts.indices, minlength=inputs.counts.shape[1])
        idf, stretch = smooth_idf(holding, len(at)) * (holding > 0), np.float32(np.sqrt(mix.terms))
        (used,) = holding.nonzero()
        found = fit_regression(
            (inputs.dense - mean) * scale,
            inputs.tf_idf(idf)[:, used] * stretch,
            self.rows.targets[at],
            np.where(self.rows.known[at], weights[:, None], 0.0),
            self.space,
        )
        dense, terms = found.dense * scale[:, None], np.zeros((len(idf), len(found.bias)), dtype=np.float32)
        terms[used] = found.sparse * stretch
        return Head(dense, terms, found.bias - mean.astype(np.float64) @ dense, idf)

    def scores(self, folds: list[tuple[Rows, Rows]], mix: Mix) -> Scores:
        """Return the scores of each fold's second rows, one fold after another, from a fit on its first."""
        return np.vstack([self.fit(at, mix)(self.inputs.take(held), self.space) for at, held in folds])
