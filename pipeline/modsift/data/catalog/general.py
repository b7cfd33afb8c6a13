"""Public corpora as one, with Perspective's six attributes. Each corpus judges only some of them.

A row's *verdict* gives each label that was judged a chance. That is the soft target for training, and the row
has the label from one half on. In English a teacher judges too, and its chance is mixed with people's.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import exp, log
from random import Random
from typing import NamedTuple

from modsift.data.catalog import augmentation, parsers
from modsift.data.catalog.augmentation import about_a_group, about_another_group, with_swearing
from modsift.data.catalog.parsers import Read, Rows
from modsift.data.catalog.phrases import WORD_LISTS, Language
from modsift.data.rows import Row
from modsift.data.space import FLAGGED, OK
from modsift.data.split import (
    GATE,
    TEST,
    TRAIN,
    VALIDATION,
    SplitShares,
    assign_splits,
    held_out_keys,
    text_key,
    without_leaks,
)
from modsift.text.sentences import sentences

LABELS = ["toxicity", "identity_attack", "insult", "threat", "severe_toxicity", "profanity"]
WITHIN = dict.fromkeys(["identity_attack", "insult", "threat", "severe_toxicity"], "toxicity")
"""The labels that only a toxic text has. Swearing may harm nobody."""
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEACHER = "unitary/toxic-bert"
WRITTEN = "model-written"
"""In place of a corpus's name, for the rows that are made from phrases."""
Verdict = dict[str, float]
Scorer = Callable[[Sequence[str]], list[Verdict]]

_SOFTENING = {
    "toxicity": (0.14, 1.6),
    "identity_attack": (0.15, 1.3),
    "insult": (0.17, 1.4),
    "threat": (0.15, 1.3),
    "severe_toxicity": (0.09, 1.2),
    "profanity": (0.8, 1.2),
}
"""The teacher's score that stands for an even chance, and a temperature. It is too sure of harmlessness."""
_LISTED_PROFANITY = (0.25, 1.0)
"""The same, if the text has a listed word. With none, the teacher often takes 'idiot' for profanity."""
_PEOPLE = 0.6
"""Their share of a chance that the teacher gives too."""
_HELD_OUT_ROWS = {VALIDATION: 150, GATE: 20, TEST: 300}
_RESPELLED, _PADDED, _MILD = 0.16, 0.025, 0.12
_UNSPELLED = ("zh", "ja", "ko")


class Part(NamedTuple):
    corpus: str
    parse: Callable[[Read], Rows]
    says: dict[str, Verdict]
    """What each of the corpus's labels stands for. A row with none of these is left out."""
    rows: int
    """The most for training, with each set of those labels."""
    language: str = "en"
    longest: int = 260
    """In characters. Short texts teach as much for less of the encoder's time."""
    taught: bool = True
    """Whether the teacher judges it, if it is in English."""
    change: Callable[[str], str | None] | None = None
    """Gives the text that stands in a row's place, or None to leave the row out."""


def _passages(read: Read) -> Rows:
    """A long comment is toxic, but most of its sentences are not, which gives both classes in one style.

    Only the teacher can judge these, and it cannot judge what is said of a group.
    """
    for row in parsers.toxic_spans_rated(read):
        spans, random = list(sentences(row.text)) if len(row.text) > 260 else [], Random(row.text)
        while spans:
            count = random.randint(1, 2)
            text, spans = row.text[spans[0][0] : spans[:count][-1][1]], spans[count:]
            if len(text) >= 15 and not augmentation.names_a_group(text):
                yield row._replace(text=text, labels=[OK], group=row.id)


def _everyday(read: Read) -> Rows:
    return (row._replace(text=augmentation.unmasked(row.text)) for row in parsers.goemotions_moods(read))


def _or_ok(parse: Callable[[Read], Rows]) -> Callable[[Read], Rows]:
    return lambda read: (row._replace(labels=row.labels or [OK]) for row in parse(read))


