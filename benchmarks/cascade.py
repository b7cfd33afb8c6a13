"""A cascade of `fast` and a small transformer against that transformer alone, at a prevalence of 5%."""

import argparse
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import modsift
from modsift.data.space import FLAGGED
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION
from modsift.models.scores import macro_f1
from samples import Sample, rows_of

CORPORA, ENCODER = ("edos", "olid"), "sentence-transformers/all-MiniLM-L6-v2"
PREVALENCE, TRAINING_ROWS, ROUNDS, DRAWS = 0.05, 6000, 3, 500


def thinned(rows: Sample) -> Sample:
    """Return all the harmless rows, and as many harmful ones as make up the prevalence."""
    most = round((~rows.harmful).sum() * PREVALENCE / (1 - PREVALENCE))
    kept = np.flatnonzero(~rows.harmful | (rows.harmful.cumsum() <= most))
    return Sample([rows.texts[row] for row in kept], rows.harmful[kept])


def held_out(corpus: str, split: str) -> Sample:
    """The gate rows count as validation rows here, since thinning leaves so few harmful ones."""
    return Sample.of(rows_of(corpus, *((TEST,) if split == TEST else (VALIDATION, GATE))))


def trained(corpus: str, folder: Path) -> modsift.Model:
    """The training rows keep the corpus's own share of harm, so that few of them make a good transformer."""
    if not folder.is_dir():
        splits = {
            TRAIN: Sample.of(rows_of(corpus, TRAIN)[:TRAINING_ROWS]),
            VALIDATION: thinned(held_out(corpus, VALIDATION)),
        }
        frame = pd.concat(rows.frame().assign(split=name) for name, rows in splits.items())
        settings = {"transformer": {"encoder": ENCODER}}
        modsift.train(frame, split="split", model="cascade", settings=settings).save(folder)
    return modsift.load(folder)


def seconds(model: modsift.Model, texts: list[str]) -> float:
    start = time.process_time()
    model.predict_proba(texts)
    return time.process_time() - start


def compare(corpus: str, folder: Path, split: str) -> None:
    cascade, rows = trained(corpus, folder), held_out(corpus, split)
    fast, slow = (each for each in cascade.classifier.members() if isinstance(each, modsift.Model))
    models, y_true = (fast, slow, cascade), rows.harmful[:, None] == (np.array(cascade.labels) == FLAGGED)
    scores = [each.predict_proba(rows.texts) for each in models]
    y_pred = [model.decide(each) for model, each in zip(models, scores, strict=True)]
    # Weights give the prevalence with less noise than leaving out most of the harmful rows would.
    weights = np.where(
        rows.harmful, PREVALENCE / rows.harmful.mean(), (1 - PREVALENCE) / (~rows.harmful).mean()
    )
    quality = [macro_f1(y_true, each, weights) for each in y_pred]
    resampled = weights * np.random.default_rng(0).poisson(size=(DRAWS, len(weights)))
    gaps = [macro_f1(y_true, y_pred[2], each) - macro_f1(y_true, y_pred[1], each) for each in resampled]
    low, high = np.percentile(gaps, [2.5, 97.5])
    traffic = thinned(rows).texts
    times = np.array([[seconds(each, traffic) for each in (slow, cascade)] for _ in range(ROUNDS)])
    print(
        f"| {corpus} | {len(y_true):,} | {' | '.join(f'{each:.3f}' for each in quality)} "
        f"| {quality[2] - quality[1]:+.5f} ({low:+.3f} to {high:+.3f}) "
        f"| {cascade.manifest.training['handed_over']:.1%} "
        f"| {' | '.join(f'{len(traffic) / median(each):,.0f}' for each in times.T)} "
        f"| {median(times[:, 0] / times[:, 1]):.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="Where the trained models are kept between runs.")
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    options = parser.parse_args()
    print(
        "| Corpus | Rows | Macro-F1 of `fast` | Of the transformer | Of the cascade "
        "| Difference (95% interval) | Handed over in validation "
        "| Texts/s, transformer | Texts/s, cascade | Ratio |\n|---|" + "--:|" * 9
    )
    for corpus in CORPORA:
        compare(corpus, options.folder / corpus, options.split)


if __name__ == "__main__":
    main()
