"""A comment as a source gives it."""

from collections.abc import Iterable
from typing import NamedTuple


def joined(cells: Iterable[str]) -> str:
    """Return the cells of a comment's text columns as one text. One cell stays as it is."""
    first, *others = cells
    return "\n\n".join(cell for cell in (first, *others) if cell.strip()) if others else first


class Row(NamedTuple):
    line: int
    text: str
    labels: list[str] | None
    unknown_label: str | None = None
    id: str | None = None
    time: str | None = None
    group: str | None = None
    split: str | None = None
    file: str | None = None
    """Within the source, if that has several."""
    missing: list[str] | None = None
    """The labels of a multi-label row that nobody has judged."""
    key: str = ""
    """Empty until `holdout.assign_splits` has run. Until then, `split` is the source's own."""
    official: bool = False
    """The source gave the split."""
    reviewed: bool = False
    context: str | None = None
    """The text that the comment replies to."""
    features: dict[str, str] | None = None
    """The cells of the feature columns, by name."""

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.file else f"line {self.line}"
