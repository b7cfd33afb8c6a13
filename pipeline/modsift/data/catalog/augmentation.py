"""Changes to training texts, so that a model cannot judge by one word, by spelling or by length."""

import re
from collections.abc import Callable
from random import Random
from string import ascii_lowercase

from modsift.text.respelling import KINDS, Kind, respell

_GROUPS = [
    *("women", "men", "girls", "old people", "teenagers", "poor people", "fat people"),
    *("gay people", "gays", "gay men", "lesbians", "bisexuals", "queer people", "straight people"),
    *("trans people", "trans women", "transgender people", "nonbinary people"),
    *(
        "black people",
        "blacks",
        "black women",
        "white people",
        "whites",
        "asians",
        "latinos",
        "arabs",
        "roma",
    ),
    *("muslims", "jews", "jewish people", "christians", "catholics", "hindus", "sikhs", "atheists"),
    *(
        "immigrants",
        "migrants",
        "refugees",
        "foreigners",
        "mexicans",
        "africans",
        "indians",
        "chinese people",
    ),
    *("disabled people", "autistic people", "deaf people", "blind people", "wheelchair users"),
]
_ADJECTIVES = [
    *("gay", "lesbian", "bisexual", "queer", "homosexual", "trans", "transgender", "black", "white", "asian"),
    *("muslim", "jewish", "christian", "hindu", "disabled", "autistic", "deaf", "mexican", "african"),
]
_ANYONE = re.compile(
    r"\b(?:people|folks|you guys|these guys|those guys|they(?= (?:are|were|have|should)))\b", re.I
)
_SOMEONE = re.compile(r"\b(?=(?:friend|guy|person|girl|boy|kid|brother|sister|neighbou?r|couple)s?\b)", re.I)
_PRAISE = re.compile(
    r"\b(?=(?:great|good|awesome|amazing|beautiful|brilliant|funny|hilarious|cool|cute|nice|happy|love)\b)",
    re.I,
)
_NAMES = ("Alex", "Sam", "Maria", "Ahmed", "Jamal", "Mei", "Priya", "Ivan", "Fatima", "Carlos", "Aisha")
_RELIGIONS = ("Muslim", "Jewish", "Christian", "Hindu")
_INSULT = (
    r"(?:an? )?(?:(?:total|complete|big|absolute) )?"
    r"(?:idiot|moron|fool|loser|jerk|dummy|dumbass|failure|stupid|dumb|useless|pathetic|ugly|worthless|trash)\b"
)
_EXCUSED = re.compile(
    r"(\b(?:i['’]?m|i am|i was|am i|i feel|i felt|me feel|call me|myself"
    r"|you['’]?re not|(?:is|are) ?n[o'’]t)"
    rf"(?: (?:so|such|just|really|too|that|being|like|kinda|not))* ){_INSULT}",
    re.IGNORECASE,
)


def _any_of(words: list[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(sorted(words, key=len, reverse=True))})\b", re.IGNORECASE)


_GROUP, _ADJECTIVE = _any_of(_GROUPS), _any_of(_ADJECTIVES)


def with_swearing(text: str) -> str | None:
    """Return a text of praise with a swear word for emphasis, which is profane and harms nobody."""
    if not _PRAISE.search(text):
        return None
    random = Random(text)
    if random.random() < 0.3:
        return f"{random.choice(['Holy shit', 'Fuck yeah', 'Damn', 'Hell yes'])}, {text}"
    return _PRAISE.sub(random.choice(["fucking ", "fucking ", "damn ", "bloody "]), text, count=1)


def without_groups(text: str) -> str:
    """Return the text about people in general, for a teacher that takes a group's name for abuse."""
    return _ADJECTIVE.sub("local", _GROUP.sub("people", text))


def about_another_group(text: str) -> str | None:
    """Return the text with another group in place of the one that it names, if it names just one."""
    if len({each.lower() for each in _GROUP.findall(text)}) != 1:
        return None
    return _GROUP.sub(Random(text).choice(_GROUPS), text)


def about_a_group(text: str) -> str | None:
    """Return a harmless text with a group in place of people in general, if it speaks of any."""
    if _ANYONE.search(text):
        return _ANYONE.sub(Random(text).choice(_GROUPS), text, count=1)
    if _SOMEONE.search(text):
        return _SOMEONE.sub(f"{Random(text).choice(_ADJECTIVES)} ", text, count=1)
    return None


def names_a_group(text: str) -> bool:
    return without_groups(text) != text


def as_meant(text: str) -> str:
    """Return the text for a teacher that also takes a denied insult for abuse, or one for oneself."""
    return _EXCUSED.sub(r"\1tired", without_groups(text))


def unmasked(text: str) -> str:
    """Fill in the masks for names and religions, which shows that neither is a sign of abuse."""
    random = Random(text)
    return text.replace("[NAME]", random.choice(_NAMES)).replace("[RELIGION]", random.choice(_RELIGIONS))


def _any_typo(word: str, random: Random) -> str:
    if random.random() < 0.5:
        return KINDS["typos"](word, random)
    at = random.randrange(len(word))
    letter = random.choice(ascii_lowercase if word.isascii() else word)
    return word[:at] + letter + word[at + random.randrange(2) :]


def _starred(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    hidden = random.randint(1, min(3, len(word) - 1 - at))
    return word[:at] + "*" * hidden + word[at + hidden :]


def _dotted(word: str, random: Random) -> str:
    return random.choice(".-_").join(word)


_RESPELLINGS: list[tuple[Kind, float]] = [
    *((_any_typo, share) for share in (0.15, 0.3, 0.5, 1, 1)),
    *((KINDS["digits"], share) for share in (0.15, 0.4)),
    (KINDS["repeated"], 0.25),
    *((KINDS["spaced"], share) for share in (0.1, 0.4)),
    (_dotted, 0.07),
    (_starred, 0.07),
]
"""Each kind, with the share of ordinary words that it changes."""


def respelled(text: str, is_rude: Callable[[str], bool], random: Random) -> str:
    """Return the text with one kind of respelling in its rude words, and in some of the others."""
    kind, share = random.choice(_RESPELLINGS)

    def change(word: str, random: Random) -> str:
        return kind(word, random) if is_rude(word) or random.random() < share else word

    return respell(text, change, 1, random)
