"""The rows of a label sheet: those whose labels would teach most, and those whose label is probably wrong.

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
from modsift.bundle.rule import DecisionRule
from modsift.core.arrays import Scores, Targets
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.features.graph import inverse_root
from modsift.models.calibration import calibrate, fit_calibration
from modsift.models.scores import from_one_vs_rest
from modsift.queue.sheet import KEY, KEY_PREFIX, answer_columns
from modsift.text.vocabulary import Docs, Vocabulary, with_stems

Floats = NDArray[np.floating]
Rows = NDArray[np.intp]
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


def _reduce_variance(among: Floats, towards: Floats, noise: Floats, count: int) -> Rows:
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
    pool: csr_array, doubts: Floats, labelled: csr_array, doubts_of: Callable[[Rows], Floats], count: int
) -> Rows:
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


def _percent(score: float) -> str:
    return f"{100 * score:.2g}%" if score < 0.1 else f"{score:.0%}"


def _guesses(rule: DecisionRule, scores: Scores) -> list[str]:
    """Return each row's answer, and its closest call.

    Where harm is rare, so is a high score: 2% may be a toss-up. So a score is told beside its threshold.
    """
    answers, cuts = [name or "none" for name in rule.name(rule.decide(scores))], rule.flag_thresholds()
    if not cuts:
        merit = scores / [rule.thresholds.get(label, 1) for label in rule.labels]
        merit /= merit.sum(axis=1, keepdims=True)
        return [
            " or ".join(f"{rule.labels[k]} ({each[k]:.0%})" for k in np.argsort(-each, kind="stable")[:2])
            for each in merit
        ]
    closest, harm = np.abs(rule.margins(scores)).argmin(axis=1), rule.harm(scores)
    return [
        f"{answer} ({rule.harm_names[k]} scores {_percent(each[k])}; its threshold is {_percent(cuts[k])})"
        for answer, each, k in zip(answers, harm, closest, strict=True)
    ]


def _lines(table: Table, rows: NDArray[np.intp], guesses: list[str], reason: str) -> list[list[str]]:
    blanks, lines = [""] * len(answer_columns(table.space)), []
    for row, guess in zip(table.frame.iloc[rows].itertuples(), guesses, strict=True):
        current = "" if row.labels is None else "|".join(row.labels) or "none"
        id = row.id if isinstance(row.id, str) else ""
        lines.append([row.text, *blanks, reason, current, guess, id, KEY_PREFIX + row.key])
    return lines


def sheet_rows(table: Table, model: Model, count: int, doubted: int) -> list[list[str]]:
    """Return a header, `count` rows to label and `doubted` to check, or as many as there are.

    `table` is the preprocess stage's, so it holds no gate or test row. Validation rows are never offered.
    """
    space, train = table.space, table.labelled(TRAIN)
    complete = train.frame["missing"].isna()
    labelled = table.frame["labels"].notna()
    settled = table.frame.loc[labelled & ~table.frame.index.isin(train.frame.index[~complete]), "key"]
    pool = table.frame[~table.frame["key"].isin(settled)].drop_duplicates("key")
    pool = Table(pool.sample(min(len(pool), MAX_POOL), random_state=0), space)
    features = word_features(train.docs() + pool.docs())
    seen, unseen = features[: len(train.frame)], features[len(train.frame) :]

    lines = []
    if count and len(pool.frame):
        scores = model.predict_proba(pool.frame["text"])
        texts = train.frame["text"]
        selected = choose(
            unseen,
            doubt(model, scores),
            seen,
            lambda rows: doubt(model, model.predict_proba(texts.iloc[rows])),
            count,
        )
        lines += _lines(pool, selected, _guesses(model.rule, scores[selected]), UNCERTAIN)
    if doubted:
        # Copies of a text share a fold, or they would vouch for each other.
        folds = np.array([int(key[-4:], 16) % FOLDS for key in train.frame["key"]])
        y_true, known = train.targets(), train.known()
        scores = second_opinion(seen, y_true, known, folds, space)
        found = suspects(scores, y_true, known, space)
        keys = KEY_PREFIX + train.frame["key"].iloc[found]
        fresh = ~(
            train.frame["reviewed"].iloc[found] | keys.duplicated() | keys.isin([line[-1] for line in lines])
        )
        found = found[fresh.to_numpy()][:doubted]
        # These are the regression's scores, to which the model's thresholds do not apply.
        guesses = [f"{space.labels[each.argmax()]} ({each.max():.0%})" for each in scores[found]]
        lines += _lines(train, found, guesses, SUSPECT)
    return [["text", *answer_columns(space), "why", "current label", "model's guess", "id", KEY], *lines]
