"""Finding link domains, e-mail addresses and phone numbers in a text, in linear time."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import regex

from modsift.core.errors import quoted
from modsift.text.characters import UNSPACED, Memo

_MAX_NAME = 253
_LABEL = r"[\w-]++"
_DOMAIN = regex.compile(r"(?:[\w-]{1,63}\.)+(?!\d+$)[\w-]{2,63}")
_DOTTED = regex.compile(rf"(?<![\w-]){_LABEL}(?:\.{_LABEL})++")
_MAY_BE_DOTTED = re.compile(r"\.[^\s.]|dot| \. |%2e")
_SPELLED_DOT = re.compile(r" ?[\[({] ?(?:\.|dot) ?[\])}] ?| dot | \. (?=(?:com|net|org)\b)")
_AUTHORITY = regex.compile(r"(?<=:[/\\]{2})[^\s/\\?#<>\"'()\[\]]*@")
"""The user's name before a host, which may itself look like one."""
_UNSPACED = rf"[{UNSPACED}\p{{Hangul}}]"
_CHANGE_OF_SCRIPT = regex.compile(rf"(?<=[a-z0-9])(?={_UNSPACED})|(?<={_UNSPACED})(?=[a-z0-9])")
_PATH = regex.compile(r"(?::\d++)?[/?#](?:(?!:[/\\]{2})[^\s<>\"'()\[\],])*+")
"""What follows a host in a link, up to any other link inside it, as in a redirect."""

_SPELLED_AT = re.compile(
    r" ?[\[({] ?(?:at|@) ?[\])}] ?| (?:@ ?|at (?=\w{1,9} dot ))(?=(?:gmail|hotmail|outlook|yahoo|icloud)\b)"
)
_EMAIL = regex.compile(
    r"(?<![\w.+%@/:-])(?:\w++:)?([\w.+%-]++)@((?:[\w-]++\.)+)(\p{L}{2,24}+)(?![\w@-]|[:/(]\S|\.\w)"
)
_NOBODY = re.compile(r"git|root|notifications|.*(?:no|do[-_.]?not)[-_.]?reply.*|[\W_]+")
_NO_ZONE = re.compile(
    r"css|gif|html|ini|java|jpe?g|[jt]sx?|json|local(?:domain)?|lock|log|md|png|py|rb|service|sh|socket|svg"
    r"|txt|vue|webp|xml|ya?ml"
)
"""Endings of files and of names on one machine, as in icon@2x.png."""

_DIGITS = re.compile(r"\d(?:[ ().-]{0,3}\d){6,}")
_LINK = re.compile(r"(?:://|www\.)\S+")
_BEFORE_CODE = re.compile(
    r"(?:[$€£#=/_\\^~@&%*]|[$€£] |\d[,:]|[a-z]-|\b(?:id|isbn(?:-1[03])?|order|ref|reference|code|pin|serial"
    r"|tracking|invoice|account|version|build|commit|issue|error|score|v)\b(?: is| no| number)?[ .:#]{0,3})$"
)
_AFTER_CODE = re.compile(r"[_%€]|[,:/]\d|[a-z]{1,3}\d|[a-f]\b|-[a-z0-9]|\.(?:png|jpg|txt|log)")
"""Beside either, digits are a price, an id, or part of a name."""
_CUE = re.compile(
    r"(?:\b(?:call|ring|dial|text|txt|sms|phone|tel|mobile|mob|cell|fax|whats ?app|wa|telegram|viber|helpline"
    r"|hotline|(?:my|his|her|their|our) (?:number|num|no)|(?:reach|contact) (?:me|us|him|her)|telefon[eo]?"
    r"|teléfono|téléphone|celular|zap|ligue|llama|llámame)\b(?: (?:me|us|him|her|on|at|is|now|no|number|free"
    r"|para|al))*|电话|手机|電話|전화|телефон)[ .:(-]{0,4}$"
)
_NATIONAL = re.compile(
    r"(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d(?P<gap>[ .-]))[1-9]\d\d(?(gap)(?P=gap)|[ .-])\d{4}"
    r"|\(\d{2,5}\) ?\d{3,5}[ -]\d{3,4}"
)
"""As North America writes its numbers, or with any area code in brackets."""
_WITH_TRUNK = re.compile(r"\(?0[1-9]\d{0,3}\)?(?:[ .-]?\d{2,8}){1,4}")
"""As most of Europe, Africa and Asia write theirs."""
_YEAR = r"(?:19|20)\d\d"
_NO_PHONE = re.compile(
    rf"{_YEAR}([.-])\d\d?\1\d\d?(?!\d).*|\d\d?[ .-](?:\d\d?[ .-])?{_YEAR}(?!\d).*|{_YEAR} ?- ?{_YEAR}"
    r"|\d\d([.-])\d\d\2\d\d(?: .*)?"
    r"|\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|[1-9]\d{0,2}(?:[ .]\d{3})*[ .]000|\d(?: \d)+"
)
"""Dates, spans of years, decimals, IP addresses, round sums and counting."""
_PHONE_DIGITS = range(7, 16)


