"""The outline of a text: which of its lines are titles or items, and what stands under each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import regex

HEADING, BOLD, NUMBER, BULLET, OPENER = "heading", "bold", "number", "bullet", "opener"
RULE_WORD = r"(?:rule|regra|regla|regel|règle|regola|r|§)"
_HEADING = regex.compile(r"(#{1,6}+)(?!\d++[.:)]? )\s*")
_BULLET = regex.compile(r"(?:[-*+–—]\s|\(?[a-z][.)]\s|[•·▪◦‣]|\p{Extended_Pictographic}\ufe0f?)\s*")
_BOLD = regex.compile(r"(\*\*|__)(.+?)\1")
# "18+ only", "3 strikes" and "2-day bans" begin with a number, and are not numbered.
_NUMBER = regex.compile(
    rf"(?i)(?:{RULE_WORD} ?#?|#)(?P<n>\d{{1,3}})(?: ?[-–—.:)|]|(?= |$))\s*"
    r"|(?P<n>\d{1,3}(?:\.\d{1,3})++)[.)]?\s+"
    r"|[(\[]?(?P<n>\d{1,3})(?:(?:\.\)?|[)\]:、．）])(?!\d)| ?[-–—](?= )|\ufe0f?\u20e3)\s*"
    r"|(?-i:(?P<n>[IVX]{1,4}|[A-H]))[.)]\s+"
)
_RUN_ON = regex.compile(r"(?<=\S) +(?=(\d{1,2})[.)] )")
_UNDERLINE, _DIVIDER = regex.compile(r"={3,}|-{3,}"), regex.compile(r"[-=*_|:\s]*")
_LINK = regex.compile(r"\[([^\[\]]*+)\]\([^()\s]*+\)")
_EMPHASIS = regex.compile(r"\*\*|__|`|(?<!\w)[*_](?=\w)|(?<=\S)[*_](?!\w)|\s#++$")
_ENDED = regex.compile(r"""[.!?:;。！？]["'”’)]*$""")
_FULL_LINE, _PARAGRAPH = 60, 40
"""The letters from which a line may have been wrapped, and the most lines of a paragraph."""


@dataclass
class Node:
    """A line, joined with those that it was wrapped onto."""

    text: str
    kind: str = ""
    """Its kind of mark. Plain text has none."""
    level: int = 0
    number: str = ""
    lead: str = ""
    """The bold words with which it begins."""
    detached: bool = False
    """It follows a blank line, and is not indented."""
    children: list[Self] = field(default_factory=list)

    @property
    def style(self) -> tuple[str, int]:
        return self.kind, self.level

    def walk(self) -> Iterator[Self]:
        yield self
        for child in self.children:
            yield from child.walk()


def _plain(text: str) -> str:
    return " ".join(_EMPHASIS.sub("", text).split())


def _node(line: str, following: str, after_blank: bool) -> Node:
    indent, text = len(line) - len(line.lstrip()), _LINK.sub(r"\1", line.strip())
    kind, level = "", min(indent // 2, 4)
    if mark := _HEADING.match(text):
        kind, level, text = HEADING, len(mark[1]), text[mark.end() :]
    elif text.startswith("|"):
        kind, text = BULLET, ": ".join(filter(None, map(str.strip, text.split("|"))))
    elif mark := _BULLET.match(text):
        kind, text = BULLET, text[mark.end() :]
    bold, whole = _BOLD.search(text), _plain(text)
    number = _NUMBER.match(whole)
    start = number.end() if number else 0
    lead = ""
    if bold and len(_plain(text[: bold.start()])) <= start:
        lead = _plain(text[: bold.end()])[start:]
    if not kind and number:
        kind, level = NUMBER, level + 10 * number["n"].count(".") - 10 * number["n"].isalpha()
    elif not kind and _UNDERLINE.fullmatch(following.strip()) and not _ENDED.search(whole):
        kind, level = HEADING, 1 + ("-" in following)
    elif not kind and lead:
        kind, level = BOLD, int(lead != whole)
    return Node(whole[start:], kind, level, number["n"] if number else "", lead, after_blank and not indent)


def _is_wrapped(lines: list[Node], at: int) -> bool:
    """Return whether a plain line continues the one above it. Lists often have no full stops either."""
    above, line = lines[at - 1], lines[at]
    if line.kind or line.detached or above.kind == HEADING or above.lead == above.text:
        return False
    if _ENDED.search(above.text):
        return False
    block = [line]
    for each in lines[at + 1 : at + _PARAGRAPH]:
        if each.kind or each.detached:
            break
        block.append(each)
    ended = bool(_ENDED.search(block[-1].text))
    if line.text[:1].islower():
        return ended or bool(above.kind) or not above.text[:1].islower()
    return ended and len(above.text) >= _FULL_LINE


def _apart(line: str) -> list[str]:
    """Split a list that is all on one line: "1. No spam 2. Be kind"."""
    parts = _RUN_ON.split(line)
    counts_up = line.startswith(("1. ", "1) ")) and parts[1::2] == [
        str(k + 2) for k in range(len(parts) // 2)
    ]
    return parts[::2] if counts_up and len(parts) > 3 else [line]


def read_lines(text: str) -> list[Node]:
    """Return the lines that say something, without their marks."""
    raw = [regex.sub(r"^\s*>+ ?|\\(?=[.)])", "", each) for each in text.expandtabs(4).splitlines()]
    raw = [part for line in raw for part in _apart(line)]
    lines, after_blank = list[Node](), False
    for line, following in pairwise([*raw, ""]):
        is_header = line.lstrip().startswith("|") and "-" in following and _DIVIDER.fullmatch(following)
        if not (blank := bool(is_header or _DIVIDER.fullmatch(line))):
            lines.append(_node(line, following, after_blank))
        after_blank = blank
    joined = list[Node]()
    for line, wrapped in [(line, at > 0 and _is_wrapped(lines, at)) for at, line in enumerate(lines)]:
        # "Rule 1" may stand alone above its text.
        if wrapped or (joined and not joined[-1].text and not line.number):
            joined[-1].text = f"{joined[-1].text} {line.text}".strip()
        else:
            joined.append(line)
    return joined


def nested(lines: list[Node]) -> Node:
    """Return the lines as a tree. A new kind of mark opens a level, and a known one returns to its level."""
    path = [Node("")]
    for line, following in pairwise([*lines, Node("")]):
        styles = [each.style for each in path]
        if not line.kind and line.text.endswith(":") and following.kind in (NUMBER, BULLET):
            # Inside a rule, "Examples:" and its items are part of that rule.
            inside = any(each.number or each.kind in (HEADING, BOLD) for each in path[1:])
            if not inside or following.style in styles:
                line.kind, line.level = OPENER, 0
        if line.kind == HEADING:
            path[1:] = [each for each in path[1:] if each.kind == HEADING and each.level < line.level]
        elif line.kind and line.style in styles:
            del path[styles.index(line.style) :]
        path[-1].children.append(line)
        if line.kind:
            path.append(line)
    return path[0]
