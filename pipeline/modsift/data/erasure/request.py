"""What an erasure is to reach."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

from modsift.core.errors import ModsiftError
from modsift.data.erasure.traces import Written, is_distinctive


@dataclass(frozen=True)
class Request:
    """Ids and authors are those of one community, and a text is anyone's."""

    ids: Collection[str] = ()
    authors: Collection[str] = ()
    texts: Collection[str] = ()
    comments: frozenset[Written] = frozenset()
    """What has been found of the ids and authors so far."""

    @classmethod
    def of(cls, ids: Collection[str], authors: Collection[str], texts: Collection[str]) -> Self:
        if not all(each.strip() for each in (*ids, *authors, *texts)):
            raise ModsiftError("--id, --text and --group cannot be empty. Nothing was erased.")
        return cls(ids, authors, texts)

    @property
    def all_ids(self) -> set[str]:
        return {*self.ids, *(each.id for each in self.comments if each.id)}

    def knowing(self, comments: Iterable[Written]) -> Self:
        return replace(self, comments=self.comments.union(comments))


def may_be(comment: Written, author: str | None) -> bool:
    """Return whether a comment with the same text, under another id or none, could be this one."""
    return is_distinctive(comment.text) and not (author and comment.author and author != comment.author)


def describe_alike(place: str, count: int) -> str:
    return (
        f"{place} keeps {count:,} other comments with the same words, or nearly. --text erases by the words."
    )
