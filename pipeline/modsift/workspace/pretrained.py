"""The hub's models that a workspace's stages load."""

from collections.abc import Iterable
from contextlib import suppress

from modsift.core.errors import ModsiftError
from modsift.data.catalog.corpora import CORPORA
from modsift.encoders.hub import download, is_at_hand, pinned
from modsift.workspace.params import Dataset, Params


def teacher_of(dataset: Dataset) -> str | None:
    """Return the model whose scores are a catalog corpus's labels, if one's are."""
    corpus = CORPORA.get(dataset.ingest.catalog or "")
    return corpus.taught.teacher if corpus and corpus.taught else None


def download_models(params: Params) -> None:
    """Fetch them before DVC looks at any stage. A stage that needs one which failed says why."""
    names = [name for run in params.runs.values() for name in run.settings.hub_models()]
    names += filter(None, map(teacher_of, params.datasets.values()))
    names += [each.encoder.name for each in params.starts.values()]
    names += [each.encoder.name for each in params.policies.values() if not each.start]
    for name in dict.fromkeys(names):
        with suppress(ModsiftError):
            download(name)


def revisions(names: Iterable[str]) -> list[str | None]:
    """Return each model's commit for DVC to track, or None if it is missing: its arrival reruns the stage."""
    return [pinned(name) if is_at_hand(name) else None for name in names]
