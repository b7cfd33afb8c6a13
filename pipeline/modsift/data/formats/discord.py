"""DiscordChatExporter's JSON and CSV."""

from modsift.data.formats.export import SERVICE, Export, added_label
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell

_CSV = ["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"]
_WRITTEN = {"", "Default", "Reply", "0", "19", "20", "23"}
"""The types of message that a person or a bot wrote. The last two answer a command."""
_NOTICES = {
    "Joined the server.",
    "Pinned a message.",
    "Started a thread.",
    "Added a recipient.",
    "Removed a recipient.",
    "Left the group.",
    "Changed the channel icon.",
}
"""The CSV has no type, only the sentence that stands for it."""


def _convert(entry: Entry, _: Sheet) -> list[Record]:
    message = entry.record
    if cell(message, "AuthorID"):
        return [SERVICE if cell(message, "Content") in _NOTICES else message]
    if cell(message, "type") not in _WRITTEN:
        return [SERVICE]
    return [
        message | {"channel": entry.outer.get("channel.id"), "parent": message.get("reference.messageId")}
    ]


def _roles(sheet: Sheet) -> Roles:
    if not sheet.has("timestamp"):
        return Roles("Content", added_label(sheet, _CSV), time="Date", author="AuthorID")
    return Roles("content", None, "id", "timestamp", "channel", "author.id", "parent")


DISCORD = Export(
    "discord",
    "a Discord export",
    signatures=["id type timestamp content author", "AuthorID Author Date Content"],
    roles=_roles,
    paths=["messages"],
    convert=_convert,
)
