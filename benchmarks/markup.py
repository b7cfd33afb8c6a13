"""What markup and quotes do to a linear model of OLID, with the `markup` step and without it."""

import argparse
import html
import re
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle

import pandas as pd

import modsift
from modsift.bundle.band import Band
from modsift.bundle.model import Model
from modsift.bundle.rule import ACTIONS
from modsift.data.catalog.corpora import training_corpus
from modsift.data.split import TEST, VALIDATION
from modsift.text.markup.reading import read_markup
from modsift.workspace.template import TEMPLATE

REMOVE_FROM = 0.8
Writer = Callable[[str], str]


def _escaped(text: str) -> str:
    """Some of OLID's texts hold entities already."""
    return html.escape(html.unescape(text), quote=False)


def _in_words(form: str) -> Writer:
    """Put `form` around the third letter of each word of four letters or more."""
    word = re.compile(r"(?<!\S)([a-zA-Z]{2})([a-zA-Z])(?=[a-zA-Z])")
    return lambda text: word.sub(lambda found: found[1] + form.format(found[2]), text)


MARKUPS: dict[str, Writer] = {
    "plain text": str,
    "HTML, `<p>`": lambda text: f"<p>{_escaped(text)}</p>",
    "HTML, with attributes": lambda text: (
        f'<div class="comment"><p dir="auto"><span style="color: red">{_escaped(text)}</span></p></div>'
    ),
    "Markdown, `**`": lambda text: f"**{text.strip()}**",
    "BBCode": lambda text: f"[color=red][b]{text}[/b][/color]",
    "HTML in each word, `id<b>i</b>ot`": _in_words("<b>{}</b>"),
    "Markdown in each word, `id**i**ot`": _in_words("**{}**"),
    "BBCode in each word, `id[b]i[/b]ot`": _in_words("[b]{}[/b]"),
}
QUOTES = [
    "> {quote}\n\n{reply}",
    "&gt;{quote}\n\n{reply}",
    "[quote]{quote}[/quote]\n{reply}",
    "<blockquote><p>{quote}</p></blockquote><p>{reply}</p>",
    '<aside class="quote no-group"><div class="title">sam:</div><blockquote>{quote}</blockquote></aside>'
    "<p>{reply}</p>",
]


def _without_markup(model: Model) -> Model:
    text = model.manifest.text.model_copy(update={"markup": False})
    return replace(model, manifest=model.manifest.model_copy(update={"text": text}))


def _quoting(quotes: list[str], replies: list[str]) -> list[str]:
    return [form.format(quote=a, reply=b) for form in QUOTES for a, b in zip(quotes, replies, strict=True)]


def print_markups(models: list[Model], harmful: list[str], harmless: list[str]) -> None:
    print("| Written as | With `markup` | Without |\n|---|--:|--:|")
    for name, write in MARKUPS.items():
        cells = (
            " / ".join(
                f"{100 * model.decide(model.predict_proba(map(write, texts)))[:, 1].mean():.1f}"
                for texts in (harmful, harmless)
            )
            for model in models
        )
        print(f"| {name} | {' | '.join(cells)} |")


def print_quotes(models: list[Model], harmful: list[str]) -> None:
    sample = pd.read_csv(TEMPLATE / "data/sample/comments.csv")
    fine = sample["text"][(sample["label"] == "ok") & (sample["language"] == "en")]
    polite = [reply for reply, _ in zip(cycle(fine), harmful, strict=False)]
    cases = {
        "A polite reply": polite,
        "An offensive text": harmful,
        "A polite reply that quotes an offensive text": _quoting(harmful, polite),
        "An offensive text hidden in quote marks": _quoting(harmful, [""] * len(harmful)),
        "An offensive reply that quotes a polite text": _quoting(polite, harmful),
    }
    print("| Comment | With `markup` | Without |\n|---|--:|--:|")
    for name, texts in cases.items():
        cells = (
            " / ".join(f"{100 * actions.count(each) / len(texts):.1f}" for each in ACTIONS)
            for actions in (model.actions(texts) for model in models)
        )
        print(f"| {name} | {' | '.join(cells)} |")


def _microseconds(texts: list[str]) -> float:
    rounds = []
    for _ in range(5):
        start = time.process_time()
        read_markup(texts)
        rounds.append(time.process_time() - start)
    return 1e6 * min(rounds) / len(texts)


def print_cost(texts: list[str]) -> None:
    plain = [text for text, read in zip(texts, read_markup(texts).whole, strict=True) if text == read]
    print(f"Reading changes {len(texts) - len(plain):,} of the {len(texts):,} training texts.")
    for name, each in (("plain", plain), ("HTML", [f"<p>{text}</p>" for text in plain])):
        print(f"It takes {_microseconds(each):.1f} µs for each {name} text.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=[VALIDATION, TEST], default=VALIDATION)
    split = parser.parse_args().split
    rows = pd.DataFrame(
        [(row.text, "flagged" in (row.labels or ()), row.split) for row in training_corpus("olid").rows()],
        columns=["text", "label", "split"],
    )
    model = modsift.train(rows, model="linear", positive=[True], split="split")
    # The model proves no removal, so it is given a threshold, to show what a quote does to one.
    band = Band(review=model.rule.sure_flags(), remove=[REMOVE_FROM], sure=[REMOVE_FROM])
    model = model.with_rule(replace(model.rule, band=band))
    models, chosen = [model, _without_markup(model)], rows[rows["split"] == split]
    harmful, harmless = (chosen["text"][chosen["label"] == kind].tolist() for kind in (True, False))
    print(f"{split}: {len(harmful)} offensive texts and {len(harmless)} others.\n")
    print("Recall / false-positive rate, in percent:\n")
    print_markups(models, harmful, harmless)
    print("\nAllowed / reviewed / removed, in percent:\n")
    print_quotes(models, harmful)
    print()
    print_cost(rows["text"][rows["split"] == "train"].tolist())


if __name__ == "__main__":
    main()
