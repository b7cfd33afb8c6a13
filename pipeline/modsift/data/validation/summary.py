"""The record of a validation, as summary.json holds it."""

from pydantic import BaseModel


class Located(BaseModel):
    rows: int = 0
    first_lines: list[int | str] = []


class Leak(Located):
    left_out: int


class SplitCounts(BaseModel):
    rows: int
    labels: dict[str, int]


class Unlabelled(BaseModel):
    rows: int
    used: int


class Summary(BaseModel):
    passed: bool = True
    rows: int
    splits: dict[str, SplitCounts]
    rarest_label_share: float
    unlabelled: Unlabelled
    set_aside: Located
    """The rows with no text or an unknown label, of which too many stop the run."""
    no_text: Located
    unknown_label: Located
    placeholder: Located = Located()
    duplicate: Located
    conflict: Located
    leak: Leak
    warnings: list[str] = []