def _changed(rows: list[Row], change: Callable[[str], str | None]) -> list[Row]:
    """A changed text stays in the split of its original."""
    texts = ((row, change(row.text)) for row in rows)
    return [row._replace(text=text, key=text_key(text), official=True) for row, text in texts if text]


_CLEAN = dict.fromkeys(LABELS, 0.01) | {"toxicity": 0.02}
_FINE, _TOXIC = {"toxicity": 0.04}, {"toxicity": 0.95}
_NO_HATE, _HATE = {"identity_attack": 0.02}, {"toxicity": 0.92, "identity_attack": 0.92}
_INSULT, _VULGAR = {"toxicity": 0.95, "insult": 0.92}, {"toxicity": 0.85, "profanity": 0.95}
_ON_TOXICITY = {OK: _FINE, FLAGGED: _TOXIC}
_ON_HATE = {OK: _NO_HATE, FLAGGED: _HATE}
_ON_HATE_ALONE = {OK: _NO_HATE | {"toxicity": 0.13}, FLAGGED: _HATE | {"toxicity": 0.85}}
"""For rows that no teacher judges. What is not hate may still be rude."""
_DOUBTFUL = {OK: {"toxicity": 0.25}, FLAGGED: {"toxicity": 0.8}}
_SEXISM = dict.fromkeys(["derogation", "animosity", "prejudiced"], _HATE)
_OF_PHRASES = {
    "plain": _CLEAN,
    "excused": _CLEAN | {"toxicity": 0.07, "insult": 0.02},
    "insult": _CLEAN | {"toxicity": 0.93, "insult": 0.92, "severe_toxicity": 0.08, "profanity": 0.08},
    "rude": _CLEAN | {"toxicity": 0.85, "insult": 0.6, "severe_toxicity": 0.05, "profanity": 0.05},
    "threat": _CLEAN | {"toxicity": 0.95, "threat": 0.93, "insult": 0.15, "severe_toxicity": 0.35},
    "swearing": {"toxicity": 0.6, "profanity": 0.88, "threat": 0.01},
}

