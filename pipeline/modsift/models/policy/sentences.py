"""The text of a policy, and its sentences."""

from collections.abc import Iterator
from pathlib import Path

import regex

from modsift.core.errors import ModsiftError
from modsift.text.sentences import windows

MAX_BYTES, MAX_SENTENCES = 500_000, 3000
_WIDTH = 300
"""A sentence half as long again is cut, so that an encoder reads all of it."""
_MARKER = r"(?:[-*•>#]+|\(?\d+(?:\.\d+)*[.)]|\d+(?:\.\d+)+|\(?[a-z]\))"
# A line was wrapped if it ends with no mark, and is long or is followed by a small letter.
_WRAP = regex.compile(rf"(?<![.!?:;\s])(?:(?<=.{{60}})|(?= *\n *\p{{Ll}})) *\n *(?!{_MARKER} |\s)")
_LIST_MARK, _LETTER = regex.compile(rf"^\s*(?:{_MARKER}[ \t]+)+"), regex.compile(r"\p{L}")
SHORT = 6
FORBIDS = regex.compile(
    r"(?i)n['’]t\b|\b(?:no|not|cannot|never|nor|ban(?:s|ned)?|não|nunca|nem)\b|\b(?:prohibit|forbid|disallow|"
    r"avoid|refrain|remov|suspen|violat|unacceptable|tolera|proib|vedad|evit|banid)"
)

_PLACE = r"(?:forum|sub(?:reddit)?|community|server|channel|group|board|site|place|space|room|category)"
_POSTS = r"(?:posts?|threads?|comments?|content|discussions?|submissions?|questions?|topics?|it|things|all)"
NAMES_TOPIC = regex.compile(
    rf"""(?ix)\bon[- ]?topic\b | (?<!(?:,|\bor|\band)\ )\boff[- ]?topic\b(?!(?:\ \w+)?\ (?:or|and)\b)
    | \b(?:unrelated|irrelevant)\ to\b | ^no\ (?:unrelated|irrelevant)\b | ^stick\ to\b | \bonly\ about\b
    | \b(?:must|should|(?:ha(?:ve|s)|needs?)\ to)\ (?:(?!not|never)\w+\ ){{0,2}}?
      (?:be\ (?:\w+ly\ )?about|(?:\w+-)?related?|relevant|pertain|concern|focus(?:ed)?\ on|deal\ with)\b
    | \bkeep\ (?:\w+\ )?{_POSTS}\ (?:\w+[ -])?(?:about|related|relevant|focused)\b
    | (?:\bnot|n['’]t)\ (?:\w+ly\ )?(?:about\ (?!you|win)|(?:\w+-)?related\b|relevant\b)
    | \bnothing\ (?:but|to\ do\ with)\b | \b(?:any|every)thing\ (?:but|except|other\ than)\b
    | ^(?:any|every)thing\ else\b | \bno\ non-\w+\ {_POSTS}\b | \bother\ (?:topics|subjects)\b
    | \b(?:this|our|the)\ {_PLACE}\ is\ (?:\w+ly\ )?(?:for|about|dedicated|devoted|meant\ for)\b
    | \b(?:this\ is|we\ are|we['’]re)\ an?\ (?:\w+\ ){{0,3}}{_PLACE}\b
    | ^only\ (?:post|talk|discuss|ask)\b | ^(?:post|talk|discuss|ask)\ only\b
    | ^only\ (?:[\w-]+\ ){{1,3}}{_POSTS}\b | ^(?:[\w-]+\ ){{1,4}}only(?:,\ please)?\W*$
    | \b(?:fora\ do|(?:mantenha|fique)\S*\ (?:n?o|a))\ (?:tema|assunto|tópico|foco)\b
    | (?<!não\ )\bdevem?\ (?:ser|estar|tratar|falar)\ (?:sobre|relacionad\w+)\b
    | ^(?:apenas|somente|só)\ (?:\w+\ )?sobre\b
    | \best[ea]\ (?:fórum|comunidade|grupo|canal)\ é\ (?:sobre|para|dedicad[oa])\b"""
)
"""A sentence that says what posts are to be about, in English or Portuguese."""


def split(line: str) -> list[str]:
    return [each for each in windows(line, _WIDTH) if _LETTER.search(each)]


def _lines(text: str) -> Iterator[tuple[list[str], bool]]:
    """Yield each line's sentences, and whether it is in a list whose opening forbids its items."""
    opened = False
    for line in filter(str.strip, _WRAP.sub(" ", text).splitlines()):
        content = _LIST_MARK.sub("", line).strip()
        heading, opens = line.startswith("#"), content.endswith(":")
        opened &= not (heading or opens or (content == line.strip() and content[0].isupper()))
        yield split(content), opened
        opened |= (heading or opens) and bool(FORBIDS.search(content))


def all_sentences(text: str) -> list[str]:
    return list(dict.fromkeys(each for sentences, _ in _lines(text) for each in sentences))


def policy_sentences(text: str) -> list[str]:
    """Return the sentences that posts are compared with.

    Most of a long document sets no rule, and would match harmless posts. So if some of its sentences forbid
    something in English or Portuguese, only those are kept.
    """
    every = all_sentences(text)
    rules = [
        each for sentences, listed in _lines(text) for each in sentences if listed or FORBIDS.search(each)
    ]
    return list(dict.fromkeys(rules)) if rules and len(every) > SHORT else every


def read_policy(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise ModsiftError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Keep the part that sets rules.")
    advice = f"{path} is not plain text. Save the policy as text or Markdown, in UTF-8."
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise ModsiftError(advice) from error
    if "\0" in text or text.lstrip().lower().startswith(("%pdf", "{\\rtf", "<!doctype", "<html")):
        raise ModsiftError(advice)
    count = len(all_sentences(text))
    if not 0 < count <= MAX_SENTENCES:
        raise ModsiftError(f"{path} has {count:,} sentences, and a policy takes 1 to {MAX_SENTENCES:,}.")
    return text
