"""Speed and quality of scoring, from raw strings, beside fastText, alt-profanity-check and BERT.

It needs the `bench` extra, and BERT's tokenisers from Hugging Face.
"""

import re
import resource
import subprocess
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import fasttext
import profanity_check
import torch
from sklearn.metrics import f1_score
from transformers import AutoConfig, AutoModel, AutoTokenizer

import modsift
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION
from modsift.workspace.layout import Layout
from workspace import CORPORA, bundle_macro_f1, labelled, trained

ROUNDS, SLOW_ROUNDS, SERVED_SIZES = 9, 3, (1, 8, 32)
FEW_TEXTS, BERT_BATCH = 32, 16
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


def _clock() -> float:
    """Return the CPU time of this process and its children, which other programs disturb least."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = _clock()
    work(*arguments)
    return _clock() - start


def per_text(score: Scorer, texts: list[str], size: int | None = None) -> float:
    """Return the seconds for each text, when all are scored in calls of this size, or in one."""
    calls = [texts[at : at + size] for at in range(0, len(texts), size)] if size else [texts]
    return seconds(deque, map(score, calls), 0) / len(texts)


def _served(model: modsift.Model, texts: list[str]) -> list[Any]:
    return list(model.judge(texts))


def cold_start(code: str) -> float:
    return median(seconds(subprocess.check_call, [sys.executable, "-c", code]) for _ in range(SLOW_ROUNDS))


def compare(corpus: str, split: str) -> None:
    texts = [text for each in (VALIDATION, GATE, TEST) for text in labelled(corpus, each).frame["text"]]
    folder, some = Layout(corpus).models / "fast", texts[:: len(texts) // FEW_TEXTS][:FEW_TEXTS]
    peers: dict[str, Scorer] = {"fastText": fast_text(corpus), "alt-profanity-check": profanity_check.predict}
    forward, loading = bert(corpus, some), list[float]()
    batch, single, served = (defaultdict[Any, list[float]](list) for _ in range(3))
    for turn in range(ROUNDS):
        # Loaded anew for each figure, so that it has not met these texts.
        batch["fast"].append(per_text(modsift.load(folder).predict_proba, texts))
        for name, score in peers.items():
            batch[name].append(per_text(score, texts))
        single["fast"].append(per_text(modsift.load(folder).predict_proba, texts, 1))
        single["fastText"].append(per_text(peers["fastText"], texts, 1))
        single["alt-profanity-check"].append(per_text(profanity_check.predict, some, 1))
        if turn < SLOW_ROUNDS:
            batch["BERT-base"].append(per_text(forward, some))
            loading.append(seconds(modsift.load, folder))
            for size in SERVED_SIZES:
                served[size].append(size * per_text(partial(_served, modsift.load(folder)), texts, size))

    def ratio(slower: list[float], quicker: list[float]) -> float:
        return median(a / b for a, b in zip(slower, quicker, strict=False))

    quality = {"fast": bundle_macro_f1(corpus, "fast", split)}
    quality |= {name: _f1(flag, corpus, split) for name, flag in peers.items()}
    print("| Corpus | Model | Macro-F1 | Texts/s | × fastText | × alt-profanity-check | × BERT-base |")
    print("|---|---|---|--:|--:|--:|--:|")
    for name, times in batch.items():
        ratios = (ratio(batch[peer], times) for peer in (*peers, "BERT-base"))
        f1 = f"{quality[name]:.3f}" if name in quality else ""
        print(
            f"| {corpus} | {name} | {f1} | {1 / median(times):,.0f} |",
            "{:.2f} | {:.2f} | {:,.0f} |".format(*ratios),
        )
    for name, times in single.items():
        slower = ratio(times, single["fastText"])
        print(f"{name}, one text a call: {median(times) * 1e6:,.0f} µs, {slower:.1f} × fastText's time")
    for size, times in served.items():
        print(f"fast, the server's call on {size}: {median(times) * 1e6:,.0f} µs")
    print(f"fast loads in {median(loading):.2f} s")
    for name, code in {
        "fast": f"import modsift; modsift.load('{folder}').predict(['a first text'])",
        "alt-profanity-check": "import profanity_check; profanity_check.predict(['a first text'])",
    }.items():
        print(f"{name}, the first score of a new process: {cold_start(code):.2f} s")


def main() -> None:
    with trained("fast") as split:
        for corpus in CORPORA:
            compare(corpus, split)


if __name__ == "__main__":
    main()
