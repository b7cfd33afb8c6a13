"""A history's folder: `current` holds the last rescoring, and `previous` the one that it was compared with.

A rescoring is built under a hidden name and then renamed, so each of the two is whole or absent.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from modsift.batch.history.summary import FORMAT_VERSION, Summary
from modsift.core.errors import ModsiftError
from modsift.core.files import read_json

SUMMARY, CHANGES, INDEX = "summary.json", "changes.csv", "index.db"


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
            if (found := document["format_version"]) != FORMAT_VERSION:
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
        if (replaced := self.previous if keep_current else self.current).exists():
            replaced.rename(discarded)
        if keep_current:
            self.current.rename(self.previous)
        draft.rename(self.current)
        shutil.rmtree(discarded, ignore_errors=True)
