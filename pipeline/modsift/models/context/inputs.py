"""What a model reads beside a comment's text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from modsift.core.settings import Settings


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
