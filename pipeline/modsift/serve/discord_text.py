"""What the Discord bot reads of a message, and what it writes to an author."""

import io
import re
from typing import Any, NamedTuple, Self

import discord
from discord import ui

from modsift.serve.site_client import Fields

MAX_LENGTH, MAX_REASON = 2000, 1000
APPEAL = "appeal:"
"""With a message's key, the id of a button and of its form. So both still work after a restart."""
_WRITTEN = (discord.MessageType.default, discord.MessageType.reply)
_TAGS = [
    (re.compile(r"<@!?\d+>"), "@user"),
    (re.compile(r"<@&\d+>"), "@role"),
    (re.compile(r"<#\d+>"), "#channel"),
    (re.compile(r"<(/[\w -]{1,100}):\d{17,20}>"), r"\1"),
    # A reader sees a picture or a time. The name in `:idiot_sandwich:` would have most greetings held.
    (re.compile(r"<a?:\w{2,32}:\d{17,20}>|<t:-?\d+(?::[a-zA-Z])?>"), " "),
    # The GIF picker posts a bare link, and three people with the same GIF would make a wave.
    (re.compile(r"\Ahttps://(tenor\.com/view|(giphy|klipy)\.com/gifs)/[\w%-]+\Z"), ""),
]
_TITLES = {"remove": "Removed", "review": "Held", "allow": "Allowed"}
_APPEALS = {"waiting": "Appeal received", "refused": "Appeal refused"}
_ADVICE = {
    "review": "It was deleted meanwhile. If a moderator allows it, you can post it again.",
    "allow": "Discord cannot restore a deleted message. You are welcome to post it again.",
}
_BUTTON = "You can also appeal with the button below. Nobody reads replies here."


class Key(NamedTuple):
    """A message's id in the queue, written as Discord copies it with Shift held."""

    channel: int
    message: int

    def __str__(self) -> str:
        return f"{self.channel}-{self.message}"

    @classmethod
    def of(cls, message: discord.Message) -> Self:
        return cls(message.channel.id, message.id)

    @classmethod
    def parse(cls, id: str | None) -> Self | None:
        found = re.fullmatch(r"([1-9][0-9]{16,19})-([1-9][0-9]{16,19})", id or "")
        return cls(int(found[1]), int(found[2])) if found else None


def as_written(message: discord.Message) -> str:
    """Return all the text that the author has put before readers: their own, a forwarded one, and a poll."""
    parts = [message.content, *(each.content for each in message.message_snapshots)]
    if message.poll:
        parts += [message.poll.question, *(answer.text for answer in message.poll.answers)]
    return "\n".join(filter(None, parts))


def without_ids(text: str) -> str:
    """Names would sway the score, name bystanders, and make an edit of each change of nickname."""
    for tag, word in _TAGS:
        text = tag.sub(word, text)
    return text.strip()


def is_moderated(message: discord.Message) -> bool:
    """An edit that leaves no text counts, since it replaces a text that may be waiting for a moderator."""
    is_by_person = not (message.author.bot or message.webhook_id) and message.type in _WRITTEN
    return bool(message.guild and is_by_person and (message.edited_at or without_ids(as_written(message))))


def revision(message: discord.Message) -> int:
    return round(message.edited_at.timestamp() * 1000) if message.edited_at else 0


def as_comment(message: discord.Message) -> Fields:
    parent = message.reference.resolved if message.reference else None
    context = without_ids(as_written(parent)) if isinstance(parent, discord.Message) else None
    age = message.created_at - message.author.created_at
    return {
        "text": without_ids(as_written(message)),
        "author": str(message.author.id),
        "context": context or None,
        "url": message.jump_url,
        "revision": revision(message),
        "account_age_days": max(age.total_seconds(), 0) / 86400,
    }


def heading(key: Key, statement: Fields) -> str:
    """Return a notice's first line. Two notices with the same one tell the same news."""
    title = _APPEALS.get(statement["appeal"]) or _TITLES[statement["action"]]
    return f"**{title}**: your message in <#{key.channel}> ({key})"


def last_heading(key: Key, messages: list[discord.Message]) -> str | None:
    """Return that of the latest notice about a message, in a direct conversation from old to new."""
    lines = [each.content.partition("\n")[0] for each in messages if each.author.bot]
    return next((line for line in reversed(lines) if line.endswith(f"({key})")), None)


def _fits(content: str) -> bool:
    return len(content.encode("utf-16-le", "replace")) <= 2 * MAX_LENGTH


def _file(name: str, text: str) -> discord.File:
    return discord.File(io.BytesIO(text.encode(errors="replace")), name)


def notice(key: Key, statement: Fields, text: str = "") -> dict[str, Any]:
    """Return the arguments of `send`. What a message cannot hold unchanged goes with it as a file."""
    first, files, parts = heading(key, statement), [], dict[str, Any]()
    last = [_ADVICE[statement["action"]]] if statement["action"] in _ADVICE else []
    if statement["how_to_appeal"]:
        last.append(_BUTTON)
        parts["view"] = ui.View().add_item(ui.Button(label="Appeal", custom_id=f"{APPEAL}{key}"))
        parts["view"].stop()  # or the library would keep it in memory, to wait for a click
    content = "\n\n".join([first, discord.utils.escape_markdown(statement["statement"]), *last])
    if not _fits(content):
        content = "\n\n".join([first, "The reasons are in the attached file.", *last])
        files.append(_file("reasons.txt", statement["statement"]))
    quoting = f"{content}\n\nYou wrote:\n```\n{text}\n```"
    if text and "```" not in text and _fits(quoting):
        content = quoting
    elif text:
        files.append(_file("your-message.txt", text))
    return parts | {"content": content, "files": files, "suppress_embeds": True}


def appeal_form(key: Key) -> ui.Modal:
    reason = ui.TextInput[ui.Modal](
        custom_id="reason", style=discord.TextStyle.paragraph, required=False, max_length=MAX_REASON
    )
    form = ui.Modal(title="Appeal to the moderators", custom_id=f"{APPEAL}{key}")
    form.add_item(ui.Label(text="Why should your message be allowed?", component=reason))
    form.stop()
    return form


def reason_given(form: Fields) -> str | None:
    """Return what the author has written in a submitted `appeal_form`."""
    return form["components"][0]["component"].get("value", "").strip() or None
