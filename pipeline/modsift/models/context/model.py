"""A comment's parent and other columns, whose evidence is added to the log-odds that its text gives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Floats, Scores
from modsift.core.errors import ModsiftError, quoted
from modsift.core.files import write_json
from modsift.core.settings import Settings
from modsift.data.cells import canonical, is_empty
from modsift.data.numbers import Mark, Notation, open_mark
from modsift.data.space import LabelSpace
from modsift.models.calibration import logits_of
from modsift.models.scores import from_logits
from modsift.text.vocabulary import Docs, Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_QUANTILES = np.linspace(0, 1, 21)
_PARENT_WEIGHT = 3
"""The length of a parent's vector. A column's terms have length 1 each."""
FILE = "context.json"


class Inputs(Settings):
    """The names of the columns that a model was trained on."""

    text: list[str] = ["text"]
    context: str | None = None
    """The column of the comment that each one answers."""
    features: list[str] = []
    """The numeric and categorical columns."""


class Context(NamedTuple):
    """The values of those other columns for some rows. None stands for what the caller does not have."""

    parents: Sequence[str] | None = None
    features: Mapping[str, Sequence[str]] | None = None

    def take(self, rows: Iterable[int]) -> "Context":
        rows = list(rows)
        return Context(
            None if self.parents is None else [self.parents[row] for row in rows],
            self.features and {name: [cells[row] for row in rows] for name, cells in self.features.items()},
        )


class Terms(BaseModel):
    """The vocabulary of a context, fitted on training rows."""

    edges: dict[str, list[float]] = {}
    """For each numeric column, its quantiles. A value has a term for each that it is above."""
    notations: dict[str, Notation] = {}
    names: list[str] = []

    @classmethod
    def fit(
        cls, parents: Docs | None, features: Mapping[str, Sequence[str]], decimal_marks: Mapping[str, Mark]
    ) -> Self:
        terms = cls()
        for column, cells in features.items():
            notation = Notation.of(cells, decimal_marks.get(column))
            if notation:
                values = [value for value in map(notation.read, cells) if value is not None]
                terms.notations[column] = notation
                terms.edges[column] = np.unique(np.quantile(values, _QUANTILES, method="lower")).tolist()
        counts = Counter(
            term for block, _ in terms._blocks(parents, features) for row in block for term in set(row)
        )
        terms.names = sorted(term for term, count in counts.items() if count > 1)
        return terms

    def unused(self, columns: Iterable[str]) -> list[str]:
        """Return a sentence on each of these features that has no term."""
        return [
            f"The feature '{column}' teaches nothing, since "
            + ("its numbers hardly differ." if column in self.edges else "none of its values is in two rows.")
            for column in columns
            if not any(name.startswith((f"{column}=", f"{column}>")) for name in self.names)
        ]

    def _cell(self, column: str, cell: str) -> list[str]:
        if is_empty(cell):
            return [f"{column}="]
        if column not in self.edges:
            return [f"{column}={canonical(cell)}"]
        value = self.notations.get(column, Notation()).read(cell)
        if value is None and open_mark(cell):
            raise ModsiftError(
                f"In the feature '{column}', {quoted(cell)} may be thousands or a fraction, and the training "
                "rows do not show which. Write it such as 45123, or 45.1230."
            )
        if value is None:
            raise ModsiftError(
                f"The feature '{column}' holds numbers, and {quoted(cell)} is none. Write one such as 1234.5."
            )
        return [f"{column}>{edge!r}" for edge in self.edges[column] if value > edge]

    def _blocks(
        self, parents: Docs | None, features: Mapping[str, Sequence[str]]
    ) -> Iterator[tuple[Docs, Floats]]:
        """Yield each input's terms for every row, and each row's weight for them."""
        if parents is not None:
            # A token holds no space, so these cannot meet a column's terms. A lone space is "no parent".
            words = [[f" {token}" for token in set(doc) or [""]] for doc in parents]
            yield words, _PARENT_WEIGHT / np.sqrt([len(each) for each in words])
        for column, cells in features.items():
            yield [self._cell(column, cell) for cell in cells], np.ones(len(cells))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.names)

    def matrices(self, parents: Docs | None, features: Mapping[str, Sequence[str]]) -> list["csr_array"]:
        """Return a rows-by-terms matrix for the parents, if there are any, and then for each column."""
        return [
            self._vocabulary.counts(terms).multiply(weights[:, None]).tocsr()
            for terms, weights in self._blocks(parents, features)
        ]


def input_names(parents: Docs | None, features: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the name of each of `Terms.matrices`. The parent's is empty."""
    return list(features) if parents is None else ["", *features]


def shifted(scores: Scores, evidence: Floats, space: LabelSpace) -> Scores:
    """Return the scores with this evidence added to their logits."""
    return from_logits(logits_of(scores, space) + evidence, space)


class ContextModel(BaseModel):
    terms: Terms
    weights: list[list[float]]
    """Terms by labels."""
    means: dict[str, list[float]]
    """Each input's mean evidence in training, by its name."""

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.weights)

    def evidence(self, parents: Docs | None, features: Mapping[str, Sequence[str]]) -> Floats:
        """Return rows-by-labels logits. An input that is not given counts as an average one."""
        names = input_names(parents, features)
        blocks = self.terms.matrices(parents, features)
        return np.sum(
            [block @ self._weights - self.means[name] for name, block in zip(names, blocks, strict=True)],
            axis=0,
        )

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, self.model_dump(), indent=None)
