"""Markdown's marks within a line: emphasis, code, spoilers, escapes and emoji names."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import regex

from modsift.text.markup.draft import Draft, Piece

_ANY_MARK = regex.compile(r"[*_~|`\\:!]")
_MARK = regex.compile(
    r"""(?P<upload>upload)://|(?:https?://|www\.)\S*[^\s*_~|`]|@\w*[^\W_]|¯\\*+_\(ツ\)_
    |(?P<escape>\\)[!-/:-@\[-`{-~]
    |(?<![^\W_]):(?P<emoji>[a-z0-9_+-]{1,40}):(?:t[2-6]:)?(?![^\W_])
    |(?P<spoiler>(?:>|&gt;)!)|(?P<unspoiler>!(?:<|&lt;))
    |(?P<run>\*++|_++|~++|\|++|`++)""",
    regex.VERBOSE,
)
_SPACE = regex.compile(r"\s")
_RUNS = {"*", "**", "***", "_", "__", "___", "~~", "||", "`", "``", "```"}


@lru_cache(1 << 12)
def _emoji(name: str) -> str:
    from rich.emoji import Emoji

    return Emoji.replace(f":{name}:")


@dataclass
class _Run:
    start: int
    end: int


class _Emphasis:
    """Pairs of delimiters, much as in CommonMark.

    Stars inside a word are most often a mask, as in `f**k this s**t`. So two pair only within that word, and
    one alone never does. The speller reads what is left of `id*io*t`.
    """

    def __init__(self, text: str) -> None:
        self.text, self._seen = text, 0
        self.edits: list[Piece] = []
        self._open: dict[str, list[_Run]] = defaultdict(list)
        self._in_word: dict[str, _Run] = {}
        """The last unpaired run of each form in the current word."""

    def _pair(self, opening: _Run, closing: _Run) -> None:
        size = min(opening.end - opening.start, closing.end - closing.start)
        self.edits += [("", opening.end - size, opening.end), ("", closing.start, closing.start + size)]
        opening.end -= size
        closing.start += size

    def add(self, start: int, end: int) -> None:
        text, run = self.text, _Run(start, end)
        form, before, after = text[start:end], text[start - 1 : start] or " ", text[end : end + 1] or " "
        if _SPACE.search(text, self._seen, start):
            self._in_word.clear()
        self._seen = end
        inside, waiting = before.isalnum() and after.isalnum(), self._open[form[0]]
        if inside and (form in ("_", "*") or (before.isdigit() and after.isdigit())):
            return
        closes = not before.isspace() and not after.isalnum()
        if closes or (inside and form in ("~~", "||")):
            while waiting and run.start < run.end:
                self._pair(waiting[-1], run)
                if waiting[-1].start == waiting[-1].end:
                    waiting.pop()
            if run.start > start:
                return
        if (earlier := self._in_word.pop(form, None)) and earlier.end - earlier.start == len(form):
            self._pair(earlier, run)
        elif not after.isspace():
            if form not in ("_", "*"):
                self._in_word[form] = run
            if not before.isalnum() or form in ("~~", "||"):
                waiting.append(run)
        while waiting and waiting[-1].start == waiting[-1].end:
            waiting.pop()


def read_inline(draft: Draft) -> None:
    text = draft.source
    if not _ANY_MARK.search(text):
        return
    emphasis, spoiler = _Emphasis(text), None
    edits = emphasis.edits
    for mark in _MARK.finditer(text):
        if mark["run"] in _RUNS:
            emphasis.add(*mark.span())
        elif mark["escape"]:
            edits.append(("", mark.start("escape"), mark.end("escape")))
        elif mark["upload"]:  # Discourse's own address for a file
            edits.append(("https", mark.start("upload"), mark.end("upload")))
        elif mark["emoji"] and not (emoji := _emoji(mark["emoji"])).startswith(":"):
            edits.append((emoji, mark.start(), mark.end()))
        elif mark["spoiler"]:
            spoiler = mark
        elif mark["unspoiler"] and spoiler:
            edits += [("", spoiler.start(), spoiler.end()), ("", mark.start(), mark.end())]
            spoiler = None
    for new, start, end in sorted(edits, key=lambda edit: edit[1:]):
        draft.replace(start, end, new)
