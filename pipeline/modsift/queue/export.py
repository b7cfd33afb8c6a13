"""The rows of a review sheet."""

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.model import Model
from modsift.core.arrays import Scores
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.queue.choice import choose, doubt, word_features
from modsift.queue.sheet import KEY, KEY_PREFIX, answer_columns
from modsift.queue.suspects import FOLDS, second_opinion, suspects

UNCERTAIN, SUSPECT = "uncertain", "probably mislabelled"
MAX_POOL = 200_000
"""Of more unlabelled rows than this, a random sample is looked at."""


def _lines(table: Table, rows: NDArray[np.intp], scores: Scores, reason: str) -> list[list[str]]:
    labels, blanks = table.space.labels, [""] * len(answer_columns(table.space))
    lines = []
    for row, each in zip(table.frame.iloc[rows].itertuples(), scores, strict=True):
        current = "" if row.labels is None else "|".join(row.labels) or "none"
        guess = f"{labels[each.argmax()]} ({each.max():.0%})"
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
        lines += _lines(pool, selected, scores[selected], UNCERTAIN)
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
        lines += _lines(train, found, scores[found], SUSPECT)
    return [["text", *answer_columns(space), "why", "current label", "model's guess", "id", KEY], *lines]
