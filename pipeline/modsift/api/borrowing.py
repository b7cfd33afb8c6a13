"""Keeping another community's rows only where they help."""

from dataclasses import replace

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from modsift.data.split import VALIDATION
from modsift.data.table import Table
from modsift.models.folds import assign_folds, held_out
from modsift.models.scores import mean_auroc

_FOLDS, _MAX_ROWS = 5, 20_000


def _auroc(own: Table, borrowed: Table) -> float:
    """Return the cross-validated AUROC on the dataset's own rows of a regression on character n-grams."""
    hashed = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), alternate_sign=False, norm=None)
    counts = hashed.transform([*own.texts(), *borrowed.texts()])
    targets, known = (
        np.vstack([own.targets(), borrowed.targets()]),
        np.vstack([own.known(), borrowed.known()]),
    )
    frame = own.frame
    folds = assign_folds(own.targets(), _FOLDS, frame["group"].fillna(frame["key"]), frame["key"])
    areas = []
    for held in held_out(np.append(folds, np.full(len(borrowed.frame), -1))):
        features = TfidfTransformer(sublinear_tf=True).fit(counts[~held]).transform(counts)
        scores = np.zeros(targets[held].shape)
        for label in own.space.decided:
            rest = known[:, label] & ~held
            if 0 < targets[rest, label].sum() < rest.sum():
                regression = LogisticRegression(C=3, solver="liblinear", dual=True, random_state=0)
                regression.fit(features[rest], targets[rest, label])
                scores[:, label] = regression.decision_function(features[held])
        areas.append(mean_auroc(scores, targets[held], known[held], own.space))
    return float(np.mean(areas or [0.5]))


def _some(rows: Table) -> Table:
    return replace(rows, frame=rows.frame.sort_values("key", kind="stable")[:_MAX_ROWS])


def without_unhelpful(rows: Table) -> Table:
    """Leave out each source whose rows lower the AUROC on the train and validation rows, and say so."""
    frame, notes = rows.frame, []
    kept = ~frame["borrowed"]
    own = _some(
        rows.where(kept & frame["labels"].notna() & (~frame["reviewed"] | (frame["split"] == VALIDATION)))
    )
    alone = _auroc(own, rows.where(kept & False))
    for source in frame.loc[frame["borrowed"], "file"].unique():
        theirs = frame["borrowed"] & (frame["file"] == source)
        joint = _auroc(own, _some(rows.where(theirs)))
        helps = joint >= alone
        if helps:
            kept |= theirs
        notes.append(
            f"{'Kept' if helps else 'Left out'} the {theirs.sum():,} rows of {source}: with them, a linear "
            f"model's cross-validated AUROC goes from {alone:.3f} to {joint:.3f}."
        )
    return replace(rows.where(kept), about=rows.about | {"borrowed": " ".join(notes)})
