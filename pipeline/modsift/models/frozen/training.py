"""Fitting frozen's regression, choosing its settings on held-out rows, and what fewer labels would give."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Scores
from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError
from modsift.data.decided import SAMPLE
from modsift.data.space import LabelSpace
from modsift.encoders.encoder import Encoder
from modsift.encoders.frozen_encoder import frozen_encoder, scored_labels
from modsift.encoders.pieces import Reader
from modsift.models.calibration import calibrate, fit_calibration, logarithm
from modsift.models.folds import assign_folds, held_out
from modsift.models.frozen.english import english_lexicon
from modsift.models.frozen.model import TERMS, Classifier, Head, Inputs, Settings, tokens
from modsift.models.frozen.offsets import Offsets
from modsift.models.frozen.regression import fit_regression
from modsift.models.linear.model import Features as Terms
from modsift.models.protocol import Fitted, Labelled, TrainingData
from modsift.models.scores import mean_auroc
from modsift.text.vocabulary import smooth_idf

Rows = NDArray[np.intp]
Folds = list[tuple[Rows, Rows]]
"""The rows that train, and those that are held out."""

_FOLDS = 5
_MIN_GAIN = 2
"""The nats by which a change must beat the settings before it. With few labels, most that win are lucky."""
_CHANGES = {"terms": (4, 4), "vectors": (4, 4), "form": (10,), "prior": (12,)}
"""Each setting is multiplied by these in turn, for as long as that helps, and else divided by the first."""
_BORROWED = (0.1, 0.5)
_SHARES, _MIN_ROWS = (1 / 8, 1 / 4, 1 / 2), 8
_MANY_ROWS, _AMONG_FEW = 1000, 2 / 3
"""Among fewer rows, few of a text's terms recur and each of those looms large, so their variance is cut."""


class Mix(NamedTuple):
    """The prior variance of the log-odds that each kind of feature adds, and a borrowed row's weight."""

    vectors: float = 1.5
    terms: float = 1.5
    form: float = 0.1
    prior: float = 0.05
    """Around the offsets."""
    borrowed: float = 0
    slips: float = 0
    """The share of labels that are taken to be wrong."""


_BESIDE_OFFSETS = Mix(vectors=1, terms=3)
"""A prior has much of what the vectors say, and nothing of a community's own words."""
_OF_A_QUEUE = Mix(vectors=0.3, terms=1.5)
"""Its first hundred decisions have ten removals, too few for the gate to notice that features misled."""
_AMID_SLIPS = Mix(vectors=0.3, terms=1, slips=0.1)
"""Where harm is rare, one wrong decision in ten makes most of the removals wrong, and features fit those."""
_SIGN_OF_SLIPS = (0.04, 0.3)
"""The share of removals among the mildest half of the comments. Any more is no accident, but a hard rule."""


