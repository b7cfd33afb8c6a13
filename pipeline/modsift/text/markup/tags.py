"""The tags of HTML, BBCode and Discord, and what they and their attributes mean to a reader.

Nothing says which markup a text is in, and a site shows as text the tags that it does not know. So only
syntax is dropped: any words in a tag are kept, and what merely looks like a tag is left as it is.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import regex

from modsift.text.markup.draft import QUOTE, UNQUOTE, Draft
from modsift.text.markup.markdown import is_mention, shows_address

_ATTRIBUTE = regex.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?|"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_PLAIN_WORD = regex.compile(r"(?<!\S)(\p{L}[\p{L}']*+)[.,!?]*+(?!\S)")
# No branch can run past the start of another of its kind, except between quotation marks, so work is linear.
_TAG = regex.compile(
    rf"""<(?:(?P<address>(?i:https?)://[^\s<>]++)>
        |(?P<user>@[!&]?\d++)>|(?P<channel>\#\d++)>|a?(?P<emoji>:\w++:)\d++>|t:\d++(?::\w)?>
        |!--(?P<comment>(?:(?!<!--|-->).)*+)-->
        |(?P<closing>/)?(?P<html>[a-zA-Z][a-zA-Z0-9-]*+)(?P<rest>[\s/](?:[^<>"']++|"[^"]*+"|'[^']*+')*+)?>)
    |\[(?P<closing>/)?(?P<bbcode>[a-zA-Z][a-zA-Z0-9]*+|\*)(?::[mou](?=[:\]]))?(?::[a-z0-9]{{8}})?
        (?P<rest>[=\ ](?:"[^"\n]*+"|[^\[\]"\n]++)*+)?\](?!\((?:https?:|/))
    |[{QUOTE}{UNQUOTE}]""",
    regex.VERBOSE | regex.DOTALL,
)
_CLOSING = regex.compile(r"([<\[])/([a-zA-Z][a-zA-Z0-9-]*+)")
_EDITOR_COMMENT = regex.compile(r" ?(?:/?wp:[\w/-]++(?: \{\S*\})? ?/?|SC_O(?:N|FF)|more) ?")
_VALUE = regex.compile(r"""[= ] ?(?:author=|name=)?(?:&quot;|["'])?""")
# The numbers of a quoted post, as Discourse, XenForo, vBulletin, phpBB, SMF and MyBB add them to its author.
_VALUE_END = regex.compile(
    r"""(?:&quot;|["']|;\d+|:[a-z0-9]{8}|,\ ?(?:post|topic|member|full|username):\ ?[\w.-]+
    |\ (?:post_id|user_id|time|timestamp|date|dateline|link|pid|post)=\S+)*+$""",
    regex.VERBOSE | regex.REVERSE,
)
_ADDED_LINKS = {"anchor", "hashtag", "mention", "ot-hashtag"}
_EMOJI_CLASSES = {"emoji", "emojione", "smilie", "smilies", "smiley", "wp-smiley"}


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


class _Reader:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.text = draft, draft.source
        self.closed = {(mark, name.lower()) for mark, name in _CLOSING.findall(self.text)}
        self.opened: set[tuple[str, str]] = set()
        self.containers: list[tuple[str, bool]] = []
        """The open tags that may be quotes, and whether each is one."""
        self.depths: Counter[str] = Counter()
        self.link: list[tuple[int, int]] = []
        """The address and title of the open link."""
        self.link_is_shown = False

    def read(self) -> None:
        at = 0
        while tag := _TAG.search(self.text, at):
            at = tag.end()
            name = (tag["html"] or tag["bbcode"] or "").lower()
            if not name:
                self._other(tag)
            elif tag["html"] and self._is_html(tag, name, found := self._attributes(tag)):
                self._html(tag, name, found)
            elif tag["bbcode"] and self._is_bbcode(tag, name):
                self._bbcode(tag, name)
            else:  # It is text, which may hold tags.
                at = tag.start() + 1
        self._close_link(len(self.text), len(self.text))

    def _other(self, tag: regex.Match) -> None:
        if tag["user"] or tag["channel"]:
            self._apart(tag.start(), tag.end(), "@user" if tag["user"] else "#channel")
        elif tag["address"] or tag["emoji"]:
            self._unwrap(tag, *tag.span("address" if tag["address"] else "emoji"))
        else:
            self.draft.replace(*tag.span())
            if tag["comment"] and not _EDITOR_COMMENT.fullmatch(tag["comment"]):
                self.draft.note(*tag.span("comment"))

    def _gap(self, neighbour: int) -> str:
        return " " * (0 <= neighbour < len(self.text) and not self.text[neighbour].isspace())

    def _apart(self, start: int, end: int, word: str) -> None:
        self.draft.replace(start, start, self._gap(start - 1))
        self.draft.replace(start, end, word)
        self.draft.replace(end, end, self._gap(end))

    def _unwrap(self, tag: regex.Match, start: int, end: int) -> None:
        """Keep only this stretch of a tag, as a word of its own."""
        self.draft.replace(tag.start(), start, self._gap(tag.start() - 1))
        self.draft.replace(end, tag.end(), self._gap(tag.end()))

    def _open(self, tag: regex.Match, name: str, is_quote: bool) -> None:
        self.containers.append((name, is_quote))
        self.depths[name] += 1
        self.draft.replace(tag.start(), tag.end(), f"\n{QUOTE}\n" if is_quote else "\n")

    def _close(self, tag: regex.Match, name: str) -> None:
        """As in a browser, this also closes what was left open inside."""
        self._close_link(tag.start(), tag.start())
        quotes, inner = 0, ""
        while self.depths[name] and inner != name:
            inner, is_quote = self.containers.pop()
            self.depths[inner] -= 1
            quotes += is_quote
        self.draft.replace(tag.start(), tag.end(), f"\n{UNQUOTE * quotes}\n")

    def _open_link(self, tag: regex.Match, address: tuple[int, int]) -> None:
        self._close_link(*tag.span())
        self.draft.replace(tag.end(), tag.end())
        self.link_is_shown = shows_address(self.text, tag.end())
        written = self.text[slice(*address)]
        if is_prose(written) or not (self.link_is_shown or is_mention(self.text, tag.end(), written)):
            self.link = [address]

    def _close_link(self, start: int, end: int) -> None:
        if start < end or self.link:
            self.draft.replace(start, end, self._gap(end) * self.link_is_shown)
        for span in self.link:
            self.draft.note(*span)
        self.link, self.link_is_shown = [], False

    def _attributes(self, tag: regex.Match) -> list[Attribute]:
        return list(attributes(self.text, *tag.span("rest"))) if tag["rest"] else []

    def _is_paired(self, tag: regex.Match, name: str) -> bool:
        return (tag[0][0], name) in (self.opened if tag["closing"] else self.closed)

    def _is_html(self, tag: regex.Match, name: str, found: list[Attribute]) -> bool:
        """`<you idiot>`, or the middle of `a<b and c>d`, is a tag only as one of a pair."""
        usual = name in HTML_TAGS and all(each.is_known or each.value is not None for each in found)
        return usual or self._is_paired(tag, name)

    def _html(self, tag: regex.Match, name: str, found: list[Attribute]) -> None:
        self.opened.add(("<", name))
        words = self._element(tag, name, {each.name: each for each in found if each.value})
        if not (name in HTML_TAGS or tag["closing"]):
            words.insert(0, tag.span("html"))
        for each in found:
            if not each.is_known:
                words.append((each.start, each.span[1]))
            elif each.value and each.name not in ("alt", "href", "src", "title") and is_prose(each.value):
                words.append(each.span)
        for span in words:
            self.draft.note(*span)

    def _element(self, tag: regex.Match, name: str, values: dict[str, Attribute]) -> list[tuple[int, int]]:
        """Replace a tag, and return the addresses and descriptions in it."""
        classes = (values["class"].value or "").split() if "class" in values else []
        # An image often has the same title and alternative text, and a link its address as its title.
        told = {
            values[key].value: values[key].span for key in ("title", "alt", "src", "href") if key in values
        }
        if tag["closing"] and name in ("aside", "blockquote"):
            self._close(tag, name)
        elif name in ("aside", "blockquote"):
            if "data-onebox-src" in values:  # Discourse's preview of a link, which alone is the author's
                self.draft.replace(tag.start(), tag.start())
                self.draft.note(*values["data-onebox-src"].span)
            self._open(tag, name, name == "blockquote" or "quote" in classes or "onebox" in classes)
        elif name == "a" and tag["closing"]:
            self._close_link(*tag.span())
        elif name == "a" and "href" in values:
            address = told.pop(values["href"].value)
            # A site adds these links itself.
            self._open_link(tag, address if _ADDED_LINKS.isdisjoint(classes) else (0, 0))
            self.link += told.values()
            return []
        elif name == "img" and "alt" in values and not _EMOJI_CLASSES.isdisjoint(classes):
            self._unwrap(tag, *told.pop(values["alt"].value))
            return (
                [values["title"].span] if "title" in values and values["title"].span in told.values() else []
            )
        else:
            self.draft.replace(tag.start(), tag.end(), "\n" * (name in HTML_BLOCKS) + " " * (name == "img"))
            if "avatar" in classes and "src" in values:
                del told[values["src"].value]
        return list(told.values())

    def _bbcode(self, tag: regex.Match, name: str) -> None:
        self.opened.add(("[", name))
        start, end = value = self._value(tag)
        if name == "quote" and tag["closing"]:
            self._close(tag, name)
        elif name == "quote":
            self._open(tag, name, True)
        elif name == "url" and tag["closing"]:
            self._close_link(*tag.span())
        elif name == "url":
            self._open_link(tag, value)
            return
        else:
            self.draft.replace(tag.start(), tag.end(), "\n" * (name in BBCODE_BLOCKS))
        if name not in BBCODE_SETTINGS or is_prose(self.text[start:end]):
            self.draft.note(start, end)
            if name in BBCODE_BLOCKS and start < end:
                self.draft.replace(tag.end(), tag.end(), "\n")

    def _is_bbcode(self, tag: regex.Match, name: str) -> bool:
        if name not in BBCODE_TAGS:
            return False
        if self._is_paired(tag, name):
            return True
        if name in BBCODE_UNPAIRED:  # but not "[quote from the article]"
            return not tag["rest"] or "=" in tag["rest"]
        before, after = self.text[tag.start() - 1 : tag.start()], self.text[tag.end() : tag.end() + 1]
        return before.isalpha() and after.isalpha()

    def _value(self, tag: regex.Match) -> tuple[int, int]:
        """Return where a BBCode tag's value is, without quotation marks or the numbers of a quoted post."""
        if not tag["rest"]:
            return 0, 0
        start, end = tag.span("rest")
        start = _VALUE.match(self.text, start, end).end()
        return start, _VALUE_END.match(self.text, max(start, end - 200), end).start()


def read_tags(draft: Draft) -> None:
    text = draft.source
    if "<" in text or "[" in text or QUOTE in text or UNQUOTE in text:
        _Reader(draft).read()
