"""Fitting frozen's regression, choosing its settings on held-out rows, and what fewer labels would give."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from modsift.core.arrays import Scores
from modsift.core.errors import ModsiftError
from modsift.data.space import LabelSpace
from modsift.models.calibration import calibrate, fit_calibration, logarithm
from modsift.models.frozen.model import Features, Head, Inputs, Settings
from modsift.models.protocol import Labelled, TrainingData
from modsift.models.regression import fit_regression
from modsift.models.scores import mean_auroc
from modsift.text.vocabulary import smooth_idf

Rows = NDArray[np.intp]
_FOLDS = 5
_MIN_GAIN = 2
"""The nats by which a change must beat the settings before it. With few labels, most that win are lucky."""
_CHANGES = {"terms": (4, 4), "vectors": (4, 4), "form": (10,), "prior": (8,)}
"""Each setting is multiplied by these in turn, for as long as that helps, and else divided by the first."""
_BORROWED = (0.1, 0.5)
_SHARES, _MIN_ROWS = (1 / 8, 1 / 4, 1 / 2), 8
Folds = list[tuple[Rows, Rows]]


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


class Result(NamedTuple):
    head: Head
    scores: Scores
    held_out: Labelled
    labels_read: int
    details: dict[str, object]
    own_scores: Scores


def labelled_rows(settings: Settings, data: TrainingData) -> Labelled:
    """Return the training rows, with a sample of the borrowed ones, and then the validation rows."""
    borrowed = data.train.marked("borrowed")
    sample = np.random.default_rng(settings.seed).permutation(np.flatnonzero(borrowed))[
        : settings.max_borrowed
    ]
    return data.train.take(np.union1d(np.flatnonzero(~borrowed), sample)).join(data.validation)


def _folds(rows: Labelled, seed: int) -> Folds:
    """Borrowed and reviewed rows are no sample of the traffic, so they train in every fold."""
    (own,) = (~rows.marked("borrowed") & ~rows.marked("reviewed")).nonzero()
    groups = np.array(rows.groups)[own] if len(rows.groups) else own
    kinds = np.unique(rows.targets[own], axis=0, return_inverse=True)[1]
    if (count := min(_FOLDS, len(set(groups)), np.bincount(kinds).max())) < 2:
        raise ModsiftError("Cross-validation needs two or more rows of one class, in different groups.")
    with warnings.catch_warnings(action="ignore"):  # of a class with fewer rows than there are folds
        splits = list(StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(own, kinds, groups))
    return [(np.setdiff1d(range(len(rows.targets)), own[held]), own[held]) for _, held in splits if len(held)]


def _log_likelihood(scores: Scores, rows: Labelled, space: LabelSpace) -> float:
    """The scores are calibrated first, as the model's will be."""
    scalings = fit_calibration(scores, rows.targets, rows.known, np.ones(len(scores)), space)
    scores = calibrate(scores, scalings, space)
    absent = 0 if space.exclusive else logarithm(1 - scores)[rows.known & ~rows.targets].sum()
    return float(logarithm(scores)[rows.targets].sum() + absent)


def _auroc(scores: Scores, rows: Labelled, space: LabelSpace) -> float:
    return mean_auroc(scores, rows.targets, rows.known, space)


def _search(problem: Problem, folds: Folds, held_out: Labelled) -> tuple[Mix, Scores]:
    """Return the settings with the likeliest held-out labels, changing one at a time, and their scores."""
    best, scores = Mix(), problem.scores(folds, Mix())
    merit = _log_likelihood(scores, held_out, problem.space)

    def improves(**changes: float) -> bool:
        nonlocal best, scores, merit
        found = problem.scores(folds, mix := best._replace(**changes))
        if better := (value := _log_likelihood(found, held_out, problem.space)) > merit + _MIN_GAIN:
            best, scores, merit = mix, found, value
        return better

    for weight in _BORROWED if problem.rows.marked("borrowed").any() else ():
        improves(borrowed=weight)
    for name in (name for name in _CHANGES if name == "terms" or name in problem.inputs.blocks):
        start, factors = getattr(best, name), _CHANGES[name]
        for factor in factors:
            if not improves(**{name: getattr(best, name) * factor}):
                break
        if getattr(best, name) == start:
            improves(**{name: start / factors[0]})
    return best, scores


def _learning_curve(problem: Problem, folds: Folds, mix: Mix, seed: int) -> Iterator[tuple[int, float]]:
    """Yield a number of the dataset's own labels, and the AUROC with so few."""
    random, borrowed = np.random.default_rng(seed), problem.rows.marked("borrowed")
    orders = [(random.permutation(at[~borrowed[at]]), at[borrowed[at]], held) for at, held in folds]
    for share in _SHARES:
        if (count := round(share * (~borrowed).sum())) >= _MIN_ROWS:
            areas = [
                _auroc(
                    problem.scores([(np.append(own[:count], rest), held)], mix),
                    problem.rows.take(held),
                    problem.space,
                )
                for own, rest, held in orders
            ]
            yield count, round(float(np.mean(areas)), 4)


def train(settings: Settings, data: TrainingData, rows: Labelled, features: Features) -> Result:
    problem, every = Problem(features(list(rows.texts)), rows, data.space), np.arange(len(rows.targets))
    training, validation = np.split(every, [len(every) - len(data.validation.targets)])
    folds = _folds(rows, settings.seed) if settings.cross_validate else [(training, validation)]
    held_out = rows.take(held_at := np.concatenate([held for _, held in folds]))
    mix, scores = _search(problem, folds, held_out)
    details: dict[str, object] = {"mix": mix._asdict()}
    if borrowed := int(rows.marked("borrowed").sum()):
        details["borrowed"] = (
            f"Kept {borrowed:,} borrowed rows, each counting {mix.borrowed:g} of the dataset's own."
            if mix.borrowed
            else f"Left out {borrowed:,} borrowed rows, which did not help on held-out rows."
        )
    if settings.cross_validate:
        last = (
            round(np.mean([len(at) for at, _ in folds])) - borrowed,
            round(_auroc(scores, held_out, data.space), 4),
        )
        details["learning_curve"] = [*_learning_curve(problem, folds, mix, settings.seed), last]
    head = problem.fit(every if settings.cross_validate else training, mix)
    return Result(head, scores, held_out, len(every), details, head(problem.inputs.take(held_at), data.space))
