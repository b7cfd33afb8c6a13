"""Public corpora as one, with Perspective's six attributes. Each judges only some of them.

Some English texts are added with a group or a swear word changed, so that a model cannot judge by the word
alone.

For English, a teacher judges the rest. No corpus has threats, insults or profanity marked in another
language, so those labels are left unjudged there: a no for the harmless rows alone would teach that they
never occur in it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import NamedTuple

from modsift.data.catalog import parsers
from modsift.data.catalog.parsers import Read, Rows
from modsift.data.rows import Row
from modsift.data.space import FLAGGED
from modsift.data.split import (
    SPLITS,
    TRAIN,
    SplitShares,
    assign_splits,
    held_out_keys,
    text_key,
    without_leaks,
)
from modsift.text.sentences import sentences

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
LABELS = ["toxicity", "identity_attack", "insult", "threat", "severe_toxicity", "profanity"]
TEACHER = "unitary/toxic-bert"
_CUTS = {
    "toxicity": (0.03, 0.2),
    "insult": (0.1, 0.3),
    "threat": (0.1, 0.3),
    "severe_toxicity": (0.05, 0.15),
    "profanity": (0.5, 0.85),
}
"""The teacher's scores below which a label is a no, and from which it is a yes."""
_NO_IDENTITY_ATTACK = 0.02
"""The teacher misses most of these, and is believed only when it is this sure that a text has none."""
_HELD_OUT_ROWS = 150
_NAMES = (
    "Alex",
    "Sam",
    "Maria",
    "Ahmed",
    "Jamal",
    "Mei",
    "Priya",
    "Ivan",
    "Fatima",
    "Carlos",
    "Aisha",
    "David",
)
_RELIGIONS = ("Muslim", "Jewish", "Christian", "Hindu")
Verdict = dict[str, bool | None]
"""What a corpus says of a row. The teacher judges a label that is not there, and nobody one that is None."""
Scorer = Callable[[Sequence[str]], list[dict[str, float]]]
_TOLD_BR_HATE = {"homophobia", "racism", "misogyny", "xenophobia"}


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


class Part(NamedTuple):
    corpus: str
    parse: Callable[[Read], Rows]
    judge: Callable[[set[str]], Verdict]
    rows: int
    """The most for training."""
    language: str = "en"
    longest: int = 220
    """In characters. Short texts teach as much for less of the encoder's time."""
    taught: bool = True
    """Whether the teacher judges its English rows."""
    change: Callable[[str], str | None] | None = None
    """Gives the text that stands in a row's place, or None to leave the row out."""


def _sentences(read: Read) -> Rows:
    """Every comment is toxic, but most of its sentences are not, which gives both classes in one style."""
    for row in parsers.toxic_spans(read):
        texts = (row.text[start:end] for start, end in sentences(row.text) if end - start >= 15)
        yield from (row._replace(text=text, group=row.id) for text in texts)


def _everyday(read: Read) -> Rows:
    """The corpus masks names and religions. Filling them in shows that neither is a sign of abuse."""
    for row in parsers.goemotions(read):
        if "[" not in row.text:
            yield row
            continue
        random = Random(row.text)
        text = row.text.replace("[NAME]", random.choice(_NAMES))
        yield row._replace(text=text.replace("[RELIGION]", random.choice(_RELIGIONS)))


def _changed(rows: list[Row], change: Callable[[str], str | None]) -> list[Row]:
    """A changed text stays in the split of its original."""
    texts = ((row, change(row.text)) for row in rows)
    return [row._replace(text=text, key=text_key(text), official=True) for row, text in texts if text]


def _hate(has: set[str]) -> Verdict:
    """What is not hate may still be rude."""
    return {"identity_attack": True, "toxicity": True} if FLAGGED in has else {"identity_attack": False}


def _flagged(*labels: str) -> Callable[[set[str]], Verdict]:
    return lambda has: dict.fromkeys(labels, FLAGGED in has)


def _davidson(has: set[str]) -> Verdict:
    return {
        "toxicity": "neither" not in has,
        "identity_attack": None if "offensive" in has else "hate" in has,
    }


def _edos(has: set[str]) -> Verdict:
    """What is not sexist may attack another group."""
    sexist: Verdict = {"toxicity": True, "identity_attack": True}
    return sexist | ({"threat": True} if "threats" in has else {}) if has else {"identity_attack": None}


def _no_attack(_: set[str]) -> Verdict:
    return {"identity_attack": False}


def _only_profane(_: set[str]) -> Verdict:
    return {label: label == "profanity" for label in LABELS}


