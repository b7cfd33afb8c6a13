"""English texts with a group or a swear word changed, so that a model cannot judge by the word alone."""

import re
from random import Random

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


def _any_of(words: list[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(sorted(words, key=len, reverse=True))})\b", re.IGNORECASE)


_GROUP, _ADJECTIVE = _any_of(_GROUPS), _any_of(_ADJECTIVES)
_ANYONE = re.compile(
    r"\b(?:people|folks|you guys|these guys|those guys|they(?= (?:are|were|have|should)))\b", re.I
)
_SOMEONE = re.compile(r"\b(?=(?:friend|guy|person|girl|boy|kid|brother|sister|neighbou?r|couple)s?\b)", re.I)
_PRAISE = re.compile(
    r"\b(?=(?:great|good|awesome|amazing|beautiful|brilliant|funny|hilarious|cool|cute|nice|happy|love)\b)",
    re.I,
)


def with_swearing(text: str) -> str | None:
    """Return a text of praise with a swear word for emphasis, which is profane and harms nobody."""
    random = Random(text)
    if not _PRAISE.search(text):
        return None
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
    random = Random(text)
    if _ANYONE.search(text):
        return _ANYONE.sub(random.choice(_GROUPS), text, count=1)
    return _SOMEONE.sub(f"{random.choice(_ADJECTIVES)} ", text, count=1) if _SOMEONE.search(text) else None
