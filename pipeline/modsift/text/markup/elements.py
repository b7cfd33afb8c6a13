"""What the tags of HTML and BBCode, and their attributes, mean to a reader."""

from collections.abc import Iterator
from typing import NamedTuple

import regex


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


HTML_BLOCKS = _names(
    """address article aside audio blockquote body br caption center dd details div dl dt figcaption figure
    footer h1 h2 h3 h4 h5 h6 head header hr html iframe li main nav ol p pre script section source style
    summary table tbody td tfoot th thead tr ul video"""
)
HTML_TAGS = HTML_BLOCKS | _names(
    """a abbr acronym b bdi bdo big cite code del dfn em font i img ins kbd mark path picture q s samp small
    span spoiler strike strong sub sup svg tg-emoji tg-spoiler time tt u use var wbr"""
)
BBCODE_BLOCKS = _names(
    """* align attach attachment br center code details email h1 h2 h3 heading hr img indent justify left li
    list media ol p php pre quote right table td th tr ul video youtube"""
)
BBCODE_TAGS = BBCODE_BLOCKS | _names(
    """b color colour del em font highlight i icode ins ispoiler mention noparse plain s size spoiler strike
    strong sub sup tt u url user"""
)
BBCODE_SETTINGS = _names(
    """align attach attachment code color colour font heading highlight indent list media mention size table
    td user video"""
)
"""The tags whose value, as in `[color=red]`, is no word of the comment."""
BBCODE_UNPAIRED = _names("* br hr quote")
"""The tags that count with no closing tag. `[s]he` and `a[i]` are text."""

_SETTINGS = _names(
    """align allow allowfullscreen border cellpadding cellspacing cite class color cols colspan controls d
    datetime decoding dir download draggable emoji-id expandable face fill frameborder height hidden id lang
    loading name open referrerpolicy rel role rowspan size sizes span srcset start style tabindex target
    translate type valign viewbox width xmlns"""
)
_SETTING_WORDS = _names(
    """arial auto avatar black bold center comic courier emoji external helvetica hashtag important lightbox
    mention ms new nofollow none noopener noreferrer onebox quote roman sans serif solid spoiler tag times
    ugc url"""
)
_ATTRIBUTE = regex.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?|"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_PLAIN_WORD = regex.compile(r"(?<!\S)(\p{L}[\p{L}']*+)[.,!?]*+(?!\S)")


def is_prose(setting: str) -> bool:
    """Whether a value such as a class reads as words. A site that shows its tags as text would show them."""
    return " " in setting and sum(w.lower() not in _SETTING_WORDS for w in _PLAIN_WORD.findall(setting)) > 1


class Attribute(NamedTuple):
    name: str
    value: str | None
    start: int
    """Where the name starts."""
    span: tuple[int, int]
    """Where the value is, or the name if it has none."""

    @property
    def is_known(self) -> bool:
        known = self.name in _SETTINGS or self.name in ("alt", "href", "src", "title")
        return known or (self.name.startswith(("data-", "aria-")) and self.value is not None)


def attributes(text: str, start: int, end: int) -> Iterator[Attribute]:
    for each in _ATTRIBUTE.finditer(text, start, end):
        yield Attribute(each[1].lower(), each[2], each.start(), each.span(1 if each[2] is None else 2))
