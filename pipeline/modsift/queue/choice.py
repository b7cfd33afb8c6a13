"""Choosing the rows to label: those that would teach most, and those whose label is probably wrong.

A regression's labels leave some uncertainty about its log-odds for every text, and a new label removes part
of it from all texts that share words with its own. Rows are picked one at a time to remove the most from the
texts near the threshold (variance reduction, in the Laplace approximation). So a picked row is uncertain, is
typical of many others, and is unlike those labelled or picked before it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array, diags_array
from sklearn.linear_model import LogisticRegression

from modsift.bundle.model import Model
from modsift.core.arrays import Indices, Scores, Targets
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.features.graph import inverse_root
from modsift.models.calibration import calibrate, fit_calibration
from modsift.models.folds import assign_folds, held_out
from modsift.models.scores import from_one_vs_rest
from modsift.queue.sheet import KEY_PREFIX, close_calls, sheet_header, sheet_lines
from modsift.text.vocabulary import Docs, Vocabulary, with_stems

Floats = NDArray[np.floating]
PRIOR_VARIANCE = 5
"""Of a word's weight."""
CANDIDATES, AUDIENCE, MAX_EXACT = 1500, 2000, 2000
"""Bounds on the work: rows to choose from, rows whose uncertainty counts, and labels taken exactly."""
_STEM, _LEAST_DOUBT = 4, 0.01
FOLDS = 5
MAX_PLAUSIBILITY = 0.25
"""A label that is given a higher probability than this is no suspect."""
UNCERTAIN, SUSPECT = "uncertain", "probably mislabelled"
MAX_POOL = 200_000
"""Of more unlabelled rows than this, a random sample is looked at."""


def word_features(docs: Docs) -> csr_array:
    """Return which words and stems each text has, in rows of unit length. IDF would favour the rare ones."""
    vocabulary = Vocabulary.fit((with_stems(doc, _STEM) for doc in docs), 2)
    present = vocabulary.counts(with_stems(doc, _STEM) for doc in docs).sign()
    return (diags_array(inverse_root(present.sum(axis=1))) @ present).tocsr()


def doubt(model: Model, scores: Scores) -> Floats:
    return np.maximum(model.rule.doubt(scores), _LEAST_DOUBT)


def _reduce_variance(among: Floats, towards: Floats, noise: Floats, count: int) -> Indices:
    """Choose greedily, given the candidates' covariance among themselves and with the audience.

    Each choice changes both by a matrix of rank one, whose factors are kept in place of the update.
    """
    spread, benefit = among.diagonal() + noise, (towards**2).sum(axis=0)
    shifts, effects = (np.zeros((count, size), dtype=np.float32) for size in (len(among), len(towards)))
    selected = np.empty(count, dtype=np.intp)
    for step in range(count):
        merit = benefit / spread
        merit[selected[:step]] = -np.inf
        best = selected[step] = merit.argmax()
        shift = (among[best] - shifts[:, best] @ shifts) / np.sqrt(spread[best])
        effect = (towards[:, best] - shifts[:, best] @ effects) / np.sqrt(spread[best])
        benefit += shift**2 * (effect @ effect) - 2 * shift * (effect @ towards - (effects @ effect) @ shifts)
        spread = np.maximum(spread - shift**2, noise)
        shifts[step], effects[step] = shift, effect
    return selected


def choose(
    pool: csr_array, doubts: Floats, labelled: csr_array, doubts_of: Callable[[Indices], Floats], count: int
) -> Indices:
    """Return up to `count` rows of `pool`, the best first. `doubts_of` is asked for some of `labelled`."""
    random, size = np.random.default_rng(labelled.shape[0]), len(doubts)
    candidates = np.argsort(-doubts * random.random(size) ** 0.1)[: max(CANDIDATES, 2 * count)]
    audience = random.choice(size, min(AUDIENCE, size), replace=False, p=doubts**4 / (doubts**4).sum())
    exact, others = np.split(random.permutation(labelled.shape[0]), [MAX_EXACT])
    seen = doubts_of(exact)
    # The other labels make each word surer on its own.
    variance = diags_array(1 / (1 / PRIOR_VARIANCE + seen.mean() * labelled[others].power(2).sum(axis=0)))

    def prior(rows: csr_array, columns: csr_array) -> Floats:
        return (rows @ variance @ columns.T).toarray().astype(np.float32)

    known, offered = labelled[exact], pool[candidates]
    learned = solve(
        prior(known, known) + np.diag(1 / seen).astype(np.float32), prior(known, offered), assume_a="pos"
    )
    among, towards = (
        prior(rows, offered) - prior(rows, known) @ learned for rows in (offered, pool[audience])
    )
    return candidates[
        _reduce_variance(among, towards, (1 / doubts[candidates]).astype(np.float32), min(count, size))
    ]


