"""The exports of chats: Discord, Telegram, Slack and WhatsApp."""

import re
from pathlib import PurePath

from modsift.data.cells import canonical, number
from modsift.data.formats.export import NOTICE, Aside, Export, added_label, first_of
from modsift.data.readers.chatfile import ENTRY
from modsift.data.readers.jsonfile import objects_in
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell
from modsift.data.rows import written

_DISCORD_COLUMNS = ["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"]
_DISCORD_WRITTEN = {"", "default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23"}
"""The types of message that a person or a bot wrote, by name and by number."""
_DISCORD_NOTICE = re.compile(
    r"(Joined the server|Pinned a message|Started a thread|(Added|Removed) a recipient|Left the group"
    r"|Changed the channel (icon|name)|Started a call that lasted [\d,]+ minutes"
    r"|Added \S{1,32} to the group|Removed \S{1,32} from the group)\.|Changed the channel name: \S{1,100}"
)
"""The CSV has no type, only the sentence that stands for it."""
_TELEGRAM_WORDS = re.compile(
    r"rich_message(\.(blocks|text))?|poll\.(question|answers)|todo_list\.(title|answers)"
)
"""Where a message has words beside its text."""
_TELEGRAM_SERVICE_WORDS = ("gift_text", "option", "items")
"""What someone typed into a service entry: a gift's greeting, or an addition to a poll or a list."""
_SLACK_WRITTEN = {
    *("", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share", "file_comment"),
    *("message_changed", "message_deleted"),
}
_SLACK_TAG = re.compile(r"<([@#!]?)([^<>|\s]+)(?:\|([^<>]*))?>")
_WHATSAPP_AUTHOR = re.compile(r"([^\n]{1,100}?):(?:[ \xa0]|$)", re.MULTILINE)
_WHATSAPP_NO_WORDS = re.compile(
    r"""<[^<>]{0,30}(omitted|omitid|ocult|ausgeschlossen|omis|omess|weggelaten|pominięto|медиафайл|edilmedi
            |disertakan|省略|استبعاد)[^<>]{0,30}>
      | \u200e?([A-Z]{3}-\d{8}-WA\d{4}\.\w+\ \([^()]+\)|.+\.\w+\ \(file\ attached\))
      | null | POLL: | You\ deleted\ this\ message\.? | Missed\ (group\ )?(voice|video)\ call
      | Waiting\ for\ this\ message | live\ location\ shared | location:\ https://maps\.google\.com/\S+""",
    re.VERBOSE | re.IGNORECASE,
)
"""What Android writes on a message's first line in place of its words. A caption may follow."""
_WHATSAPP_ADDED = re.compile(
    r"\s?\u200e<[^<>\n]+>$|\s?<This message was edited>$|\s?\u200e\w+ omitted$|^.*\u200edocument omitted$"
    r"|^\u200e?OPTION: (?P<option>.*) \(\d+ votes?\)$",
    re.MULTILINE,
)
_WORDS = ("title", "question", "pretext", "text", "description", "caption", "credit", "formula", "value")
_PARTS = ("block", "blocks", "elements", "items", "rows", "cells", "fields", "buttons", "footer")
_INLINE = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")


def _words_in(node: object) -> str:
    """Return the words in a tree of blocks, such as an embed or a poll, with a line for each block."""
    if isinstance(node, list):
        return "\n".join(filter(None, map(_words_in, node)))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    pieces = node.get("elements") if node.get("type") in _INLINE else node.get("text")
    if isinstance(pieces, list):
        return "".join(map(_words_in, pieces))
    words = _words_in([node.get(key) for key in (*_WORDS, *_PARTS)])
    return f"[{words}]({node['href']})" if node.get("href") else words


def _discord_words(message: Record, prefix: str) -> str:
    """Beside a text, an embed is the preview of its link. Alone, it is the message."""
    return cell(message, f"{prefix}content") or _words_in(message.get(f"{prefix}embeds"))


def _discord_rows(entry: Entry, _: Sheet) -> list[Record]:
    message = entry.record
    if cell(message, "AuthorID"):
        return [NOTICE if _DISCORD_NOTICE.fullmatch(cell(message, "Content")) else message]
    if canonical(cell(message, "type")) not in _DISCORD_WRITTEN:
        return [NOTICE]
    own, forwarded = _discord_words(message, ""), _discord_words(message, "forwardedMessage.")
    is_forward = message.get("reference.type") == "Forward"
    derived = {
        "content": written([own, forwarded]) if forwarded else own,
        "channel": entry.outer.get("channel.id"),
        "parent": None if is_forward else message.get("reference.messageId"),
    }
    return [message | derived]


def _discord_roles(sheet: Sheet) -> Roles:
    if not sheet.has("timestamp"):
        label = added_label(sheet, _DISCORD_COLUMNS)
        return Roles("Content", label, time="Date", author="AuthorID", author_name="Author")
    roles = Roles("content", None, "id", "timestamp", "channel", "author.id", "parent")
    return roles._replace(author_name="author.name", bot="author.isBot")


DISCORD = Export(
    "discord",
    "a Discord export",
    signatures=["id type timestamp content author", "AuthorID Author Date Content"],
    roles=_discord_roles,
    paths=["messages"],
    convert=_discord_rows,
    beside=re.compile(r"_Files/"),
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


def _telegram_words(message: Record) -> str:
    text = join_parts(message.get("text"))
    others = [_words_in(value) for key, value in message.items() if _TELEGRAM_WORDS.fullmatch(key)]
    words = "\n".join(filter(None, [text, *others]))
    return words or _words_in(message.get("inline_bot_buttons"))


def _telegram_rows(entry: Entry, _: Sheet) -> list[Record]:
    message = {key: value for key, value in entry.record.items() if key != "text_entities"}
    kind = cell(message, "type")
    if kind == "unsupported":
        return [Aside("messages that Telegram Desktop could not export")]
    if kind == "service":
        text = _words_in([{"text": message.get(key)} for key in _TELEGRAM_SERVICE_WORDS])
        if not text:
            return [NOTICE]
        message |= {"from": message.get("actor"), "from_id": message.get("actor_id")}
    else:
        text = _telegram_words(message)
    # Each chat numbers its own messages.
    chat, parent = cell(entry.outer, "id"), cell(message, "reply_to_message_id")
    ids = {
        "chat": chat,
        "message_id": f"{chat}/{cell(message, 'id')}",
        "parent": parent and f"{chat}/{parent}",
    }
    return [message | {"text": text} | ids]


def _is_telegram(message: Record) -> bool:
    kind = cell(message, "type")
    if kind == "unsupported":
        return len(message) == 2
    return (
        kind in ("message", "service")
        and "date" in message
        and any(key.partition(".")[0] in ("text", "rich_message", "action") for key in message)
    )


def _telegram_roles(sheet: Sheet) -> Roles:
    time = first_of(sheet, "date_unixtime", "date")
    return Roles("text", None, "message_id", time, "chat", "from_id", "parent", author_name="from")


TELEGRAM = Export(
    "telegram",
    "a Telegram export",
    signatures=["id type"],
    confirm=_is_telegram,
    roles=_telegram_roles,
    paths=["messages", "chats.list.messages", "left_chats.list.messages"],
    convert=_telegram_rows,
    beside=re.compile(
        r"(^|/)(files|photos|stickers|contacts|stories|profile_pictures|video_files|\w+_messages"
        r"|css|js|images|lists)/|\.html$"
    ),
)


def _slack_tag(tag: re.Match[str]) -> str:
    sign, target, shown = tag.groups()
    if sign:
        return ("#" if sign == "#" else "@") + (shown or target).lstrip("@")
    return f"[{shown}]({target})" if shown else target


def _slack_words(message: Record) -> str:
    """An attachment is the preview of a link, unless it is a shared message or there is nothing else."""
    texts = (cell(message, key) for key in ("comment.comment", "text", "message.text", "original.text"))
    own = next(filter(None, texts), "") or _words_in(message.get("blocks"))
    attached = [each for each in objects_in(message.get("attachments")) if each.get("is_share") or not own]
    words = _words_in([own, *(each | {"footer": None} for each in attached)])
    return _SLACK_TAG.sub(_slack_tag, words).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _slack_rows(entry: Entry, sheet: Sheet) -> list[Record]:
    message, subtype = entry.record, cell(entry.record, "subtype")
    if subtype not in _SLACK_WRITTEN:
        return [NOTICE]
    # A channel is a folder with a file for each day, and a message is known by its time within it.
    channel = re.sub(r"\W", "-", PurePath(sheet.name).parent.name.rpartition("(")[2])
    id, thread = (f"{channel}/{cell(message, key).replace('.', '')}" for key in ("ts", "thread_ts"))
    is_reply = bool(cell(message, "thread_ts")) and thread != id
    user = cell(message, "user") or cell(message, "comment.user") or cell(message, "bot_id")
    is_bot = subtype == "bot_message" or user == "USLACKBOT" or bool(cell(message, "bot_id"))
    derived = {
        "text": _slack_words(message),
        "user": user,
        "user_name": cell(message, "user_profile.name") or cell(message, "username"),
        "bot_account": is_bot,
        "channel": channel,
        "message_id": id,
        "thread": thread if is_reply else id,
        "parent": thread if is_reply else "",
    }
    return [message | derived]


SLACK = Export(
    "slack",
    "a Slack export",
    signatures=["type ts"],
    confirm=lambda message: cell(message, "type") == "message" and number(cell(message, "ts")) is not None,
    roles=lambda _: Roles(
        "text",
        None,
        "message_id",
        "ts",
        "thread",
        "user",
        "parent",
        author_name="user_name",
        bot="bot_account",
    ),
    convert=_slack_rows,
    beside=re.compile(r"(?<!\d{4}-\d\d-\d\d)\.json$|(^|/)attachments/"),
)


def _whatsapp_rows(entry: Entry, _: Sheet) -> list[Record]:
    line = cell(entry.record, ENTRY)
    date, time = cell(entry.record, "date"), cell(entry.record, "time")
    named = _WHATSAPP_AUTHOR.match(line) if date else None
    author = named[1] if named else ""
    # A colon inside quotes belongs to a notice, such as a change of the group's name.
    if (date and not named) or author.count('"') % 2 or author.count("“") > author.count("”"):
        # A notice has one line, so any further line is someone's.
        after = line.partition("\n")[2].strip()
        return [NOTICE, {"date": "", "author": "", "text": after}] if after else [NOTICE]
    first, _break, rest = line[named.end() if named else 0 :].partition("\n")
    # iOS puts a left-to-right mark before all that it writes itself, in any language.
    is_notice = entry.record.get("is_ios") and first.startswith("\u200e")
    if is_notice and not rest.strip():
        return [Aside("notices and attachments")]
    text = rest if is_notice or _WHATSAPP_NO_WORDS.fullmatch(first) else f"{first}\n{rest}"
    text = _WHATSAPP_ADDED.sub(lambda added: added["option"] or "", text).strip()
    author = re.sub(r"[\u200e\u200f\u202a-\u202e]|^~\s", "", author)
    return [{"date": f"{date} {time}".strip(), "author": author, "text": text}]


WHATSAPP = Export(
    "whatsapp",
    "a WhatsApp chat",
    signatures=[ENTRY],
    roles=lambda _: Roles("text", time="date", author="author"),
    convert=_whatsapp_rows,
    beside=re.compile(""),
)

CHATS = (DISCORD, TELEGRAM, SLACK, WHATSAPP)
"""In the order in which a file is tried."""