@dataclass(frozen=True)
class Problem:
    inputs: Inputs
    rows: Labelled
    space: LabelSpace
    offsets: Offsets | None = None
    """None without a prior."""

    def fit(self, at: Rows, mix: Mix) -> Head:
        """Fit on some rows. The means, spreads and frequencies are theirs too."""
        weights = np.where(self.rows.marked("borrowed")[at], mix.borrowed, 1)
        at, weights = at[weights > 0], weights[weights > 0]
        inputs = self.inputs.take(at)
        mean, scale = inputs.dense.mean(axis=0), np.zeros(inputs.dense.shape[1], dtype=np.float32)
        # A measure of form has its scale already, and may not vary at all in a few rows.
        kinds = inputs.kinds
        spread = np.where(kinds == "form", 1, inputs.dense.std(axis=0).clip(1e-3))
        for name in inputs.widths:
            columns = kinds == name
            scale[columns] = np.sqrt(getattr(mix, name) / columns.sum()) / spread[columns]
        holding = np.bincount(inputs.counts.indices, minlength=inputs.counts.shape[1])
        recurs = holding >= TERMS.min_count
        variance = mix.terms * (_AMONG_FEW if len(self.rows.targets) < _MANY_ROWS else 1)
        idf, stretch = smooth_idf(holding, len(at)) * recurs, np.float32(np.sqrt(variance))
        (used,) = recurs.nonzero()
        centred, counted = inputs.dense - mean, np.where(self.rows.known[at], weights[:, None], 0.0)
        expected = np.zeros((len(mean), len(self.space.decided)), dtype=np.float32)
        if self.offsets:
            odds = centred[:, kinds == "prior"]
            offsets = self.offsets._replace(slips=mix.slips)
            expected[kinds == "prior"] = offsets.fit(odds, self.rows.targets[at], counted)
        found = fit_regression(
            centred * scale,
            inputs.tf_idf(idf)[:, used] * stretch,
            self.rows.targets[at],
            counted,
            self.space,
            (centred @ expected).astype(np.float64),
            mix.slips,
        )
        dense = found.dense * scale[:, None] + expected
        terms = np.zeros((len(idf), len(found.bias)), dtype=np.float32)
        terms[used] = found.sparse * stretch
        return Head(dense, terms, found.bias - mean.astype(np.float64) @ dense, idf)

    def scores(self, folds: Folds, mix: Mix) -> Scores:
        """Return the scores of each fold's second rows, one fold after another, from a fit on its first."""
        return np.vstack([self.fit(at, mix)(self.inputs.take(held), self.space) for at, held in folds])


def _labelled_rows(settings: Settings, data: TrainingData) -> Labelled:
    """Return the training rows, with a sample of the borrowed ones, and then the validation rows."""
    borrowed = data.train.marked("borrowed")
    order = np.random.default_rng(settings.seed).permutation(np.flatnonzero(borrowed))
    kept = np.union1d(np.flatnonzero(~borrowed), order[: settings.max_borrowed])
    return data.train.take(kept).join(data.validation)


def _folds(rows: Labelled) -> Folds:
    """Borrowed and reviewed rows are no sample of the traffic, so they train in every fold."""
    own = np.flatnonzero(~rows.marked("borrowed") & ~rows.marked("reviewed"))
    sample, folds = rows.take(own), np.full(len(rows.targets), -1)
    folds[own] = assign_folds(sample.targets, _FOLDS, sample.groups, sample.keys)
    if folds.max() < 1:
        raise ModsiftError("Cross-validation needs two or more rows, in different groups.")
    return [(np.flatnonzero(~held), np.flatnonzero(held)) for held in held_out(folds)]


def _log_likelihood(scores: Scores, rows: Labelled, space: LabelSpace) -> float:
    """The scores are calibrated first, as the model's will be."""
    scalings = fit_calibration(scores, rows.targets, rows.known, np.ones(len(scores)), space)
    scores = calibrate(scores, scalings, space)
    absent = 0 if space.exclusive else logarithm(1 - scores)[rows.known & ~rows.targets].sum()
    return float(logarithm(scores)[rows.targets].sum() + absent)


def _auroc(scores: Scores, rows: Labelled, space: LabelSpace) -> float:
    return mean_auroc(scores, rows.targets, rows.known, space)


