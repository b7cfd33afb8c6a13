"""The rows of a review sheet."""

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.core.arrays import Scores
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.queue.choice import choose, doubt, word_features
from modsift.queue.sheet import KEY, KEY_PREFIX, answer_columns
from modsift.queue.suspects import FOLDS, second_opinion, suspects

UNCERTAIN, SUSPECT = "uncertain", "probably mislabelled"
MAX_POOL = 200_000
"""Of more unlabelled rows than this, a random sample is looked at."""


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