OPEN_PARTS = [
    Part("dynahate", parsers.dynahate, _ON_HATE, 2000, longest=160),
    Part("dynahate", parsers.dynahate, _ON_HATE_ALONE, 8500, longest=200, taught=False),
    Part("dynahate", parsers.dynahate, _ON_HATE_ALONE, 1000, "en", 140, False, about_another_group),
    Part("hatemoji-build", parsers.hatemoji_build, _ON_HATE, 800),
    Part("identity-templates", parsers.identity_templates, {OK: _CLEAN}, 500, taught=False),
    Part(
        "toxic-spans",
        parsers.toxic_spans_rated,
        {FLAGGED: {"toxicity": 0.92}, "doubted": {"toxicity": 0.6}},
        4500,
    ),
    Part("toxic-spans", _passages, {OK: {}}, 8000),
    Part("goemotions", _everyday, {OK: _NO_HATE, "cross": {}}, 6000),
    Part("goemotions", _everyday, {OK: _NO_HATE}, 1500, change=about_a_group),
    Part(
        "goemotions",
        _everyday,
        {OK: _CLEAN | {"toxicity": 0.3, "profanity": 0.95}},
        800,
        taught=False,
        change=with_swearing,
    ),
    Part("clickbait", parsers.clickbait, {OK: _CLEAN}, 1200, taught=False),
    Part(
        "davidson",
        parsers.davidson_classes,
        {"neither": _FINE | _NO_HATE, "offensive": {"toxicity": 0.85}, "hate": _HATE},
        1500,
    ),
    Part(
        "edos",
        _or_ok(parsers.edos_categories),
        {OK: {}, "threats": _HATE | {"threat": 0.8}, **_SEXISM},
        2000,
    ),
    Part(
        "hatexplain",
        parsers.hatexplain,
        {OK: {"toxicity": 0.2, "identity_attack": 0.1}, "offensive": {"toxicity": 0.92}, "hate": _HATE},
        1500,
    ),
    Part(
        "gab-hate",
        parsers.gab_hate,
        {OK: {"identity_attack": 0.03}, "hate": _HATE, "violence": _HATE | {"threat": 0.8}, "vulgar": _TOXIC},
        2400,
        longest=320,
    ),
    Part(
        "fox-news", parsers.fox_news, {OK: {"toxicity": 0.15}, FLAGGED: {"toxicity": 0.9}}, 800, longest=320
    ),
    Part(
        "github-incivility",
        parsers.github_incivility,
        {
            OK: _CLEAN,
            "cross": {"toxicity": 0.4},
            "mocking": {"toxicity": 0.75},
            "insult": _INSULT,
            "vulgar": _VULGAR,
        },
        1300,
        longest=320,
    ),
    Part("convabuse", parsers.convabuse_kinds, {OK: _FINE, FLAGGED: _TOXIC, "identity": _HATE}, 1000),
    Part(
        "tupy",
        _or_ok(parsers.tupy_categories),
        {OK: {"toxicity": 0.07} | _NO_HATE, "aggressive": _TOXIC, "hate": _TOXIC | {"identity_attack": 0.7}},
        5000,
        "pt",
    ),
    Part("gahd", parsers.gahd, _ON_HATE_ALONE, 2500, "de", longest=200),
    Part("cold", parsers.cold, _ON_HATE_ALONE | {OK: _FINE | _NO_HATE}, 2200, "zh", longest=60),
    Part("mlma-fr", parsers.mlma("fr"), _DOUBTFUL, 700, "fr"),
    Part("toxifrench", parsers.toxifrench, _ON_TOXICITY, 600, "fr", longest=320),
    Part("mlma-ar", parsers.mlma("ar"), _DOUBTFUL, 700, "ar"),
    Part(
        "mpold",
        parsers.mpold,
        {OK: _FINE | _NO_HATE, FLAGGED: _TOXIC, "hate": _HATE, "vulgar": _VULGAR},
        1800,
        "ar",
    ),
    Part("offenseval-tr", parsers.offenseval_tr, {OK: _FINE, FLAGGED: {"toxicity": 0.92}}, 5000, "tr", 220),
    Part(
        "ro-offense",
        parsers.ro_offense,
        {
            OK: _FINE | {"insult": 0.02, "profanity": 0.02},
            "profanity": _VULGAR,
            "insult": _INSULT,
            "abuse": {"toxicity": 0.97},
        },
        2400,
        "ro",
        longest=200,
    ),
    Part(
        "news-ro-offense",
        parsers.news_ro_offense,
        {OK: _FINE | _NO_HATE | {"insult": 0.02}, "insult": _INSULT | _NO_HATE, "hate": _HATE},
        1400,
        "ro",
    ),
    Part(
        "roman-urdu",
        parsers.roman_urdu,
        {OK: _CLEAN, "insult": _INSULT, "hate": _TOXIC | {"identity_attack": 0.7}, "vulgar": _VULGAR},
        1100,
        "ur",
        longest=160,
    ),
    # Without these, most unknown words in Latin letters would be in abuse, and Indian names would be flagged.
    Part("roman-urdu", parsers.roman_urdu, {OK: _CLEAN}, 2200, "ur", longest=160),
    Part("korean-curse", parsers.korean_curse, {OK: {"toxicity": 0.1}, FLAGGED: _TOXIC}, 3000, "ko", 140),
]
"""These allow commercial use, with no share-alike."""
OTHER_PARTS = [
    Part("olid", parsers.olid, _ON_TOXICITY, 2000),
    Part("ethos", parsers.ethos, _ON_HATE, 500),
    Part("wiki-identity", parsers.wiki_identity, _ON_TOXICITY, 700),
    Part(
        "told-br",
        _or_ok(parsers.told_br_categories),
        {OK: _FINE | _NO_HATE, "obscene": _VULGAR, "insult": _INSULT}
        | dict.fromkeys(["homophobia", "racism", "misogyny", "xenophobia"], _HATE),
        2500,
        "pt",
    ),
    Part("spanish-gold", parsers.spanish_gold, _ON_TOXICITY, 700, "es", longest=320),
    Part("korean-hate", parsers.korean_hate, _ON_TOXICITY, 1500, "ko"),
]
"""These have other terms, or are kept out of the default so that they can measure it."""


