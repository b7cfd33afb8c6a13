"""Speed and quality of scoring, from raw strings, beside fastText, alt-profanity-check and BERT.

It needs the `bench` extra, and BERT's tokenisers from Hugging Face.
"""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import fasttext
import numpy as np
import profanity_check
import torch
from sklearn.metrics import f1_score
from transformers import AutoConfig, AutoModel, AutoTokenizer

import modsift
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION
from modsift.models.families import DEFAULT_FAMILIES
from modsift.workspace.layout import Layout
from workspace import CORPORA, bundle_macro_f1, labelled, trained

ROUNDS, BERT_TEXTS, BERT_BATCH = 9, 32, 16
BERT = {"davidson": "google-bert/bert-base-uncased", "told-br": "google-bert/bert-base-multilingual-cased"}
_TOKEN = re.compile(r"\w+|[^\w\s]")

Scorer = Callable[[list[str]], Any]


def _tokenised(text: str) -> str:
    return " ".join(_TOKEN.findall(text.lower()))


def _f1(flag: Scorer, corpus: str, split: str) -> float:
    rows = labelled(corpus, split)
    return f1_score(rows.targets()[:, 1], flag(rows.frame["text"].tolist()), average="macro")


def fast_text(corpus: str) -> Scorer:
    """Return the best of twelve settings on the validation split."""
    rows = labelled(corpus, TRAIN)
    lines = (
        f"__label__{y:d} {_tokenised(text)}\n"
        for text, y in zip(rows.frame["text"], rows.targets()[:, 1].tolist(), strict=True)
    )

    def fit(epoch: int, rate: float, ngrams: int) -> Scorer:
        # With fewer than ten threads, fastText leaves part of its matrix uninitialised.
        model = fasttext.train_supervised(
            str(file), epoch=epoch, lr=rate, wordNgrams=ngrams, bucket=200_000, thread=10, verbose=0
        )
        return lambda texts: [
            each[0] == "__label__1" for each in model.predict(list(map(_tokenised, texts)))[0]
        ]

    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "train.txt")).write_text("".join(lines), encoding="utf-8")
        candidates = (fit(*each) for each in product((5, 10, 25), (0.1, 0.5), (1, 2)))
        return max(candidates, key=lambda flag: _f1(flag, corpus, VALIDATION))


def bert(corpus: str, texts: list[str]) -> Scorer:
    """Return the forward pass alone, in batches of like length. Random weights take the same time."""
    tokeniser, network = (
        AutoTokenizer.from_pretrained(BERT[corpus]),
        AutoModel.from_config(AutoConfig.from_pretrained(BERT[corpus])).eval(),
    )
    texts = sorted(texts, key=lambda text: len(tokeniser(text)["input_ids"]))
    batches = [
        tokeniser(texts[start : start + BERT_BATCH], padding=True, return_tensors="pt")
        for start in range(0, len(texts), BERT_BATCH)
    ]
    return torch.inference_mode()(lambda _: [network(**batch) for batch in batches])


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def cold_start(code: str) -> float:
    return median(seconds(subprocess.check_call, [sys.executable, "-c", code]) for _ in range(ROUNDS))


def compare(corpus: str, split: str) -> None:
    texts = [text for each in (VALIDATION, GATE, TEST) for text in labelled(corpus, each).frame["text"]]
    folder, some = Layout(corpus).models, texts[:: len(texts) // BERT_TEXTS][:BERT_TEXTS]
    peers: dict[str, Scorer] = {"fastText": fast_text(corpus), "alt-profanity-check": profanity_check.predict}
    forward, rates = (
        bert(corpus, some),
        {name: list[float]() for name in (*DEFAULT_FAMILIES, *peers, "BERT-base")},
    )
    for _ in range(ROUNDS):
        # Loaded anew, so that no model has met these texts.
        for name, score in (
            {each: modsift.load(folder / each).predict for each in DEFAULT_FAMILIES} | peers
        ).items():
            rates[name].append(len(texts) / seconds(score, texts))
        rates["BERT-base"].append(len(some) / seconds(forward, some))
    quality = {name: bundle_macro_f1(corpus, name, split) for name in DEFAULT_FAMILIES}
    quality |= {name: _f1(flag, corpus, split) for name, flag in peers.items()}
    for name, rate in rates.items():
        ratios = (median(np.divide(rate, rates[peer])) for peer in (*peers, "BERT-base"))
        f1 = f"{quality[name]:.3f}" if name in quality else ""
        print(
            f"| {corpus} | {name} | {f1} | {median(rate):,.0f} |",
            "{:.2f} | {:.2f} | {:,.0f} |".format(*ratios),
        )

    starts = {
        "fast": f"import modsift; modsift.load('{folder / 'fast'}').predict(['a first text'])",
        "alt-profanity-check": "import profanity_check; profanity_check.predict(['a first text'])",
    }
    for name, score in ({"fast": modsift.load(folder / "fast").predict} | peers).items():
        typical, slow = np.percentile([seconds(score, [text]) for text in texts], [50, 99]) * 1000
        start = (
            f"; a new process has its first score in {cold_start(starts[name]):.2f} s"
            if name in starts
            else ""
        )
        print(f"{corpus}, {name}, one text: median {typical:.3f} ms, p99 {slow:.3f} ms{start}")


def main() -> None:
    with trained() as split:
        print("| Corpus | Model | Macro-F1 | Texts/s | × fastText | × alt-profanity-check | × BERT-base |")
        print("|---|---|---|--:|--:|--:|--:|")
        for corpus in CORPORA:
            compare(corpus, split)


if __name__ == "__main__":
    main()
