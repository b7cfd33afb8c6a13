"""Discourse's posts: a topic's JSON, /posts.json, or a query on the table posts."""

from modsift.data.cells import is_empty, number
from modsift.data.formats.export import SERVICE, Export, Verdicts, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell

_SMALL_ACTION = "3"


def _status(post: Record) -> str:
    if number(cell(post, "user_deleted")):
        return "deleted by author"
    if not is_empty(cell(post, "deleted_at")):
        return "deleted"
    return "hidden" if number(cell(post, "hidden")) else "visible"


def _convert(entry: Entry, _: Sheet) -> list[Record]:
    post = entry.record
    if cell(post, "post_type") == _SMALL_ACTION or not is_empty(cell(post, "action_code")):
        return [SERVICE]
    # Only staff see a hidden post's words, and nobody a withdrawn one's. A notice stands in their place.
    if number(cell(post, "cooked_hidden")) or number(cell(post, "user_deleted")):
        post = post | {key: "" for key in ("cooked", "raw") if key in post}
    topic, parent = cell(post, "topic_id"), cell(post, "reply_to_post_number")
    places = {"post_path": f"{topic}/{cell(post, 'post_number')}", "parent": parent and f"{topic}/{parent}"}
    return [post | places | {"moderation": _status(post)}]


def _roles(sheet: Sheet) -> Roles:
    text, author = first_of(sheet, "cooked", "raw"), first_of(sheet, "username", "user_id")
    return Roles(text, "moderation", "id", "created_at", "topic_id", author, "parent", anchor="post_path")


DISCOURSE = Export(
    "discourse",
    "a Discourse export",
    signatures=["id cooked post_number", "id raw post_number", "id cooked topic_id"],
    roles=_roles,
    paths=["post_stream.posts", "latest_posts", "posts"],
    convert=_convert,
    verdicts=Verdicts(
        positive=("hidden", "deleted"), negative=("visible",), unlabelled=("deleted by author",)
    ),
)
