"""What a history's rescorings leave: scores, and a summary that holds counts and no comment.

The folder `current` holds the last rescoring, and `previous` the one that it was compared with.

A rescoring is built under a hidden name and then renamed, so each of the two is whole or absent.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from modsift.bundle.rule import DecisionRule
from modsift.core.errors import ModsiftError
from modsift.core.files import read_json

FORMAT_VERSION = 1
"""That of summary.json, and of the index beside it."""
FLAGGED, CLEARED = "newly flagged", "no longer flagged"
SUMMARY, CHANGES, INDEX = "summary.json", "changes.csv", "index.db"


class Outcome(NamedTuple):
    """What a version made of a row."""

    label: str
    action: str
    """Empty without a band."""
    flagged: bool | None
    """None for classes of which none is known to be harmless."""

    @classmethod
    def of(cls, rule: DecisionRule, prediction: str, action: str) -> Self:
        if not rule.space.exclusive:
            # Two versions may hold the same labels in another order.
            return cls("|".join(sorted(prediction.split("|"))), action, bool(prediction))
        return cls(
            prediction, action, None if rule.harmless is None else prediction != rule.labels[rule.harmless]
        )


def change(before: Outcome, after: Outcome, same_labels: bool) -> str | None:
    """Return the weightiest difference, if there is one."""
    knows_harm = None not in (before.flagged, after.flagged)
    if knows_harm and before.flagged != after.flagged:
        return FLAGGED if after.flagged else CLEARED
    if before.action and after.action and before.action != after.action:
        return "action"
    # A label that was only renamed would change every row.
    return "label" if before.label != after.label and (same_labels or not knows_harm) else None


class Version(BaseModel):
    number: int
    digest: str
    labels: list[str]

    def has_labels(self, labels: Sequence[str]) -> bool:
        return set(self.labels) == set(labels)


class Count(BaseModel):
    before: Outcome | None
    """None for rows that the earlier version did not score."""
    after: Outcome
    change: str | None
    rows: int


class Summary(BaseModel):
    format_version: int = FORMAT_VERSION
    dataset: str
    version: Version
    earlier: Version | None
    settings: str
    """The digest of the history's settings."""
    counts: list[Count]
    fewer: int = 0
    """How many rows fewer the history had than at the rescoring before."""
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.counts)


def _clear_files(draft: Path) -> None:
    """Delete what quotes comments or is half written. The folder of the scored parts stays."""
    for path in filter(Path.is_file, list(draft.glob("*"))):
        path.unlink()


@dataclass(frozen=True)
class HistoryFolder:
    path: Path
    dataset: str

    @property
    def current(self) -> Path:
        return self.path / "current"

    @property
    def previous(self) -> Path:
        return self.path / "previous"

    def scores(self, output_format: str) -> Path:
        return self.current / f"scores.{output_format}"

    def summary(self, folder: Path) -> Summary | None:
        """Return the summary in `current` or `previous`. A folder of anyone else's is an error."""
        if not folder.exists():
            return None
        try:
            document = read_json(folder / SUMMARY)
            found = document["format_version"]
            if found != FORMAT_VERSION:
                raise ModsiftError(
                    f"{folder} has format {found}; this modsift reads {FORMAT_VERSION}. Upgrade modsift."
                )
            summary = Summary.model_validate(document)
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError) as error:
            raise ModsiftError(
                f"{folder / SUMMARY} is missing or damaged, and a rescoring would replace {folder}. "
                "Move that away, or name another history.output."
            ) from error
        if summary.dataset != self.dataset:
            raise ModsiftError(
                f"{self.path} holds the history of {summary.dataset}. "
                f"Give {self.dataset} another history.output."
            )
        return summary

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise ModsiftError(f"Another rescoring is writing {self.path}. Wait for it.") from None
        with lock:
            yield

    @contextmanager
    def drafting(self, digest: str, keep_current: bool) -> Iterator[Path]:
        """Yield a folder that becomes `current` if the block succeeds. A version always gets the same one."""
        draft, discarded = self.path / f".unfinished-{digest[:16]}", self.path / ".unfinished-discarded"
        for other in set(self.path.glob(".unfinished-*")) - {draft}:
            shutil.rmtree(other)
        draft.mkdir(exist_ok=True)
        _clear_files(draft)
        try:
            yield draft
        except BaseException:
            _clear_files(draft)
            raise
        replaced = self.previous if keep_current else self.current
        if replaced.exists():
            replaced.rename(discarded)
        if keep_current:
            self.current.rename(self.previous)
        draft.rename(self.current)
        shutil.rmtree(discarded, ignore_errors=True)
