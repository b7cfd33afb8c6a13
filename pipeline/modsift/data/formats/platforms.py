"""The exports of blogs and forums: WordPress, Disqus, Reddit and Discourse."""

import re
from collections.abc import Sequence

from modsift.data.cells import as_text, is_empty, number
from modsift.data.formats.export import NOTICE, Aside, Export, ExportSheet, Verdicts, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell
from modsift.data.readers.xmlfile import XmlFile
from modsift.data.rows import written

_WORDPRESS_OTHERS = {
    re.compile(r"pingback|trackback"): Aside("pingbacks"),
    re.compile(r"(.*[_-])?notes?|block_comment|editorial-comment"): Aside("notes of editors or shops"),
    re.compile(r".*_(log|status)|webhook_delivery|like|repost|announce|bookmark"): NOTICE,
}
"""What WordPress and its plugins keep among the comments. Any other type, such as a review, is a reader's."""
_REDDIT_REMOVED = re.compile(r"\s*\\?\[(removed\\?\]\s*\Z| Removed by reddit)", re.IGNORECASE)
_REDDIT_BOT = re.compile(r"AutoModerator|\w+-ModTeam")
_DISCOURSE_SMALL_ACTION, _DISCOURSE_WHISPER = 3, 4
_DISCOURSE_TABLE = "export the table posts, as with the plugin Data Explorer"


def _wordpress_rows(entry: Entry, _: Sheet) -> list[Record]:
    kind = cell(entry.record, "comment_type").strip()
    for pattern, aside in _WORDPRESS_OTHERS.items():
        if pattern.fullmatch(kind):
            return [aside]
    if "post_id" not in entry.outer and "title" not in entry.outer:
        return [entry.record]
    post = {"comment_post_ID": entry.outer.get("post_id"), "post_title": entry.outer.get("title")}
    return [entry.record | post]


def _wordpress_advice(sheet: Sheet) -> str | None:
    if not isinstance(sheet, XmlFile):
        return None
    return (
        "WordPress's export leaves spam out. To learn from spam, export the table wp_comments as CSV or "
        "JSON, as with phpMyAdmin."
    )


def _wordpress_roles(sheet: Sheet) -> Roles:
    return Roles(
        text="comment_content",
        label="comment_approved",
        id="comment_id",
        time=first_of(sheet, "comment_date_gmt", "comment_date"),
        thread="comment_post_ID",
        author="comment_author",
        parent="comment_parent",
    )


WORDPRESS = Export(
    "wordpress",
    "a WordPress export",
    signatures=["comment_content comment_approved"],
    roles=_wordpress_roles,
    paths=["rss.channel.item.comment"],
    convert=_wordpress_rows,
    advice=_wordpress_advice,
    # 0 is pending. A comment is post-trashed when its post is, whatever it says.
    verdicts=Verdicts(positive=("spam", "trash"), negative=("1",), unlabelled=("0", "post-trashed")),
)


def _disqus_status(post: Record) -> str:
    spam, deleted, approved = (
        cell(post, key).strip().lower() for key in ("isSpam", "isDeleted", "isApproved")
    )
    if spam == "true":
        return "spam"
    if deleted == "true":
        return "deleted"
    return "pending" if approved == "false" else "approved"


def _disqus_rows(entry: Entry, _: Sheet) -> list[Record]:
    post, status = entry.record, _disqus_status(entry.record)
    # <id> is the site's own id, and mostly empty.
    ids = {"id": post.get("@id"), "thread": post.get("thread.@id"), "parent": post.get("parent.@id")}
    return [{key: value for key, value in post.items() if "@" not in key} | ids | {"status": status}]


DISQUS = Export(
    "disqus",
    "a Disqus export",
    signatures=["@id createdAt"],
    roles=lambda _: Roles("message", "status", "id", "createdAt", "thread", "author.name", "parent"),
    paths=["disqus.post"],
    convert=_disqus_rows,
    verdicts=Verdicts(positive=("spam", "deleted"), negative=("approved",), unlabelled=("pending",)),
)


def _reddit_status(post: Record) -> str:
    """Arctic Shift fetches a post twice, and `_meta` says what became of it in between."""
    removal = cell(post, "_meta.removal_type") or cell(post, "removed_by_category")
    gone = cell(post, "_meta.was_deleted_later").lower() == "true"
    if not gone and cell(post, "_meta.was_initially_deleted").lower() == "true":
        return "restored"
    # Before September 2019, only what stands in place of the text says who took it away.
    text = cell(post, "selftext" if "selftext" in post else "body")
    if removal in ("deleted", "author") or (not removal and text.strip() == "[deleted]"):
        return "deleted by author"
    return "removed" if gone or removal or _REDDIT_REMOVED.match(text) else "kept"


