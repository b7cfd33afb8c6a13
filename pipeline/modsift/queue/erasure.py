"""Erasing comments from a queue."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Self

from modsift.core.errors import ModsiftError, quoted
from modsift.data.split import text_key
from modsift.queue.store import upkeep
from modsift.queue.store.database import Database


class QueueErasure(NamedTuple):
    """What one queue holds of some comments."""

    url: str
    found: upkeep.Found

    @classmethod
    def find(cls, url: str, ids: Collection[str], keys: Collection[str], authors: Collection[str]) -> Self:
        with Database(url) as database:
            return cls(url, upkeep.find_copies(database, ids, keys, authors))

    def describe(self) -> list[str]:
        comments, replies = len(self.found.comments), len(self.found.replies)
        line = f"The queue has {comments:,} such comments, and {replies:,} replies to them."
        return [line] * bool(comments or replies)

    def apply(self) -> None:
        with Database(self.url) as database:
            upkeep.erase(database, self.found)


def erase_comments(
    url: str,
    ids: Sequence[str],
    texts: Sequence[str],
    authors: Sequence[str],
    confirm: Callable[[str], object],
) -> list[str]:
    """Erase from a queue alone, as on a server that has no workspace."""
    if not (ids or texts or authors):
        raise ModsiftError("Name the comments with --id, --text or --group.")
    erasure = QueueErasure.find(url, ids, set(map(text_key, texts)), authors)
    unknown = [each for each in (*ids, *authors) if each not in erasure.found.names]
    for each in unknown + [text for text in texts if text_key(text) not in erasure.found.keys]:
        raise ModsiftError(f"The queue has nothing of {quoted(each)}, so nothing was erased.")
    confirm("\n".join([*erasure.describe(), "Erase their texts, authors and notes?"]))
    erasure.apply()
    return [
        *erasure.describe(),
        "Erased. If a dataset has read them, run there: modsift erase DATASET --gone",
    ]