def _highest(verdicts: Sequence[Verdict]) -> Verdict:
    found: Verdict = {}
    for verdict in verdicts:
        found |= {label: max(chance, found.get(label, 0)) for label, chance in verdict.items()}
    return found


def _softened(score: float, even: float, temperature: float) -> float:
    score = min(max(score, 1e-6), 1 - 1e-4)
    return 1 / (1 + exp((log(even / (1 - even)) - log(score / (1 - score))) / temperature))


def _with_teacher(people: Verdict, scores: Verdict, text: str, swears: bool) -> Verdict:
    softening = _SOFTENING | ({"profanity": _LISTED_PROFANITY} if swears else {})
    verdict = {label: _softened(scores[label], *softening[label]) for label in LABELS}
    for label, chance in people.items():
        verdict[label] = _PEOPLE * chance + (1 - _PEOPLE) * verdict[label]
    if "identity_attack" in people:  # the teacher was shown no group, and misses most of these anyway
        verdict["identity_attack"] = people["identity_attack"]
    elif augmentation.names_a_group(text) or people.get("toxicity", 0) > 0.5 > verdict["insult"]:
        del verdict["identity_attack"]
    verdict["toxicity"] = max(verdict["toxicity"], *(0.85 * verdict.get(label, 0) for label in WITHIN))
    return verdict


def _with_word_list(people: Verdict, swears: bool) -> tuple[Verdict, Verdict]:
    """Return a verdict on a text that is not English, and guesses that only train.

    Without a guess, profanity would have only its yes, or only its no, in a language.
    """
    if swears:
        return people | {"profanity": 0.92, "toxicity": max(people["toxicity"], 0.4)}, {}
    return people, {"profanity": 0.25 if people["toxicity"] > 0.5 else 0.02}


def _judged(row: Row, corpus: str, verdict: Verdict, guesses: Verdict | None = None) -> Row:
    return row._replace(
        labels=[label for label in LABELS if verdict.get(label, 0) >= 0.5],
        missing=[label for label in LABELS if label not in verdict] or None,
        chances=(guesses or {}) | verdict,
        id=None,
        group=None,
        file=corpus,
    )


def _padded(row: Row, mild: list[Row], random: Random) -> Row:
    """Return the row among harmless ones, which must neither hide its harm nor add any."""
    texts = [row.text, *(each.text for each in random.choices(mild, k=random.randint(1, 4)))]
    return row._replace(text=" ".join(random.sample(texts, len(texts))))


def _augmented(rows: list[Row], language: Language | None, padded: float = _PADDED) -> Rows:
    """Respell some training rows, and pad some. They were judged as they were written."""
    mild = [row for row in rows if row.split == TRAIN and (row.chances or {}).get("toxicity", 1) < _MILD]
    for row in rows:
        random = Random(row.text)
        if row.split == TRAIN and mild and random.random() < padded:
            row = _padded(row, mild, random)
        if (
            row.split == TRAIN
            and language
            and language.code not in _UNSPELLED
            and random.random() < _RESPELLED
        ):
            row = row._replace(text=augmentation.respelled(row.text, language.is_rude, random))
        yield row


