"""Bringing a history's scores to the live version."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from modsift.batch.comments import local_sources
from modsift.batch.history.comparing import Comparison
from modsift.batch.history.folder import SUMMARY, HistoryFolder, Summary, Version
from modsift.batch.history.settings import HistorySettings
from modsift.batch.predict import score_files
from modsift.core.errors import ModsiftError
from modsift.core.files import write_json
from modsift.core.storage.local import local_files
from modsift.registry.models import ModelRegistry

LEAST_KEPT = 0.75
"""A history with less than this share of its last size is taken for an export that went wrong."""


@dataclass(frozen=True)
class History:
    registry: ModelRegistry
    settings: HistorySettings
    folder: HistoryFolder

    @property
    def scores(self) -> Path:
        return self.folder.scores(self.settings.output_format)

    def summary(self) -> Summary | None:
        """Return that of the last rescoring that finished."""
        return self.folder.summary(self.folder.current)

    def is_due(self) -> bool:
        """Return whether a version is live whose scores are not here. This opens no model and no source."""
        index, last = self.registry.index(), self.summary()
        return index.live is not None and not (
            last
            and (last.version.digest, last.settings)
            == (index.versions[index.live - 1].digest, self.settings.digest)
            and self.scores.is_file()
        )

    def _check_apart(self) -> None:
        output, local = self.folder.path.resolve(), local_sources(self.settings.source)
        files = local_files(local).values() if local else ()
        ours = (output / self.folder.current.name, output / self.folder.previous.name)
        if any(output.is_relative_to(Path(each).resolve()) for each in local) or any(
            path.resolve().parent in ours for path in files
        ):
            raise ModsiftError(
                f"history.source takes in {self.folder.path}, so the scores would be read as history. "
                "Narrow it, or name another history.output."
            )

    def _check_rows(self, rows: int, before: int) -> None:
        if not rows:
            raise ModsiftError("The history has no rows. Check history.source.")
        if rows < LEAST_KEPT * before:
            raise ModsiftError(
                f"The history has {rows:,} rows, and had {before:,}, so its scores are kept as they were. "
                "Check that history.source is whole. If it is, run: "
                f"modsift rescore {self.registry.dataset} --shrunk"
            )

    def rescore(self, again: bool = False, shrunk: bool = False) -> bool:
        """Score the history with the live version if that is due, or `again`. Return whether it was done.

        Unless the user knows that it has `shrunk`, a much smaller history replaces no scores.
        """
        folder, settings, dataset = self.folder, self.settings, self.registry.dataset
        with folder.locked():
            index = self.registry.index()
            live = index.versions[(number := index.resolve(dataset, "live")) - 1]
            if not (again or self.is_due()):
                return False
            self._check_apart()
            last, earlier = self.summary(), folder.summary(folder.previous)
            before = last.rows if last else 0
            # A version that scores again is compared once more with the one before it.
            if is_new := last is not None and last.version.digest != live.digest:
                earlier = last
            compared = (folder.current if is_new else folder.previous) if earlier else None
            model = self.registry.load(live)
            with folder.drafting(live.digest, keep_current=is_new) as draft:
                same_labels = earlier is not None and earlier.version.has_labels(model.labels)
                check_rows = partial(self._check_rows, before=0 if shrunk else before)
                comparison = Comparison(model.rule, draft, compared, same_labels, check_rows)
                scored = score_files(
                    model,
                    settings.source,
                    draft / self.scores.name,
                    settings.text,
                    settings.reading,
                    band=settings.band and model.rule.band is not None,
                    version=f"{dataset}@{number}",
                    jobs=settings.jobs,
                    ray=settings.ray,
                    extra=settings.id,
                    watcher=comparison.watching,
                )
                summary = Summary(
                    dataset=dataset,
                    version=Version(number=number, digest=live.digest, labels=model.labels),
                    earlier=earlier.version if earlier else None,
                    settings=settings.digest,
                    counts=comparison.counts(),
                    fewer=max(before - scored.rows, 0),
                )
                write_json(draft / SUMMARY, summary.model_dump())
        return True
