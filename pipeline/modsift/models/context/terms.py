"""A row's parent comment and other columns, as the terms of a regression."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Floats
from modsift.core.errors import ModsiftError, quoted
from modsift.data.cells import canonical, is_empty, number
from modsift.text.vocabulary import Docs, Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_QUANTILES = np.linspace(0, 1, 21)
_PARENT_WEIGHT = 3
"""The length of a parent's vector. A column's terms have length 1 each."""
_MOSTLY = 0.9


class Terms(BaseModel):
    """The vocabulary of a context, fitted on training rows."""

    edges: dict[str, list[float]] = {}
    """For each numeric column, its quantiles. A value has a term for each that it is above."""
    names: list[str] = []

    @classmethod
    def fit(cls, parents: Docs | None, features: Mapping[str, Sequence[str]]) -> Self:
        terms = cls()
        for column, cells in features.items():
            given = [number(cell) for cell in cells if not is_empty(cell)]
            values = [value for value in given if value is not None]
            if values and len(values) >= _MOSTLY * len(given):
                terms.edges[column] = np.unique(np.quantile(values, _QUANTILES, method="lower")).tolist()
        counts = Counter(
            term for block, _ in terms._blocks(parents, features) for row in block for term in set(row)
        )
        terms.names = sorted(term for term, count in counts.items() if count > 1)
        return terms

    def _cell(self, column: str, cell: str) -> list[str]:
        if is_empty(cell):
            return [f"{column}="]
        if column not in self.edges:
            return [f"{column}={canonical(cell)}"]
        if (value := number(cell)) is None:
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