def _reddit_rows(entry: Entry, _: Sheet) -> list[Record]:
    post, author = entry.record, cell(entry.record, "author")
    derived = {"moderation": _reddit_status(post), "bot_account": bool(_REDDIT_BOT.fullmatch(author))}
    if "selftext" in post:
        name = f"t3_{cell(post, 'id')}"
        post = post | {"body": written([cell(post, "title"), cell(post, "selftext")]), "link_id": name}
    else:
        name = f"t1_{cell(post, 'id')}"
    return [post | {"name": name} | derived]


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
        "body",
        "moderation",
        "id",
        "created_utc",
        "link_id",
        "author",
        "parent_id",
        anchor="name",
        bot="bot_account",
    ),
    paths=["data"],
    convert=_reddit_rows,
    advice=lambda _: (
        "A comment that was removed before the dump was made has no text, and a link that was removed "
        "before September 2019 looks kept."
    ),
    verdicts=Verdicts(
        positive=("removed",), negative=("kept",), unlabelled=("deleted by author", "restored")
    ),
)


def _discourse_status(post: Record) -> str:
    if number(cell(post, "user_deleted")):
        return "deleted by author"
    if not is_empty(cell(post, "deleted_at")):
        return "deleted"
    return "hidden" if number(cell(post, "hidden")) else "visible"


def _discourse_rows(entry: Entry, _: Sheet) -> list[Record]:
    post = entry.record
    kind = number(cell(post, "post_type"))
    if kind == _DISCOURSE_SMALL_ACTION or not is_empty(cell(post, "action_code")):
        return [NOTICE]
    if kind == _DISCOURSE_WHISPER:
        return [Aside("staff's whispers")]
    # Only staff see a hidden post's words, and nobody a withdrawn one's. A notice stands in their place.
    if number(cell(post, "cooked_hidden")) or number(cell(post, "user_deleted")):
        post = post | {key: "" for key in ("cooked", "raw") if key in post}
    topic, parent = cell(post, "topic_id"), cell(post, "reply_to_post_number")
    places = {"post_path": f"{topic}/{cell(post, 'post_number')}", "parent": parent and f"{topic}/{parent}"}
    user = cell(post, "user_id")
    is_bot = user.startswith("-") if user else cell(post, "username") in ("system", "discobot")
    return [post | places | {"moderation": _discourse_status(post), "bot_account": is_bot}]


def _discourse_roles(sheet: Sheet) -> Roles:
    text, author = first_of(sheet, "cooked", "raw"), first_of(sheet, "username", "user_id")
    return Roles(
        text,
        "moderation",
        "id",
        "created_at",
        "topic_id",
        author,
        "parent",
        anchor="post_path",
        bot="bot_account",
    )


def _discourse_advice(sheet: Sheet) -> str | None:
    if next(sheet.listed("latest_posts"), None) is None:
        return None
    return (
        "Discourse's /posts.json has 50 posts and never a hidden one, even for staff. For those, "
        f"{_DISCOURSE_TABLE}."
    )


def _missing_posts(sheets: Sequence[ExportSheet]) -> list[str]:
    """A topic's JSON lists the ids of all its posts, and holds only the first."""
    listed = {as_text(id) for sheet in sheets for id in sheet.source.listed("post_stream.stream")}
    entries = (entry for sheet in sheets for entry in sheet.source.entries(DISCOURSE.paths))
    missing = listed and listed.difference(cell(entry.record, "id") for entry in entries)
    if not missing:
        return []
    return [
        f"Warning: {len(missing):,} of the {len(listed):,} posts in post_stream.stream are missing, since a "
        f"topic's JSON holds only its first posts. Save the others with ?page=2 and so on, or "
        f"{_DISCOURSE_TABLE}."
    ]


DISCOURSE = Export(
    "discourse",
    "a Discourse export",
    signatures=["id cooked post_number", "id raw post_number", "id cooked topic_id"],
    roles=_discourse_roles,
    paths=["post_stream.posts", "latest_posts", "posts"],
    convert=_discourse_rows,
    advice=_discourse_advice,
    survey=_missing_posts,
    verdicts=Verdicts(
        positive=("hidden", "deleted"), negative=("visible",), unlabelled=("deleted by author",)
    ),
)

PLATFORMS = (WORDPRESS, DISQUS, REDDIT, DISCOURSE)
"""In the order in which a file is tried."""
