"""Users' text stays text."""

import re

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def escape_markdown(text: str) -> str:
    """Return Markdown that shows `text` as it is."""
    return re.sub(r"[\\`*_{}\[\]()<>#|!&~$:@]", r"\\\g<0>", " ".join(text.split()))


def well_formed(text: str) -> str:
    """Return the text with U+FFFD for each lone surrogate, which nothing can encode or store.

    A client that cuts a text in the middle of an emoji leaves one. This is called where texts come in: from a
    file, from a request, and from a program. Nothing further on needs to allow for them. Stored rows
    and their splits depend on that character.
    """
    return text if text.isascii() else _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
