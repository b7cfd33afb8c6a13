"""Telegram Desktop's JSON export, of one chat or of a whole account."""

import re

from modsift.data.formats.export import SERVICE, Export, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell


def join_parts(parts: object) -> str:
    """Return a message's text. A quote becomes lines that start with '> ', and a link keeps its target."""
    text, after_quote = "", False
    for part in parts if isinstance(parts, list) else [parts]:
        entity = part if isinstance(part, dict) else {"text": part}
        if not (words := cell(entity, "text")):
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


def _convert(entry: Entry, _: Sheet) -> list[Record]:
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
    convert=_convert,
)
