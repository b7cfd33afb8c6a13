"""Disqus's XML export."""

from modsift.data.formats.export import Export, Verdicts
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell


def _convert(entry: Entry, _: Sheet) -> list[Record]:
    post = entry.record
    spam, deleted, approved = (
        cell(post, key).strip().lower() for key in ("isSpam", "isDeleted", "isApproved")
    )
    status = (
        "spam"
        if spam == "true"
        else "deleted"
        if deleted == "true"
        else "pending"
        if approved == "false"
        else "approved"
    )
    # <id> is the site's own id, and mostly empty.
    ids = {"id": post.get("@id"), "thread": post.get("thread.@id"), "parent": post.get("parent.@id")}
    return [{key: value for key, value in post.items() if "@" not in key} | ids | {"status": status}]


DISQUS = Export(
    "disqus",
    "a Disqus export",
    signatures=["@id createdAt"],
    roles=lambda _: Roles("message", "status", "id", "createdAt", "thread", "author.name", "parent"),
    paths=["disqus.post"],
    convert=_convert,
    verdicts=Verdicts(positive=("spam", "deleted"), negative=("approved",), unlabelled=("pending",)),
)
