"""The record of a validation, as summary.json holds it, and in words."""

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


def describe(summary: Summary) -> list[str]:
    """Return the counts. They quote nothing from the data, as the summary's warnings may."""
    splits = ", ".join(f"{split} {each.rows:,}" for split, each in summary.splits.items())
    leak, unlabelled = summary.leak, summary.unlabelled
    placeholders = f", {summary.placeholder.rows:,} placeholders" if summary.placeholder.rows else ""
    return [
        f"Labelled rows: {splits}. Unlabelled: {unlabelled.rows:,} ({unlabelled.used:,} used).",
        f"Set aside: {summary.no_text.rows:,} with no text, {summary.unknown_label.rows:,} with an "
        f"unknown label{placeholders}.",
        f"Duplicates: {summary.duplicate.rows:,}. Rows with conflicting labels: {summary.conflict.rows:,}.",
        f"Held-out texts also in training: {leak.rows:,} ({leak.left_out:,} left out of the metrics).",
        f"Balance: the rarest label is on {summary.rarest_label_share:.1%} of the training rows.",
    ]
