"""Markdown's marks at the start of a line: quotes, headings, lists and code fences."""

from itertools import zip_longest

import regex

from modsift.text.markup.draft import QUOTE, UNQUOTE, Draft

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
_ATTRIBUTING = regex.compile(r"(?:wrote|said|writes|escreveu|disse):")


def read_attributions(draft: Draft) -> None:
    """Count a line such as "Sam wrote:" as part of the quote that follows it."""
    if ":" in draft.source and _ATTRIBUTING.search(draft.source):
        for line in _ATTRIBUTION.finditer(draft.source):
            draft.replace(line.start(), line.start(), QUOTE)
            draft.replace(line.end(), line.end(), UNQUOTE)


def read_lines(draft: Draft) -> None:
    text, in_code = draft.source, False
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
