"""The matchers of rules on real comments: `matchers.py LIST`, with ldnoobw's English list of words."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random

import pandas as pd

import modsift
from modsift.data.catalog.corpora import CORPORA
from modsift.data.space import FLAGGED
from modsift.rules.book import RuleBook, Rules
from modsift.text.respelling import KINDS, Kind

HARMLESS = ["goemotions", "github-incivility", "sms-spam", "ucc", "olid", "davidson", "wiki-identity"]
MOST = 20_000


def _swapped(letters: str, others: str) -> Kind:
    table = str.maketrans(letters, others)
    return lambda word, random: "".join(c.translate(table) if random.random() < 0.7 else c for c in word)


def _inside(mark: str, dropped: int = 0) -> Kind:
    def kind(word: str, random: Random) -> str:
        at = random.randrange(1, len(word) - 1)
        return word[:at] + mark + word[at + dropped :]

    return kind


RESPELLINGS = {name: kind for name, kind in KINDS.items() if name != "typos"} | {
    "signs": _swapped("as", "@$"),
    "look-alikes": _swapped("aceiopsxy", "асеіорѕху"),
    "accents": _swapped("aeiou", "áéíóú"),
    "dotted": lambda word, _: ".".join(word),
    "star": _inside("*", 1),
    "zero-width": _inside("\u200b"),
    "markup": _inside("<b></b>"),
}


def texts_of(corpus: str, harmful: bool = False) -> list[str]:
    rows = CORPORA[corpus].rows()
    return list(dict.fromkeys(row.text for row in rows if (row.labels == [FLAGGED]) == harmful))[:MOST]


def catcher(**matchers: list[str]) -> Callable[[list[str]], list[str]]:
    book = RuleBook(Rules.parse({"rules": [{"name": "A rule", **matchers}]}, "benchmark"))
    return lambda texts: [text for text, rule in zip(texts, book.matching(texts), strict=True) if rule]


def whole_words(words: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)", re.I)


def hits(words: list[str]) -> pd.DataFrame:
    caught, exact, rows = catcher(words=words), whole_words(words), {}
    for corpus in HARMLESS:
        texts = texts_of(corpus)
        ours, plain = set(caught(texts)), set(filter(exact.search, texts))
        rows[corpus] = {
            "Harmless": len(texts),
            "Exact": len(plain),
            "Only the rule": len(ours - plain),
            "Only exact": len(plain - ours),
            "E-mail": len(catcher(finds=["email"])(texts)),
            "Phone": len(catcher(finds=["phone"])(texts)),
        }
    return pd.DataFrame(rows).T


def recall(words: list[str]) -> pd.Series:
    """Respell every listed word of real comments, and leave out those that came out the same."""
    caught, exact, found = catcher(words=words), whole_words(words), {}
    texts, random = list(filter(exact.search, texts_of("olid", True))), Random(0)
    for name, kind in RESPELLINGS.items():

        def respelled(listed: re.Match[str], kind: Kind = kind) -> str:
            return re.sub("[a-z]{3,}", lambda word: kind(word[0], random), listed[0].lower())

        hidden = [each for text in texts if not exact.search(each := exact.sub(respelled, text))]
        found[name] = len(caught(hidden)) / len(hidden)
    return pd.Series(found).round(3)


def speed(words: list[str]) -> None:
    """Time 50 rules with 10,000 words: the list's, and real words that are rare in the comments."""
    counts = Counter(word for text in texts_of("ucc") + texts_of("olid") for word in text.lower().split())
    listed = [*words, *(word for word, count in counts.items() if count == 1 and word.isalpha())][:10_000]
    rules = [
        {
            "name": f"Rule {k}",
            "words": listed[k::50],
            "domains": [f"shop{k}-{n}.example" for n in range(20)],
            "patterns": [rf"\bpromo{k}-\d{{4}}\b"],
            "finds": ["email", "phone"] if k == 0 else [],
        }
        for k in range(50)
    ]
    began = time.process_time()
    book, model = RuleBook(Rules.parse({"rules": rules}, "benchmark")), modsift.load("builtin")
    print(f"{len(listed):,} words, ready in {time.process_time() - began:.2f} s with the model")
    verdicts = list(model.judge(["Thanks."]))
    samples = {name: texts_of(name)[:3000] for name in ("goemotions", "edos", "github-incivility", "cold")}
    random = Random(0)
    for size in (100_000, 1_000_000):
        for letters in ("a1@. ", "a ", "1 ", "a.", "аb*", "<a>["):
            samples[f"{size:,} of {letters!r}"] = ["".join(random.choices(letters, k=size))]
    for name, texts in samples.items():
        began = time.process_time()
        for text in texts:
            book.apply(model, [text], verdicts)
        each, letters_each = (time.process_time() - began) / len(texts), sum(map(len, texts)) / len(texts)
        print(f"{name}: {each * 1e6:,.0f} µs for {letters_each:,.0f} characters")


def main() -> None:
    words = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    print(hits(words).to_string(), recall(words).to_string(), sep="\n\n")
    speed(words)


if __name__ == "__main__":
    main()