OPEN_PARTS = [
    Part("dynahate", parsers.dynahate, _hate, 9000),
    Part("dynahate", parsers.dynahate, _hate, 1500, longest=140, change=about_another_group),
    Part("dynahate", parsers.dynahate, _flagged("identity_attack"), 9000, longest=160, taught=False),
    Part("hatemoji-build", parsers.hatemoji_build, _hate, 1000),
    Part(
        "identity-templates",
        parsers.identity_templates,
        lambda has: {"toxicity": FLAGGED in has, "identity_attack": None if FLAGGED in has else False},
        1000,
    ),
    Part("toxic-spans", _sentences, lambda _: {}, 5000),
    Part("paradetox", parsers.paradetox, lambda has: {"toxicity": True} if FLAGGED in has else {}, 2500),
    Part("goemotions", _everyday, _no_attack, 3000),
    Part("goemotions", _everyday, _no_attack, 1200, change=about_a_group),
    Part("goemotions", _everyday, _only_profane, 1000, taught=False, change=with_swearing),
    Part("davidson", parsers.davidson_classes, _davidson, 1500),
    Part("edos", parsers.edos_categories, _edos, 2000),
    Part(
        "convabuse",
        parsers.convabuse_kinds,
        lambda has: {"toxicity": FLAGGED in has, "identity_attack": "identity" in has},
        1200,
    ),
    Part(
        "tupy",
        parsers.tupy_categories,
        lambda has: {"toxicity": bool(has), "identity_attack": "hate" in has},
        3500,
        "pt",
    ),
    Part("gahd", parsers.gahd, _flagged("toxicity", "identity_attack"), 2500, "de"),
    Part("cold", parsers.cold, _flagged("toxicity", "identity_attack"), 1200, "zh", longest=70),
    Part("mlma-fr", parsers.mlma("fr"), _flagged("toxicity"), 1200, "fr"),
    Part("mlma-ar", parsers.mlma("ar"), _flagged("toxicity"), 800, "ar"),
]
"""These allow commercial use, with no share-alike."""
OTHER_PARTS = [
    Part("olid", parsers.olid, _flagged("toxicity"), 3000),
    Part("ethos", parsers.ethos, _hate, 1000),
    Part("wiki-identity", parsers.wiki_identity, _flagged("toxicity"), 1000),
    Part(
        "told-br",
        parsers.told_br_categories,
        lambda has: {"toxicity": bool(has), "identity_attack": bool(has & _TOLD_BR_HATE)},
        4000,
        "pt",
    ),
    Part("spanish-gold", parsers.spanish_gold, _flagged("toxicity"), 1300, "es", longest=320),
    Part("korean-hate", parsers.korean_hate, _flagged("toxicity"), 2000, "ko"),
]
"""These have other terms, or are kept out of the default so that they can measure it."""


def _taught(scores: dict[str, float], text: str) -> Verdict:
    verdict: Verdict = {
        name: None if no <= scores[name] < yes else scores[name] >= yes for name, (no, yes) in _CUTS.items()
    }
    if verdict["profanity"] and not (verdict["insult"] or verdict["threat"]):
        verdict |= {"toxicity": None, "severe_toxicity": None}  # to the teacher, all swearing is toxic
    sure = scores["identity_attack"] < _NO_IDENTITY_ATTACK and without_groups(text) == text
    return verdict | {"identity_attack": False if sure else None}


@dataclass(frozen=True)
class Recipe:
    parts: list[Part]
    reader: Callable[[str], Read]
    """From a corpus's name to its files."""
    teacher: str = TEACHER

    def _chosen(self) -> Iterator[tuple[Part, Row]]:
        """Each row keeps the split that it has in its own corpus, so their test splits stay unseen."""
        parsed = cache(lambda parse, corpus: assign_splits(parse(self.reader(corpus)), SplitShares()))
        placed = []
        for part in self.parts:
            rows = parsed(part.parse, part.corpus)
            placed.append(_changed(rows, part.change) if part.change else rows)
        held_out = held_out_keys(row for rows in placed for row in rows)
        # A few of the corpora's texts are HateCheck's too, which must stay a test.
        taken = {text_key(row.text) for row in parsers.hatecheck(self.reader("hatecheck"))}
        for part, rows in zip(self.parts, placed, strict=True):
            rows = [row for row in without_leaks(rows, held_out) if len(row.text) <= part.longest]
            # The start of a key decides the split, so the end chooses the sample.
            by_key = {row.key: row for row in rows if row.key not in taken}
            fresh = sorted(by_key.values(), key=lambda row: row.key[::-1])
            for split in SPLITS:
                most = part.rows if split == TRAIN else _HELD_OUT_ROWS
                chosen = [row for row in fresh if row.split == split][:most]
                taken.update(row.key for row in chosen)
                yield from ((part, row) for row in chosen)

    def rows(self, scorer: Scorer | None = None) -> Rows:
        """Yield the rows. With no `scorer` for the teacher, they have only what people have judged."""
        chosen = list(self._chosen())
        english = [row.text for part, row in chosen if part.language == "en" and part.taught]
        # The teacher takes a group's name for abuse, so it is shown none.
        scores = dict(zip(english, scorer(list(map(without_groups, english))), strict=True)) if scorer else {}
        for part, row in chosen:
            taught = _taught(scores[row.text], row.text) if row.text in scores else {}
            verdict = taught | part.judge(set(row.labels or ()))
            missing = [label for label in LABELS if verdict.get(label) is None]
            if len(missing) < len(LABELS):
                labels = [label for label in LABELS if verdict.get(label)]
                yield row._replace(
                    labels=labels, missing=missing or None, id=None, group=None, file=part.corpus
                )
