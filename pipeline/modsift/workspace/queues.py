"""A review queue as a dataset's source, and as the place where its unlabelled rows are labelled."""

from collections import Counter
from pathlib import Path

from modsift.bundle.manifest import digest_of
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.fetch import LISTING
from modsift.core.files import atomic, portable, write_json
from modsift.core.rows import write_rows
from modsift.core.urls import SQLITE, split_password
from modsift.data.decided import FILE, MIN_EXAMPLES, Decided
from modsift.data.space import FLAGGED, OK
from modsift.registry.index import OUTSIDE
from modsift.registry.models import ModelRegistry
from modsift.workspace.layout import Layout

with needs_extra("queue", "The review queue"):
    from modsift.queue.store.communities import of_dataset
    from modsift.queue.store.database import Database
    from modsift.queue.store.labels import all_communities, decided_items, latest_version


def stored_url(url: str) -> str:
    """Return the URL as params.yaml holds it: with no password, and with no path of this machine."""
    return SQLITE + portable(url.removeprefix(SQLITE)) if url.startswith(SQLITE) else split_password(url)[0]


def read_decisions(url: str, dataset: str, community: str | None) -> list[Decided]:
    with Database(url) as database:
        own = of_dataset(database, dataset, community)
        found = list(decided_items(database, own))
        if not found and not latest_version(database, [community] if community else own):
            for others in filter(None, [", ".join(filter(None, all_communities(database)))]):
                raise ModsiftError(
                    f"The queue {database.url} has comments of {others}, and none of {community or dataset}. "
                    "Name one with --community."
                )
    return found


def collect(url: str, dataset: str, community: str | None) -> int:
    """Copy the decisions to where the ingest stage reads them, and return how many there are."""
    decided = read_decisions(url, dataset, community)
    with atomic(Layout(dataset).data("decided")) as draft:
        draft.mkdir()
        write_json(draft / LISTING, {})
        write_rows((each._asdict() for each in decided), Path(draft, FILE))
    return len(decided)


def label_settings(
    url: str, dataset: str, community: str | None, decided: list[Decided]
) -> tuple[dict[str, list[str]], str | None]:
    """Return the live model's labels as ingest settings, and its harmless class, if each has examples.

    Otherwise the labels are ok and flagged, beside which ingest puts those that have enough.
    """
    with Database(url) as database:
        version = latest_version(database, of_dataset(database, dataset, community))
    if not version or FLAGGED in version.space.labels or any(each.rule for each in decided):
        return {}, OK
    counts = Counter(label for each in decided for label in each.labels or ())
    if version.harmful[1:] and any(counts[each] < MIN_EXAMPLES for each in version.harmful):
        return {}, OK
    return {"classes" if version.space.exclusive else "multilabel": version.space.labels}, version.harmless


def live_prior(dataset: str) -> str | None:
    """Copy the live model to where training can start from it, if it is one from outside."""
    registry = ModelRegistry(dataset)
    index = registry.index()
    version = index.versions[index.live - 1] if index.live else None
    if not version or version.model != OUTSIDE or version.digest == digest_of(bundle_path(BUILTIN)):
        return None
    folder = Path("priors", f"{dataset}-{index.live}")
    with atomic(folder) as draft:
        registry.download(version, draft)
    return folder.as_posix()
