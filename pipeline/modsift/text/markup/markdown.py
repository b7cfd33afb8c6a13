"""Markdown's marks: at the start of a line, within a line, and links and images.

A link in any markup reads as its label, and then its bare address.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

import regex

from modsift.text.markup.draft import QUOTE, UNQUOTE, Draft, Piece

# Each pass has a quick pattern, without which it would change nothing.
_ANY_MARK = re.compile(
    r"[*_~|`\\:!](?:(?<=([*_~|`])).*?\1|(?<=\\)|(?<=upload:)|(?<=:)[a-z0-9_+-]{1,40}:|(?<=!)[<&])", re.S
)
_ANY_LINE = re.compile(r"\n[ \t]*+(?:[`~>&*+#-]|..?[.)] )")
_MARK = regex.compile(
    r"""(?P<upload>upload)://|(?:https?://|www\.)\S*[^\s*_~|`]|@\w*[^\W_]|¯\\*+_\(ツ\)_
    |(?P<escape>\\)[!-/:-@\[-`{-~]
    |:(?<![^\W_]:)(?P<emoji>[a-z0-9_+-]{1,40}):(?:t[2-6]:)?(?![^\W_])
    |(?P<spoiler>(?:>|&gt;)!)|(?P<unspoiler>!(?:<|&lt;))
    |(?P<run>\*++|_++|~++|\|++|`++)""",
    regex.VERBOSE,
)
_SPACE = regex.compile(r"\s")
_RUNS = {"*", "**", "***", "_", "__", "___", "~~", "||", "`", "``", "```"}
_LANGUAGES = (
    r"bash|c|c\+\+|cpp|cs|csharp|css|diff|go|html|ini|java|javascript|js|json|kotlin|lua|md|php|plaintext|py"
    r"|python|r|rb|ruby|rust|sh|shell|sql|swift|text|toml|ts|txt|typescript|xml|yaml|yml"
)
# Not a face such as >_< or >:( or Reddit's >!spoiler!<.
_ANGLE = r"(?:>|&gt;)(?![^\s<&]{0,3}(?:<|&lt;)(?!\w)|[:;=]|[._-](?:>|&gt;)|![^\n]*?!(?:<|&lt;))"
_LINE = regex.compile(
    rf"""(?m)^(?:[ \t]*+(?P<fence>```++|~~~++)(?:(?i:{_LANGUAGES})(?=\r?$))?(?=[^`\n]*+$)
    |&amp;(?:\#x200[bB]|nbsp);(?=\r?$)
    |[ \t]*+(?P<quote>(?:{_ANGLE}[ \t]*+)++)?
     (?P<item>(?:[-*+]|\d{{1,2}}[.)])[ ]++(?=\S))?(?P<heading>(?:\#{{1,6}}|-\#)[ ]++(?=\S))?
     (?(quote)|(?(item)|(?(heading)|(?!)))))""",
    regex.VERBOSE,
)
# In chats a quote ends with its line, and in Markdown with its paragraph. The rest of the paragraph is taken
# for the quote only if a reply follows it.
_QUOTED = regex.compile(r"[^\n]*+(?:(?:\n[^\S\n]*+\S[^\n]*+)++(?=\n[^\S\n]*+\n\s*+\S))?")
_QUOTED_LINE = regex.compile(rf"(?m)^[ \t]*+{_ANGLE}")
_ATTRIBUTION = regex.compile(
    rf"""(?m)^(?:(?:On|Em)\ [^\n]{{0,60}}\d[^\n]{{0,60}}
        |(?!(?i:you|você|vc|tu)\ )\S{{1,40}}(?:\ \p{{Lu}}\S{{0,40}}){{0,2}})
    \ (?:wrote|said|writes|escreveu|disse):(?=\s{{1,8}}(?:{QUOTE}|{_ANGLE}))""",
    regex.VERBOSE,
)
_ATTRIBUTING = re.compile(r":(?:(?<=wrote:|disse:)|(?<=said:)|(?<=writes:)|(?<=escreveu:))")
_ADDRESS = regex.compile(r"(?i)(?:<[^<>]*+>|[\s*_]){0,4}+(?:https?://|www\.)")
_NAME = regex.compile(r"(?:<[^<>]*+>){0,4}+(?:[@#]|/?[ru]/)")
_DEFINITION = regex.compile(r"\[(?<=(?<![^\n]) {0,3}\[)\d{1,3}\]: ")
_BRACKET = regex.compile(
    r"""\\.|(?P<definition>(?<![^\n])\ {0,3}\[\d{1,3}\]:\ )|(?P<open>!?\[)
    |(?:\|\d{1,5}x\d{1,5}(?:,\ ?\d{1,3}%)?)?\]
     (?:\(\ ?(?P<address>(?:[^\s()]++|\([^\s()]*+\))*+)
         (?:\ {1,3}(?|"(?P<title>[^"]*+)"|'(?P<title>[^']*+)'))?\ ?\)
       |(?P<reference>\[\d{1,3}\]))?""",
    regex.VERBOSE,
)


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
        earlier = self._in_word.pop(form, None)
        if earlier and earlier.end - earlier.start == len(form):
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


def read_attributions(draft: Draft) -> None:
    """Count a line such as "Sam wrote:" as part of the quote that follows it."""
    if _ATTRIBUTING.search(draft.source):
        for line in _ATTRIBUTION.finditer(draft.source):
            draft.replace(line.start(), line.start(), QUOTE)
            draft.replace(line.end(), line.end(), UNQUOTE)


def read_lines(draft: Draft) -> None:
    text, in_code = draft.source, False
    if not _ANY_LINE.search("\n" + text):
        return
    marks = list(_LINE.finditer(text))
    is_list = sum(bool(mark["item"]) for mark in marks) > 1
    for mark, following in zip_longest(marks, marks[1:]):
        if mark["fence"]:
            in_code = not in_code
        elif in_code:
            continue
        if is_list or not mark["item"]:
            draft.replace(mark.start(), mark.end(), QUOTE if mark["quote"] else "")
        elif mark["quote"]:
            draft.replace(mark.start("quote"), mark.end("quote"), QUOTE)
        if mark["quote"] and not _quotes_the_rest(text, mark):
            end = _QUOTED.match(text, mark.end(), following.start() + 1 if following else len(text)).end()
            draft.replace(end, end, UNQUOTE)


def _quotes_the_rest(text: str, mark: regex.Match) -> bool:
    """Discord's `>>>` does. Where more quoted lines follow, it is a quote three deep."""
    return mark["quote"] in (">>> ", "&gt;&gt;&gt; ") and not _QUOTED_LINE.search(text, mark.end())


def shows_address(text: str, label: int) -> bool:
    """Whether the label that starts here is itself an address, which then counts once."""
    return bool(_ADDRESS.match(text, label))


def is_mention(text: str, label: int, address: str) -> bool:
    """Whether this is the link that a site puts on `@name`, `#topic` or `r/name`."""
    return address.startswith("/") and not address.startswith("//") and bool(_NAME.match(text, label))


def read_links(draft: Draft) -> None:
    text = draft.source
    if "]" not in text:
        return
    has_definitions = bool(_DEFINITION.search(text))
    unclosed: list[regex.Match] = []
    marks: list[tuple[regex.Match, int | None]] = []
    for mark in _BRACKET.finditer(text):
        if mark["open"]:
            unclosed.append(mark)
        elif mark["definition"]:
            marks.append((mark, None))
        elif unclosed and mark[0][0] != "\\":
            opening = unclosed.pop()
            if mark["address"] is not None or (mark["reference"] and has_definitions):
                marks += [(opening, None), (mark, opening.end())]
    for mark, label in sorted(marks, key=lambda each: each[0].start()):
        if label is None:
            # In "Wow![link](...)" the mark is as likely the sentence's, and it keeps the words apart.
            draft.replace(mark.start(), mark.end(), " " * (mark[0] == "!["))
            continue
        shown = shows_address(text, label)
        draft.replace(mark.start(), mark.end(), " " * shown)
        if mark["address"] and not shown and not is_mention(text, label, mark["address"]):
            draft.note(*mark.span("address"))
        if mark["title"]:
            draft.note(*mark.span("title"))
