"""What respelling, typos and length do to each model's recall and false-positive rate."""

from collections.abc import Callable
from random import Random

import numpy as np
import pandas as pd

import modsift
from modsift.models.families import DEFAULT_FAMILIES
from modsift.text.respelling import KINDS, Kind, respell
from modsift.workspace.layout import Layout
from modsift.workspace.template import TEMPLATE
from workspace import CORPORA, labelled, trained

LONG, DRAWS = 25_000, 100
LANGUAGES = {"davidson": "en", "told-br": "pt"}


def _letters(plain: str, others: str) -> Kind:
    table = str.maketrans(plain, others)
    return lambda word, random: "".join(
        each.translate(table) if random.random() < 0.7 else each for each in word
    )


def _between(marks: str) -> Kind:
    return lambda word, random: random.choice(marks).join(word)


def _at_one_letter(change: Callable[[str], str]) -> Kind:
    return lambda word, random: (
        word[: (at := random.randrange(1, len(word) - 1))] + change(word[at]) + word[at + 1 :]
    )


_ALPHABET = "abcdefghijklmnopqrstuvwxyz"
UNSEEN: dict[str, Kind] = {
    "dotted": _between("."),
    "other marks": _between("-_*/~"),
    "zero-width": _between("\u200b\u200c\u200d\u2060\ufeff\xad"),
    "Cyrillic": _letters("aceijopsxyABCEHKMOPT", "асеіјорѕхуАВСЕНКМОРТ"),
    "Greek": _letters("aiknoptuv", "αικηορτυν"),
    "signs": _letters("aeils", "@€!|$"),
    "styled": _letters(_ALPHABET, "".join(chr(0x1D41A + k) for k in range(26))),
    "accents": _letters("aeiouc", "äëïöüç"),
    "doubled": _at_one_letter(lambda letter: letter * 2),
    "masked": _at_one_letter(lambda _: "*"),
}
"""No model trains on these kinds, though the text path was written with them in mind."""


def _dropped(word: str, random: Random) -> str:
    return word[: (at := random.randrange(len(word)))] + word[at + 1 :]


def _any_typo(word: str, random: Random) -> str:
    """Swap, drop, double, replace or add a letter, anywhere in the word."""
    at, other = random.randrange(len(word)), random.choice(_ALPHABET)
    if random.random() < 0.2:
        at = min(at, len(word) - 2)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return word[:at] + random.choice(["", word[at] * 2, other, other + word[at]]) + word[at + 1 :]


TYPOS: dict[str, tuple[Kind, float]] = {
    "any typo in every word": (_any_typo, 1),
    "an inner swap or drop in every word": (KINDS["typos"], 1),
    "a letter dropped from every word": (_dropped, 1),
    "any typo in a third of the words": (_any_typo, 1 / 3),
}
"""Each kind, with the share of words that it changes."""
RESPELLINGS = {name: kind for name, kind in KINDS.items() if name != "typos"} | UNSEEN


def filled(draw: Callable[[], str], characters: int) -> str:
    text = ""
    while len(text) < characters:
        text += draw() + " "
    return text


def compare(corpus: str, split: str) -> None:
    rows, random = labelled(corpus, split), Random(0)
    texts, harmful = rows.frame["text"].tolist(), rows.targets()[:, 1]
    bad, fine = (
        [text for text, each in zip(texts, harmful, strict=True) if each == kind] for kind in (True, False)
    )
    models = [modsift.load(Layout(corpus).models / family) for family in DEFAULT_FAMILIES]

    def flagged(given: list[str]) -> np.ndarray:
        return np.array([100 * model.decide(model.predict_proba(given))[:, 1].mean() for model in models])

    def row(name: str, *parts: np.ndarray, form: str = "+.1f") -> None:
        cells = (" / ".join(format(each, form) for each in cell) for cell in zip(*parts, strict=True))
        print(f"| {corpus} | {name} | {' | '.join(cells)} |")

    row("as written", recall := flagged(bad), false_positives := flagged(fine), form=".1f")

    def change(kind: Kind, share: float) -> np.ndarray:
        changed = [flagged([respell(text, kind, share, random) for text in each]) for each in (bad, fine)]
        return np.array(changed) - [recall, false_positives]

    changes = np.array([change(kind, 1) for kind in RESPELLINGS.values()])
    row(f"the worst of {len(changes)} kinds of respelling", changes[:, 0].min(0), changes[:, 1].max(0))
    for name, typos in TYPOS.items():
        row(name, *change(*typos))

    # The rows on which the models agree most stand for plain insults.
    sure = np.argsort(-np.mean([model.predict_proba(bad)[:, 1] for model in models], axis=0)).tolist()

    def pad(name: str, fillers: list[str]) -> None:
        row(f"{name}: false positives", flagged(fillers) - false_positives)
        for kind, pool in (("any harmful row", sure), ("one of the clearest tenth", sure[: len(sure) // 10])):
            found = flagged([each + bad[random.choice(pool)] for each in fillers])
            row(f"the same, then {kind}: found", found, form=".0f")

    for characters in (500, 2500, LONG):
        joined = [filled(lambda: random.choice(fine), characters) for _ in range(DRAWS)]
        pad(f"{characters:,} characters of harmless rows", joined)
    sample = pd.read_csv(TEMPLATE / "data/sample/comments.csv")
    polite = sample["text"][(sample["label"] == "ok") & (sample["language"] == LANGUAGES[corpus])].tolist()
    for sentences, characters in ((5, 2000), (100, LONG)):
        fillers = [" ".join(random.sample(polite, sentences)) + " " for _ in range(DRAWS)]
        fillers = [each * (characters // len(each) + 1) for each in fillers]
        pad(f"{characters // 1000} kB of {sentences} polite sentences", fillers)


def main() -> None:
    with trained() as split:
        print(
            f"| Corpus | Text | {' | '.join(DEFAULT_FAMILIES)} |\n|---|---|{'--:|' * len(DEFAULT_FAMILIES)}"
        )
        for corpus in CORPORA:
            compare(corpus, split)


if __name__ == "__main__":
    main()
