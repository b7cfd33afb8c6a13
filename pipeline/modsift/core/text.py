"""Users' text stays text."""

import re


def escape_markdown(text: str) -> str:
    """Return Markdown that shows `text` as it is."""
    return re.sub(r"[\\`*_{}\[\]()<>#|!&~$:@]", r"\\\g<0>", " ".join(text.split()))
