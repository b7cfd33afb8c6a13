"""The thresholds at which a model flags as much of a file as Perspective's stored scores did."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from modsift.batch.comments import Comments
from modsift.batch.predict import parts_of
from modsift.bundle.model import Model
from modsift.core.arrays import Floats
from modsift.core.errors import ModsiftError, quoted
from modsift.data.cells import is_empty, number
from modsift.data.readers.sheet import Reading
from modsift.data.source import Source, open_files
from modsift.data.space import constant
from modsift.serve.live import Names
from modsift.serve.settings import ServeSettings


class Match(NamedTuple):
    theirs: float
    ours: float
    flagged_by_them: int
    flagged_by_us: int
    flagged_by_both: int


def match(theirs: Floats, ours: Floats, threshold: float) -> Match:
    """Both flag from their threshold up. Ours is the shortest number that comes closest to their count."""
    wanted = theirs >= threshold
    values, counts = np.unique(ours, return_counts=True)
    above = np.append(counts[::-1].cumsum()[::-1], 0)
    best = int(np.abs(above - wanted.sum()).argmin())
    bounds = np.concatenate([[-1e-9], values, [max(1.0, float(values[-1]) + 1e-6)]])
    low, high = map(float, bounds[best : best + 2])
    shortest = (round((low + high) / 2, digits) for digits in count(2))
    cut = abs(next(each for each in shortest if low < each <= high))
    return Match(threshold, cut, int(wanted.sum()), int(above[best]), int((wanted & (ours >= cut)).sum()))


def _labels(model: Model, attribute: str) -> list[int]:
    """As in `modsift serve`, which takes a label's own name in capitals too."""
    known = Names.of(model, ServeSettings()).attributes
    if constant(attribute) not in known:
        raise ModsiftError(
            f"The model has no attribute {attribute}. Give --attribute one of {', '.join(known)}."
        )
    return known[constant(attribute)]


def _stored(cell: str, column: str) -> float:
    value = number(cell)
    if value is None or not 0 <= value <= 1:
        raise ModsiftError(f"The column '{column}' holds {quoted(cell)}, which is no score from 0 to 1.")
    return value


def both_scores(
    model: Model, source: Source, column: str, attribute: str, text: Sequence[str], reading: Reading
) -> tuple[Floats, Floats, int]:
    """Return Perspective's scores and the model's, and how many rows lack a readable text or a score."""
    labels, theirs, ours, rows = _labels(model, attribute), list[float](), list[float](), 0
    with open_files(source, reading.query) as files:
        for part in parts_of(Comments(files, model.inputs, text, reading, column)):
            rows += len(part.texts)
            pairs = zip(part.texts, part.extra, strict=True)
            scored = part.where([bool(comment.strip()) and not is_empty(cell) for comment, cell in pairs])
            stored = np.array([_stored(cell, column) for cell in scored.extra])
            verdicts = model.judge(scored.texts, scored.context, scored.features)
            theirs += stored[~verdicts.unreadable].tolist()
            ours += verdicts.scores[~verdicts.unreadable].astype(float)[:, labels].sum(axis=1).tolist()
    if not theirs:
        raise ModsiftError(
            f"No row has both a text that the model reads and a score in the column '{column}'."
        )
    return np.array(theirs), np.minimum(ours, 1), rows - len(theirs)
