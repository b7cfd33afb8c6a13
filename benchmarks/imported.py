"""An imported toxic-bert against the same weights in transformers, run as Detoxify runs them."""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import modsift
from modsift.core.arrays import Floats, Scores
from modsift.data.split import TEST, VALIDATION
from modsift.encoders.hub import located
from samples import ENGLISH, held_out

NAME, BATCH = "unitary/toxic-bert", 32
Scorer = Callable[[list[str]], Scores]


def detoxify() -> Scorer:
    source, revision = located(NAME)
    tokeniser = AutoTokenizer.from_pretrained(source, revision=revision)
    network = AutoModelForSequenceClassification.from_pretrained(
        source, revision=revision, dtype=torch.float32
    )

    @torch.no_grad()
    def score(texts: list[str]) -> Scores:
        inputs = tokeniser(texts, return_tensors="pt", padding=True, truncation=True)
        return network(**inputs).logits.sigmoid().numpy()

    return score


def timed(scorers: list[Scorer], texts: list[str], size: int) -> tuple[Floats, list[Floats]]:
    """Return each scorer's CPU seconds and toxicity. They take turns, so that noise meets both alike."""
    seconds, scores = np.zeros(len(scorers)), [list[float]() for _ in scorers]
    for start in range(0, len(texts), size):
        for k, score in enumerate(scorers):
            began = time.process_time()
            scores[k] += score(texts[start : start + size])[:, 0].tolist()
            seconds[k] += time.process_time() - began
    return seconds, list(map(np.array, scores))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="The imported bundle. It is made if it is not there.")
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    parser.add_argument("--rows", type=int, default=384, help="The most rows of each corpus.")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"], os.environ["TOKENIZERS_PARALLELISM"] = "1", "false"
    torch.set_num_threads(1)
    if not options.folder.is_dir():
        modsift.import_model(NAME).save(options.folder)
    scorers = [detoxify(), modsift.load(options.folder).predict_proba]
    timed(scorers, ["A first text."], 1)
    print(
        "| Corpus | Rows | AUROC, transformers | AUROC, modsift | Texts/s, transformers | Texts/s, modsift "
        "| Ratio | Ratio, one text a call |\n|---|" + "--:|" * 7
    )
    for corpus in ENGLISH:
        texts, harmful = held_out(corpus, options.split, options.rows)
        (seconds, scores), (singly, _) = timed(scorers, texts, BATCH), timed(scorers, texts[:BATCH], 1)
        cells = [f"{roc_auc_score(harmful, each):.4f}" for each in scores]
        cells += [f"{each:.1f}" for each in (*len(texts) / seconds, np.divide(*seconds), np.divide(*singly))]
        print(f"| {corpus} | {len(texts):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