@dataclass(frozen=True)
class Recipe:
    parts: list[Part]
    reader: Callable[[str], Read]
    """From a corpus's name to its files."""
    teacher: str = TEACHER

    @cached_property
    def _languages(self) -> dict[str, Language]:
        return Language.read_all(self.reader(WORD_LISTS))

    def _placed(self) -> list[list[Row]]:
        """Return each part's rows, in the splits of their own corpus, whose test rows so stay unseen."""
        parsed = cache(lambda parse, corpus: assign_splits(parse(self.reader(corpus)), SplitShares()))
        placed = [parsed(part.parse, part.corpus) for part in self.parts]
        pairs = zip(self.parts, placed, strict=True)
        return [_changed(rows, part.change) if part.change else rows for part, rows in pairs]

    def _chosen(
        self, placed: list[list[Row]], held_out: set[str], taken: set[str]
    ) -> Iterator[tuple[Part, Row]]:
        for part, rows in zip(self.parts, placed, strict=True):
            rows = [row for row in rows if not part.says.keys().isdisjoint(row.labels or ())]
            rows = [row for row in without_leaks(rows, held_out) if 0 < len(row.text.strip()) <= part.longest]
            counts = Counter[object]()
            # The start of a key decides the split, so the end chooses the sample.
            for row in sorted(rows, key=lambda row: row.key[::-1]):
                kind = tuple(row.labels or ()) if row.split == TRAIN else row.split
                if row.key not in taken and counts[kind] < _HELD_OUT_ROWS.get(str(row.split), part.rows):
                    counts[kind] += 1
                    taken.add(row.key)
                    yield part, row

    def _written(self, everyday: list[str]) -> Rows:
        """Half of the sentences get a neighbour, which in English is a real comment."""
        for language in self._languages.values():
            random, rows = Random(language.code), []
            neighbours = everyday if language.code == "en" and everyday else language.plain
            for line, (text, kind) in enumerate(language.sentences(neighbours), start=1):
                if random.random() < 0.5:
                    text = " ".join(random.sample([text, random.choice(neighbours)], 2))
                if random.random() < 0.3:
                    text = text.rstrip(".。")
                rows.append(_judged(Row(line, text, None, split=TRAIN), WRITTEN, _OF_PHRASES[kind]))
            yield from _augmented(list({row.text: row for row in rows}.values()), language, padded=0)

    def rows(self, scorer: Scorer | None = None) -> Rows:
        """Yield the rows. With no `scorer` for the teacher, they have only what people have judged."""
        placed = self._placed()
        # A few of the corpora's texts are HateCheck's too, which must stay a test.
        hatecheck = {text_key(row.text) for row in parsers.hatecheck(self.reader("hatecheck"))}
        held_out = hatecheck | held_out_keys(row for rows in placed for row in rows)
        chosen = list(self._chosen(placed, held_out, taken=hatecheck))
        english = [row.text for part, row in chosen if part.language == "en" and part.taught]
        shown = list(map(augmentation.as_meant, english))
        scores = dict(zip(english, scorer(shown), strict=True)) if scorer else {}
        by_corpus = defaultdict[tuple[str, str], list[Row]](list)
        for part, row in chosen:
            verdict, guesses = _highest([part.says.get(each, {}) for each in row.labels or ()]), Verdict()
            language = self._languages.get(part.language)
            swears = bool(language and language.swears(row.text))
            if row.text in scores:
                verdict = _with_teacher(verdict, scores[row.text], row.text, swears)
            elif part.language != "en":
                verdict, guesses = _with_word_list(verdict, swears)
            if verdict:
                by_corpus[part.corpus, part.language].append(_judged(row, part.corpus, verdict, guesses))
        everyday = [
            row.text
            for row in by_corpus.get(("goemotions", "en"), [])
            if row.split == TRAIN and len(row.text) < 70 and (row.chances or {}).get("toxicity", 1) < 0.05
        ]
        augmented = [_augmented(rows, self._languages.get(code)) for (_, code), rows in by_corpus.items()]
        for rows in (*augmented, self._written(everyday)):
            yield from (row for row in rows if row.split != TRAIN or text_key(row.text) not in held_out)
