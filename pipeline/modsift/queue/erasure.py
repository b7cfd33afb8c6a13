"""Erasing comments from a queue."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from modsift.core.errors import ModsiftError, quoted
from modsift.core.text import well_formed
from modsift.data.erasure.traces import Request, describe_alike
from modsift.queue.store import erasing
from modsift.queue.store.communities import of_dataset
from modsift.queue.store.database import Database
from modsift.queue.store.labels import all_communities

NO_AUTHOR = (
    "The queue keeps no author of a comment that it allowed, so --group cannot find one there, though a "
    "reply may hold its text. Give the ids of those with --id."
)


@dataclass(frozen=True)
class QueueErasure:
    """Erases from one queue, in which ids and authors are those of `communities`."""

    url: str
    communities: Sequence[str] = ()
    texts_anywhere: bool = True

    def find(self, request: Request, guesses: Iterable[str] = ()) -> erasing.Found:
        with Database(self.url) as database:
            return erasing.find(database, request, self.communities, self.texts_anywhere, guesses)

    def apply(self, request: Request) -> erasing.Found:
        """Search again, since edits and replies may have come while the user was asked."""
        with Database(self.url) as database:
            found = erasing.find(database, request, self.communities, self.texts_anywhere)
            erasing.erase(database, found)
        return found


def communities_read(url: str, dataset: str, community: str | None) -> list[str]:
    """Return the communities of a dataset that have items."""
    with Database(url) as database:
        present = all_communities(database)
        return [each for each in of_dataset(database, dataset, community) if each in present]


def describe(found: erasing.Found) -> list[str]:
    lines = []
    if found.items or found.replies:
        comments = {
            (row.community, row.caller_id if row.editable else row.id) for row in found.items.values()
        }
        lines.append(
            f"The queue has {len(comments):,} such comments, and {len(found.replies):,} replies to them."
        )
    if hashed := found.sightings - found.items.keys():
        lines.append(f"The queue has only hashes of {len(hashed):,} such comments, from the last hour.")
    if found.alike:
        lines.append(describe_alike("The queue", len(found.alike)))
    if found.unread:
        lines.append(
            f"The queue did not keep {found.unread:,} of the texts, so it cannot find quotes of their parts. "
            "To reach those, give each text with --text too."
        )
    return lines


def _only_community(url: str, request: Request) -> list[str]:
    with Database(url) as database:
        found = erasing.communities_of(database, request)
    if len(found) > 1:
        raise ModsiftError(
            f"That names comments of several communities: {', '.join(map(repr, found))}. "
            "Choose one with --community. Nothing was erased."
        )
    return found


def erase_comments(
    url: str,
    ids: Sequence[str],
    texts: Sequence[str],
    authors: Sequence[str],
    confirm: Callable[[str], object],
    community: str | None = None,
) -> list[str]:
    """Erase from a queue alone, as on a server that has no workspace. The unnamed community is ""."""
    ids, texts, authors = (list(map(well_formed, each)) for each in (ids, texts, authors))
    request = Request.of(ids, authors, texts)
    if not (ids or texts or authors):
        raise ModsiftError("Name the comments with --id, --text or --group.")
    communities = _only_community(url, request) if community is None else [community]
    erasure = QueueErasure(url, communities, texts_anywhere=community is None)
    found = erasure.find(request)
    unknown = [each for each in (*ids, *authors, *texts) if each not in found.names]
    if unknown:
        where = "The queue" if community is None else f"The queue's community {community!r}"
        hint = f" {NO_AUTHOR}" if unknown[0] in authors else ""
        raise ModsiftError(f"{where} has nothing of {quoted(unknown[0])}, so nothing was erased.{hint}")
    confirm("\n".join([*describe(found), "Erase their texts, authors and notes?"]))
    found = erasure.apply(request)
    lines = [*describe(found), NO_AUTHOR] if authors else describe(found)
    # The queue no longer knows an author's comments, so the next command needs their ids.
    again = [f"--id {shlex.quote(id)}" for id in sorted({each.id for each in found.comments if each.id})]
    if texts:
        again.append("--text TEXT")
    command = f"modsift erase DATASET {' '.join(again) or '--gone'}"
    return [*lines, f"Erased. If a dataset holds them, run in its workspace: {command}"]
