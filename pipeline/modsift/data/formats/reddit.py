"""Reddit's comments and submissions, as Pushshift and Arctic Shift dump them."""

from modsift.data.formats.export import Export, Verdicts
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell
from modsift.data.rows import written


def _status(post: Record) -> str:
    """Arctic Shift fetches a post twice, and `_meta` says what became of it in between."""
    removal = cell(post, "_meta.removal_type") or cell(post, "removed_by_category")
    gone = cell(post, "_meta.was_deleted_later").lower() == "true"
    if not gone and cell(post, "_meta.was_initially_deleted").lower() == "true":
        return "restored"
    if removal in ("deleted", "author"):
        return "deleted by author"
    return "removed" if gone or removal else "kept"


def _convert(entry: Entry, _: Sheet) -> list[Record]:
    post = entry.record
    if "selftext" in post:
        name = f"t3_{cell(post, 'id')}"
        post = post | {"body": written([cell(post, "title"), cell(post, "selftext")]), "link_id": name}
    else:
        name = f"t1_{cell(post, 'id')}"
    return [post | {"name": name, "moderation": _status(post)}]


REDDIT = Export(
    "reddit",
    "a Reddit dump",
    signatures=[
        "id body link_id parent_id",
        "id body created_utc _meta",
        "id body created_utc subreddit",
        "id selftext created_utc",
    ],
    roles=lambda _: Roles(
        "body", "moderation", "id", "created_utc", "link_id", "author", "parent_id", anchor="name"
    ),
    paths=["data"],
    convert=_convert,
    verdicts=Verdicts(
        positive=("removed",), negative=("kept",), unlabelled=("deleted by author", "restored")
    ),
)
