"""A comment as a source gives it."""

from typing import NamedTuple


class Row(NamedTuple):
    line: int
    text: str
    labels: list[str] | None
    unknown_label: str | None = None
    id: str | None = None
    time: str | None = None
    group: str | None = None
    split: str | None = None
    """The source's own split, if it has one."""
    file: str | None = None
    """Within the source, if that is a folder."""
