"""Markdown's links and images. A link in any markup reads as its label, and then its bare address."""

import regex

from modsift.text.markup.draft import Draft

_ADDRESS = regex.compile(r"(?i)(?:<[^<>]*+>|[\s*_]){0,4}+(?:https?://|www\.)")
_NAME = regex.compile(r"(?:<[^<>]*+>){0,4}+(?:[@#]|/?[ru]/)")
_DEFINITION = regex.compile(r"(?m)^ {0,3}\[\d{1,3}\]: ")
_BRACKET = regex.compile(
    r"""\\.|(?P<definition>(?<![^\n])\ {0,3}\[\d{1,3}\]:\ )|(?P<open>!?\[)
    |(?:\|\d{1,5}x\d{1,5}(?:,\ ?\d{1,3}%)?)?\]
     (?:\(\ ?(?P<address>(?:[^\s()]++|\([^\s()]*+\))*+)
         (?:\ {1,3}(?|"(?P<title>[^"]*+)"|'(?P<title>[^']*+)'))?\ ?\)
       |(?P<reference>\[\d{1,3}\]))?""",
    regex.VERBOSE,
)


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
