"""Several annotators of one comment: their majority, and how far they agree."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.store import RowStore


class Agreement(NamedTuple):
    comments: int
    """Those that several annotators labelled."""
    undecided: int
    observed: float
    alpha: float

    def __str__(self) -> str:
        return (
            f"{self.comments:,} comments have several annotators, and were decided by majority. Two "
            "of them agree "
            f"{self.observed:.0%} of the time (Krippendorff's alpha {self.alpha:.2f}). With no "
            "majority, and so "
            f"unlabelled: {self.undecided:,}."
        )


def krippendorff(units: Sequence[Counter[Hashable]]) -> tuple[float, float]:
    """Return the observed agreement and alpha for nominal values, given each unit's two or more votes."""
    totals = Counter[Hashable]()
    for unit in units:
        totals.update(unit)
    votes = totals.total()
    observed = sum(n * (n - 1) / (unit.total() - 1) for unit in units for n in unit.values()) / votes
    expected = sum(n * (n - 1) for n in totals.values()) / (votes * (votes - 1))
    return observed, (observed - expected) / (1 - expected) if expected < 1 else 1.0


def _majority(votes: list[Row], space: LabelSpace) -> Row:
    yes = Counter(label for row in votes for label in row.labels or ())
    judges = {label: sum(label not in (row.missing or ()) for row in votes) for label in space.labels}
    labels = [label for label in space.labels if 2 * yes[label] > judges[label]]
    tied = [label for label in space.labels if 2 * yes[label] == judges[label]]
    if space.exclusive:
        return votes[0]._replace(labels=labels or None)
    return votes[0]._replace(labels=labels if len(tied) < len(space.labels) else None, missing=tied or None)


def _comment(row: Row) -> int:
    return hash(((row.file or "").lower().partition(".zip/")[0], row.id, row.text))


def by_majority(rows: RowStore, space: LabelSpace) -> Agreement | None:
    """Leave one row for each comment of each export. An annotator's last label counts.

    An export is a file, or a zip with a file for each annotator. A later one corrects it in `merge`.
    """
    units, undecided = list[Counter[Hashable]](), 0
    alike: dict[Hashable, Counter[Hashable]] = {}  # millions of comments have few different tallies

    def decide(labels: list[Row]) -> Row:
        nonlocal undecided
        ballot = {row.annotator or number: row for number, row in enumerate(labels)}.values()
        if len(votes := [row for row in ballot if row.labels is not None]) < 2:
            return max(ballot, key=lambda row: (row.labels is not None, bool(row.unknown_label)))
        unit = Counter[Hashable](frozenset(row.labels or ()) for row in votes)
        units.append(alike.setdefault(frozenset(unit.items()), unit))
        undecided += (decided := _majority(votes, space)).labels is None
        return decided

    comments = np.fromiter(map(_comment, rows.read("id", "text")), np.int64)
    rows.collapse(np.where(rows.written(), np.unique(comments, return_inverse=True)[1], -1), decide)
    return Agreement(len(units), undecided, *krippendorff(units)) if units else None
