"""Sentences, and the windows in which a long text is scored."""

import re
from collections.abc import Iterator

import regex

# A full stop or a line break after a lone letter is an initial's, or in a word that is spelled out. The mark
# comes before the looks behind it, which makes the search several times as quick.
_BREAK = regex.compile(
    r"""[!?…؟।.。！？\r\n](?:(?<=[。！？])[。！？]*+
    |(?<=[\r\n])(?<!(?:\s|^)\w[\r\n])
    |(?<=[!?…؟।.])(?<!(?<![\w'’])\w\.)["'”’)\]]{0,3}(?=\s))""",
    regex.VERBOSE,
)
_ANY_BREAK = re.compile(r"[!?…؟।.。！？\r\n](?:[^a-zA-Z0-9]|(?<=[。！？\r\n]))", re.S)
_CONTENT = regex.compile(r"[\p{L}\p{So}]")
_LEEWAY = 1.5
"""A sentence of up to so many widths is one window."""


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each sentence starts and ends, without the white space around it."""
    start = 0
    for end in [*(each.end() for each in _BREAK.finditer(text)), len(text)]:
        sentence = text[start:end].lstrip()
        words = sentence.rstrip()
        if words:
            yield end - len(sentence), end - len(sentence) + len(words)
        start = end


def _slide(sentence: str, width: int) -> Iterator[str]:
    """Each window starts in the middle of the last. They end at spaces, where there are any."""
    start = 0
    while len(sentence) - start > width * _LEEWAY:
        end = sentence.rfind(" ", start + width * 3 // 4, start + width * 5 // 4)
        yield sentence[start : end if end > 0 else start + width]
        start = sentence.find(" ", start + width // 3, start + width * 2 // 3) + 1 or start + width // 2
    yield sentence[start:]
    if start:  # the last words get no second window, so they get a narrow one
        yield sentence[sentence.find(" ", -width // 2, -width // 4) + 1 or -width // 2 :]


def may_have_parts(text: str, width: int) -> bool:
    """Return whether a text may have several windows, which is much quicker to tell than what they are."""
    return len(text) > width * _LEEWAY or _ANY_BREAK.search(text) is not None


def windows(text: str, width: int) -> dict[str, int]:
    """Return the different windows of a text, at least one, and how often each occurs."""
    found: dict[str, int] = {}
    for start, end in sentences(text):
        for window in _slide(" ".join(text[start:end].split()), width):
            found[window] = found.get(window, 0) + 1
    with_content = {window: count for window, count in found.items() if _CONTENT.search(window)}
    return with_content or {next(iter(found), ""): 1}