def _folded_character(char: str) -> str:
    plain = unicodedata.normalize("NFKC", char).lower().replace("。", ".")
    return plain if len(plain) < 4 else char  # one character stands for a whole sentence


_FOLDED = Memo(_folded_character)


def _folded(text: str) -> str:
    """Return the text as a browser reads a host's name."""
    return text.lower() if text.isascii() else text.translate(_FOLDED)


def _labels(host: str) -> list[str]:
    """Return the parts of a name, those in Punycode decoded."""
    labels = host.strip("_-").split(".")
    for at, label in enumerate(labels if "xn--" in host else ()):
        if label.startswith("xn--") and len(label) < 64:
            with suppress(UnicodeError):
                labels[at] = label[4:].encode("ascii").decode("punycode")
    return labels


def check_domain(given: str) -> str:
    """Return a domain as a rule stores it. It may be given as a link to its site, or with '*.' before it."""
    name = _folded(unicodedata.normalize("NFC", given.strip()))
    with suppress(ValueError):
        link = urlsplit(name if "://" in name else f"//{name}")
        if link.path.strip("/") or link.query:
            name = ""
        elif link.netloc == link.hostname:
            name = link.netloc.removeprefix("*").strip(".")
    if len(name) > _MAX_NAME or not _DOMAIN.fullmatch(name):
        raise ValueError(f"{quoted(given)} is not a domain; write it like shop.example, with no path")
    return name


def _hosts(text: str) -> Iterator[str]:
    """Yield the names in a text that a reader could follow. One in a link's path or user name is none."""
    text, at = _AUTHORITY.sub("", text) if "@" in text else text, 0
    while found := _DOTTED.search(text, at):
        at = found.end()
        if not text.startswith("@", at):
            yield found[0]
        if path := _PATH.match(text, at):
            at = path.end()


class Domains:
    """The domains of several rules, each of which has a number."""

    def __init__(self, lists: Mapping[int, Sequence[str]]) -> None:
        self._rules: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for rule, names in lists.items():
            for name in names:
                self._rules[tuple(_labels(name))].add(rule)
        self._sizes = {len(labels) for labels in self._rules}

    def find(self, text: str) -> set[int]:
        """Return the rules to whose domains, or their subdomains, the text links."""
        text, found = _folded(text), set[int]()
        if not _MAY_BE_DOTTED.search(text):
            return found
        forms = {text, _SPELLED_DOT.sub(".", _folded(unquote(text)))}
        if not text.isascii():
            forms |= {_CHANGE_OF_SCRIPT.sub(" ", each) for each in forms}
        for host in {host for each in forms for host in _hosts(each)}:
            labels = _labels(host[-2 * _MAX_NAME :])
            for size in self._sizes:
                found.update(self._rules.get(tuple(labels[-size:]), ()))
        return found


def has_email(text: str) -> bool:
    """Return whether the text has an address at which someone could be reached."""
    text = _folded(text)
    if not any(mark in text for mark in ("@", "[", "(", "{", " dot ")):
        return False
    text = _SPELLED_AT.sub("@", text)
    if "@" not in text:
        return False
    text = _CHANGE_OF_SCRIPT.sub(" ", _SPELLED_DOT.sub(".", text))
    return any(
        not (_NO_ZONE.fullmatch(zone) or _NOBODY.fullmatch(user[-64:]) or "noreply" in host)
        for user, host, zone in _EMAIL.findall(text)
    )


def _is_phone(before: str, number: str, after: str) -> bool:
    if before.endswith("(") and ")" in number:
        before, number = before[:-1], f"({number}"
    digits = sum(map(str.isdigit, number))
    if digits not in _PHONE_DIGITS or _AFTER_CODE.match(after) or _BEFORE_CODE.search(before):
        return False
    if before.endswith("+"):
        follows_word = before[-2:-1].isascii() and before[-2:-1].isalnum()
        return digits > 9 and number[0] != "0" and not (follows_word or re.fullmatch(r"\d+\.\d+", number))
    if _NO_PHONE.fullmatch(number):
        return False
    if _CUE.search(before):
        return True
    if before[-1:].isascii() and before[-1:].isalpha():  # part of a hash or a name
        return False
    return bool(_NATIONAL.fullmatch(number) or (digits in (10, 11, 12) and _WITH_TRUNK.fullmatch(number)))


def has_phone(text: str) -> bool:
    """Return whether the text has a number that is written as a phone's, or that it calls one.

    Digits alone are as likely an id, and no list of valid numbers could tell without knowing the country.
    """
    text = _folded(text)
    if not _DIGITS.search(text):
        return False
    text = _LINK.sub("", text)
    for found in _DIGITS.finditer(text):
        start, end = found.span()
        before, number, after = text[max(start - 40, 0) : start], found[0], text[end : end + 6]
        if _is_phone(before, number, after):
            return True
        # Another number may follow, such as a price.
        firsts = {number.split(gap, 1)[0] for gap in (" ", ". ", " - ", " (")} - {number}
        if any(_is_phone(before, first, "") for first in firsts):
            return True
    return False
