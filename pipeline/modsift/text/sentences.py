"""Sentences, and the windows in which a long text is scored."""

from collections import Counter
from collections.abc import Iterator

import regex

# A full stop after a lone letter is an initial, or part of a word that is spelled out.
_BREAK = regex.compile(
    r"""(?:[!?…؟।]|(?<!(?<![\w'’])\w)\.)["'”’)\]]{0,3}(?=\s)|[。！？]++|(?<!\s\w|^\w)(?=[\r\n])"""
)
_CONTENT = regex.compile(r"[\p{L}\p{So}]")


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each sentence starts and ends, without the white space around it."""
    start = 0
    for end in [*(each.end() for each in _BREAK.finditer(text)), len(text)]:
        if words := (sentence := text[start:end].lstrip()).rstrip():
            yield end - len(sentence), end - len(sentence) + len(words)
        start = end


def _slide(sentence: str, width: int) -> Iterator[str]:
    """Each window starts in the middle of the last. They end at spaces, where there are any."""
    start = 0
    while len(sentence) - start > width * 1.5:
        end = sentence.rfind(" ", start + width * 3 // 4, start + width * 5 // 4)
        yield sentence[start : end if end > 0 else start + width]
        start = sentence.find(" ", start + width // 3, start + width * 2 // 3) + 1 or start + width // 2
    yield sentence[start:]
    if start:  # the last words get no second window, so they get a narrow one
        yield sentence[sentence.find(" ", -width // 2, -width // 4) + 1 or -width // 2 :]


def windows(text: str, width: int) -> dict[str, int]:
    """Return the different windows of a text, at least one, and how often each occurs."""
    found: Counter[str] = Counter()
    for sentence, count in Counter(" ".join(text[a:b].split()) for a, b in sentences(text)).items():
        for window in _slide(sentence, width):
            found[window] += count
    return {each: count for each, count in found.items() if _CONTENT.search(each)} or {
        next(iter(found), ""): 1
    }
