"""The exports of platforms: WordPress, Disqus, Reddit, Discourse, Discord and Telegram."""

import re

from modsift.data.cells import is_empty, number
from modsift.data.formats.export import SERVICE, Export, Verdicts, added_label, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell
from modsift.data.rows import written

_WORDPRESS_SERVICE = {"pingback", "trackback", "order_note", "webhook_delivery", "action_log"}
_DISCOURSE_SMALL_ACTION = "3"
_DISCORD_COLUMNS = ["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"]
_DISCORD_WRITTEN = {"", "Default", "Reply", "0", "19", "20", "23"}
"""The types of message that a person or a bot wrote. The last two answer a command."""
_DISCORD_NOTICES = {
    "Joined the server.",
    "Pinned a message.",
    "Started a thread.",
    "Added a recipient.",
    "Removed a recipient.",
    "Left the group.",
    "Changed the channel icon.",
}
"""The CSV has no type, only the sentence that stands for it."""


def _wordpress_rows(entry: Entry, _: Sheet) -> list[Record]:
    if cell(entry.record, "comment_type") in _WORDPRESS_SERVICE:
        return [SERVICE]
    post = {"comment_post_ID": entry.outer.get("post_id"), "post_title": entry.outer.get("title")}
    return [entry.record | post if entry.outer else entry.record]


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
    if removal in ("deleted", "author"):
        return "deleted by author"
    return "removed" if gone or removal else "kept"


def _reddit_rows(entry: Entry, _: Sheet) -> list[Record]:
    post = entry.record
    if "selftext" in post:
        name = f"t3_{cell(post, 'id')}"
        post = post | {"body": written([cell(post, "title"), cell(post, "selftext")]), "link_id": name}
    else:
        name = f"t1_{cell(post, 'id')}"
    return [post | {"name": name, "moderation": _reddit_status(post)}]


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
    convert=_reddit_rows,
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
    if cell(post, "post_type") == _DISCOURSE_SMALL_ACTION or not is_empty(cell(post, "action_code")):
        return [SERVICE]
    # Only staff see a hidden post's words, and nobody a withdrawn one's. A notice stands in their place.
    if number(cell(post, "cooked_hidden")) or number(cell(post, "user_deleted")):
        post = post | {key: "" for key in ("cooked", "raw") if key in post}
    topic, parent = cell(post, "topic_id"), cell(post, "reply_to_post_number")
    places = {"post_path": f"{topic}/{cell(post, 'post_number')}", "parent": parent and f"{topic}/{parent}"}
    return [post | places | {"moderation": _discourse_status(post)}]


def _discourse_roles(sheet: Sheet) -> Roles:
    text, author = first_of(sheet, "cooked", "raw"), first_of(sheet, "username", "user_id")
    return Roles(text, "moderation", "id", "created_at", "topic_id", author, "parent", anchor="post_path")


DISCOURSE = Export(
    "discourse",
    "a Discourse export",
    signatures=["id cooked post_number", "id raw post_number", "id cooked topic_id"],
    roles=_discourse_roles,
    paths=["post_stream.posts", "latest_posts", "posts"],
    convert=_discourse_rows,
    verdicts=Verdicts(
        positive=("hidden", "deleted"), negative=("visible",), unlabelled=("deleted by author",)
    ),
)


def _discord_rows(entry: Entry, _: Sheet) -> list[Record]:
    message = entry.record
    if cell(message, "AuthorID"):
        return [SERVICE if cell(message, "Content") in _DISCORD_NOTICES else message]
    if cell(message, "type") not in _DISCORD_WRITTEN:
        return [SERVICE]
    return [
        message | {"channel": entry.outer.get("channel.id"), "parent": message.get("reference.messageId")}
    ]


def _discord_roles(sheet: Sheet) -> Roles:
    if not sheet.has("timestamp"):
        return Roles("Content", added_label(sheet, _DISCORD_COLUMNS), time="Date", author="AuthorID")
    return Roles("content", None, "id", "timestamp", "channel", "author.id", "parent")


DISCORD = Export(
    "discord",
    "a Discord export",
    signatures=["id type timestamp content author", "AuthorID Author Date Content"],
    roles=_discord_roles,
    paths=["messages"],
    convert=_discord_rows,
)


def join_parts(parts: object) -> str:
    """Return a message's text. A quote becomes lines that start with '> ', and a link keeps its target."""
    text, after_quote = "", False
    for part in parts if isinstance(parts, list) else [parts]:
        entity = part if isinstance(part, dict) else {"text": part}
        words = cell(entity, "text")
        if not words:
            continue
        quote = entity.get("type") in ("blockquote", "expandable_blockquote")
        if quote:
            words = re.sub(r"(?m)^(?!\Z)", "> ", words)
        elif entity.get("type") == "text_link" and entity.get("href"):
            words = f"[{words}]({entity['href']})"
        if (quote or after_quote) and text and not text.endswith("\n") and not words.startswith("\n"):
            text += "\n"
        text, after_quote = text + words, quote
    return text


def _telegram_rows(entry: Entry, _: Sheet) -> list[Record]:
    if cell(entry.record, "type") == "service":
        return [SERVICE]
    message = {key: value for key, value in entry.record.items() if key != "text_entities"}
    # Each chat numbers its own messages.
    chat, parent = cell(entry.outer, "id"), cell(message, "reply_to_message_id")
    ids = {
        "chat": chat,
        "message_id": f"{chat}/{cell(message, 'id')}",
        "parent": parent and f"{chat}/{parent}",
    }
    return [message | {"text": join_parts(message.get("text"))} | ids]


TELEGRAM = Export(
    "telegram",
    "a Telegram export",
    signatures=["id type date text"],
    confirm=lambda first: cell(first, "type") in ("message", "service"),
    roles=lambda sheet: Roles(
        "text", None, "message_id", first_of(sheet, "date_unixtime", "date"), "chat", "from_id", "parent"
    ),
    paths=["messages", "chats.list.messages", "left_chats.list.messages"],
    convert=_telegram_rows,
)

PLATFORMS = (WORDPRESS, DISQUS, REDDIT, DISCORD, TELEGRAM, DISCOURSE)
"""In the order in which a file is tried."""
