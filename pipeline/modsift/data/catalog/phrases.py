"""Model-written sentences that show who is meant, and lists of swear words, in many languages."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

from modsift.data.catalog.parsers import Read

WORD_LISTS = "ldnoobw"
_LISTED = (
    "en",
    "pt",
    "fr",
    "de",
    "it",
    "nl",
    "pl",
    "ru",
    "cs",
    "tr",
    "sv",
    "da",
    "fi",
    "hu",
    "hi",
    "fa",
    "ko",
)
"""The other lists are mostly of ordinary words, or on sex."""
_WORD = re.compile(r"\w+")
_ARTICLE = re.compile(r"^(?:an?|un[eo]?|eine?|ee?n|ett?) ")
_ENGLISH_SENTENCES, _SENTENCES = 1100, 50
"""Of each kind. English is the language in which the encoder can learn grammar from so few."""


@dataclass(frozen=True)
class Language:
    """phrases.toml says what each list holds."""

    code: str
    insults: list[str]
    others: list[str]
    calls: list[str]
    excused: list[str]
    rude: list[str]
    threats: list[str]
    plain: list[str]
    innocent: list[str]
    swear_words: frozenset[str]

    @classmethod
    def read_all(cls, read_list: Read) -> dict[str, Self]:
        found = {}
        for code, lists in tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8")).items():
            innocent = lists.pop("innocent").split()
            listed = read_list(code).decode().lower().splitlines() if code in _LISTED else []
            entries = {name: [each.strip() for each in joined.split("|")] for name, joined in lists.items()}
            swear_words = frozenset(filter(str.isalpha, listed)).difference(innocent)
            found[code] = cls(code, **entries, innocent=innocent, swear_words=swear_words)
        return found

    def swears(self, text: str) -> bool:
        if self.code == "ko":  # its particles are written onto the word
            return any(word in text for word in self.swear_words)
        return not self.swear_words.isdisjoint(_WORD.findall(text.lower()))

    def is_rude(self, word: str) -> bool:
        word = word.lower()
        return word in self.swear_words or any(each.lower().split()[-1] == word for each in self.insults)

    def _addressed(self, remarks: Sequence[str], random: Random) -> Iterator[tuple[str, str]]:
        """An insult that addresses someone counts whatever comes before it, even the words of an excuse."""
        excuse = random.choice(self.excused).format(random.choice(self.others))
        remark = random.choice([excuse, random.choice(remarks or self.plain)]).rstrip(".!?。")
        form = random.choice(["{0}, {1}.", "{0}, {1}", "{0} {1}", "{1}, {0}"])
        for names, kind in ((self.insults, "insult"), (self.others, "plain")):
            nouns = [_ARTICLE.sub("", each) for each in names if _ARTICLE.match(each)]
            yield form.format(remark, random.choice(nouns or names)), kind

    def sentences(self, remarks: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
        """Yield sentences, each with its kind: plain, excused, insult, rude, threat or swearing.

        `remarks` are real, harmless comments.
        """
        random, count = Random(self.code), _ENGLISH_SENTENCES if self.code == "en" else _SENTENCES
        for number in range(count):
            call, insult = random.choice(self.calls), random.choice(self.insults)
            yield call.format(insult), "insult"
            yield call.format(random.choice(self.others)), "plain"
            yield random.choice(self.excused).format(insult), "excused"
            if number % 2 == 0:
                yield from self._addressed(remarks, random)
            if number % 4 == 0:
                yield random.choice(self.rude), "rude"
                yield random.choice(self.threats), "threat"
                yield from ((each, "plain") for each in random.sample(self.plain, 2))
        if self.code == "en":  # its real comments have enough swearing
            return
        # An ordinary word in the same place keeps the place itself from giving the label away.
        ordinary = [*self.innocent, *self.others, *_WORD.findall(" ".join(self.plain).lower())]
        for word in sorted(self.swear_words):
            start = random.choice(self.plain).rstrip(".?")
            form = random.choice(["{0}, {1}", "{1}, {0}", "{0} {1}!", "{1}"])
            yield form.format(start, word), "swearing"
            yield form.format(start, random.choice(ordinary)), "plain"