def _has_slips(scores: Scores, judged: Labelled, harmless: int) -> bool:
    mildest = np.argsort(-scores[:, harmless], kind="stable")[: (len(scores) + 1) // 2]
    return bool(_SIGN_OF_SLIPS[0] <= 1 - judged.targets[mildest, harmless].mean() <= _SIGN_OF_SLIPS[1])


def _search(problem: Problem, folds: Folds, judged: Labelled, from_queue: bool) -> tuple[Mix, Scores]:
    """Return the settings with the likeliest held-out labels, changing one at a time, and their scores."""
    best = _BESIDE_OFFSETS if problem.offsets else Mix()
    scores = problem.scores(folds, best)
    harmless = problem.offsets.harmless if problem.offsets else None
    if from_queue and harmless is not None:
        best = _AMID_SLIPS if _has_slips(scores, judged, harmless) else _OF_A_QUEUE
        scores = problem.scores(folds, best)
    merit = _log_likelihood(scores, judged, problem.space)

    def improves(**changes: float) -> bool:
        nonlocal best, scores, merit
        mix = best._replace(**changes)
        found = problem.scores(folds, mix)
        value = _log_likelihood(found, judged, problem.space)
        if value <= merit + _MIN_GAIN:
            return False
        best, scores, merit = mix, found, value
        return True

    for weight in _BORROWED if problem.rows.marked("borrowed").any() else ():
        improves(borrowed=weight)
    for name in (name for name in _CHANGES if name == "terms" or name in problem.inputs.widths):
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
        count = round(share * (~borrowed).sum())
        if count < _MIN_ROWS:
            continue
        areas = []
        for own, rest, held in orders:
            scores = problem.scores([(np.append(own[:count], rest), held)], mix)
            areas.append(_auroc(scores, problem.rows.take(held), problem.space))
        yield count, round(float(np.mean(areas)), 4)


def _same(one: Encoder | None, other: Encoder) -> bool:
    return bool(one and one.fingerprint == other.fingerprint)


def _without_head(settings: Settings, data: TrainingData, rows: Labelled) -> Classifier:
    encoder, reader = frozen_encoder(*settings.hub_models()), Reader.like(data.tokeniser)
    if BUILTIN in settings.own_files():
        reader = replace(reader, english=english_lexicon(data.tokeniser))
    terms = Terms.fit(tokens(reader, list(rows.texts)), TERMS, may_be_empty=True)
    theirs = data.prior.classifier if data.prior else None
    if isinstance(theirs, Classifier) and not theirs.head and _same(theirs.encoder, encoder):
        return Classifier(data.space, reader, encoder, network=theirs.network, terms=terms)
    return Classifier(data.space, reader, encoder, prior=data.prior, terms=terms)


def _problem(settings: Settings, data: TrainingData, rows: Labelled, inputs: Inputs) -> Problem:
    if settings.reads_own_scores:
        offsets = Offsets(data.space, data.harmless, scored_labels(settings.encoder))
        return Problem(inputs.with_own_scores(len(offsets.scored)), rows, data.space, offsets)
    if data.prior:
        return Problem(inputs, rows, data.space, Offsets(data.space, data.harmless, data.prior.labels))
    return Problem(inputs, rows, data.space)


def _on_borrowing(borrowed: int, weight: float) -> str:
    if weight:
        return f"Kept {borrowed:,} borrowed rows, each counting {weight:g} of the dataset's own."
    return f"Left out {borrowed:,} borrowed rows, which did not help on held-out rows."


def fit(settings: Settings, data: TrainingData) -> Fitted:
    rows = _labelled_rows(settings, data)
    classifier = _without_head(settings, data, rows)
    problem = _problem(settings, data, rows, classifier.inputs(list(rows.texts)))
    every = np.arange(len(rows.targets))
    training, validation = np.split(every, [len(every) - len(data.validation.targets)])
    folds = _folds(rows) if settings.cross_validate else [(training, validation)]
    judged_at = np.concatenate([held for _, held in folds])
    judged = rows.take(judged_at)
    mix, scores = _search(problem, folds, judged, SAMPLE in data.about)

    details: dict[str, object] = {"mix": mix._asdict()}
    borrowed = int(rows.marked("borrowed").sum())
    if borrowed:
        details["borrowed"] = _on_borrowing(borrowed, mix.borrowed)
    if settings.cross_validate:
        labels = round(np.mean([len(at) for at, _ in folds])) - borrowed
        area = round(_auroc(scores, judged, data.space), 4)
        details["learning_curve"] = [*_learning_curve(problem, folds, mix, settings.seed), (labels, area)]

    head = problem.fit(every if settings.cross_validate else training, mix)
    own_scores = head(problem.inputs.take(judged_at), data.space)
    return Fitted(replace(classifier, head=head), scores, judged, len(every), details, own_scores)