def second_opinion(
    features: csr_array, y_true: Targets, known: Targets, folds: Indices, space: LabelSpace
) -> Scores:
    """Return each row's probabilities from a regression that did not see its fold.

    The dataset's own models have learned the wrong labels along with the right ones, so they cannot be asked.
    """
    scores = np.full((len(y_true), len(space.decided)), 0.5)
    for column, k in enumerate(space.decided):
        for held in held_out(folds):
            rest = known[:, k] & ~held
            if 0 < y_true[rest, k].sum() < rest.sum():
                regression = LogisticRegression(C=10, solver="liblinear", random_state=0)
                regression.fit(features[rest], y_true[rest, k])
                scores[held, column] = regression.predict_proba(features[held])[:, 1]
    raw = from_one_vs_rest(scores, space)
    return calibrate(raw, fit_calibration(raw, y_true, known, np.ones(len(y_true)), space), space)


def suspects(scores: Scores, y_true: Targets, known: Targets, space: LabelSpace) -> Indices:
    """Return the rows with an implausible label, the least plausible first."""
    if not space.exclusive:
        plausibility = np.where(known, np.where(y_true, scores, 1 - scores), 1).min(axis=1)
    else:
        # Against the likeliest rival alone, so that many classes do not make every label a suspect.
        plausibility = scores[y_true] / (scores[y_true] + np.where(y_true, 0, scores).max(axis=1))
    order = np.argsort(plausibility, kind="stable")
    return order[plausibility[order] <= MAX_PLAUSIBILITY]


def _pool(table: Table) -> Table:
    """Return the rows that lack a label, with one of each set of copies."""
    frame, train = table.frame, table.labelled(TRAIN).frame
    incomplete = frame.index.isin(train.index[train["missing"].notna()])
    settled = frame.loc[frame["labels"].notna() & ~incomplete, "key"]
    pool = frame[~frame["key"].isin(settled)].drop_duplicates("key")
    return Table(pool.sample(min(len(pool), MAX_POOL), random_state=0), table.space)


def _mislabelled(train: Table, features: csr_array, offered: list[str], count: int) -> list[list[str]]:
    """Return the lines of the likeliest wrong labels. The sheet has the keys `offered` already."""
    frame, space = train.frame, train.space
    y_true, known = train.targets(), train.known()
    folds = assign_folds(y_true, FOLDS, frame["group"].fillna(frame["key"]), frame["key"])
    scores = second_opinion(features, y_true, known, folds, space)
    found = suspects(scores, y_true, known, space)
    keys = KEY_PREFIX + frame["key"].iloc[found]
    passed_over = frame["reviewed"].iloc[found] | keys.duplicated() | keys.isin(offered)
    found = found[~passed_over.to_numpy()][:count]
    # These are the regression's scores, to which the model's thresholds do not apply.
    guesses = [f"{space.labels[each.argmax()]} ({each.max():.0%})" for each in scores[found]]
    return sheet_lines(train, found, guesses, SUSPECT)


def sheet_rows(table: Table, model: Model, count: int, doubted: int) -> list[list[str]]:
    """Return a header, `count` rows to label and `doubted` to check, or as many as there are.

    `table` is the preprocess stage's, so it holds no gate or test row. Validation rows are never offered.
    """
    train, pool = table.labelled(TRAIN), _pool(table)
    features = word_features(train.docs() + pool.docs())
    seen, unseen = features[: len(train.frame)], features[len(train.frame) :]

    def doubts_of(rows: Indices) -> Floats:
        return doubt(model, model.predict_proba(train.frame["text"].iloc[rows]))

    lines = []
    if count and len(pool.frame):
        scores = model.predict_proba(pool.frame["text"])
        selected = choose(unseen, doubt(model, scores), seen, doubts_of, count)
        lines += sheet_lines(pool, selected, close_calls(model.rule, scores[selected]), UNCERTAIN)
    if doubted:
        lines += _mislabelled(train, seen, [line[-1] for line in lines], doubted)
    return [sheet_header(table.space), *lines]
