"""The default models on the test splits of both corpora, and the time and memory of the whole job."""

import os

from modsift.config.params import load_params
from modsift.evaluation.results import Reports, best_model, read_reports
from workspace import CORPORA, run, workspace


def show(corpus: str, reports: Reports) -> None:
    best = best_model(reports)
    rows = [
        (f"**{model}**" if model == best else model, report["test"], report["labels_read"])
        for model, report in reports.items()
    ]
    rows += [
        ("keyword matching", report["keywords"], 0) for report in reports.values() if "keywords" in report
    ]
    rows.append(("majority", reports["linear"]["majority"], 0))
    for model, figures, labels in rows:
        low, high = figures["intervals"]["macro_f1"]
        values = figures["accuracy"], figures["per_class"]["ok"]["f1"], figures["auroc"], figures["ece"]
        others = " | ".join(f"{value:.3f}" for value in values)
        f1 = f"{figures['macro_f1']:.3f} ({low:.3f}–{high:.3f})"
        print(f"| {corpus} | {model} | {labels:,} | {f1} | {others} |")


def main() -> None:
    with workspace():
        seconds, peak = run("dvc repro")
        run("modsift model add told-br lgc --name lgc-list --set word_list=pt-lexicon")
        run("dvc repro")
        print(
            "| Corpus | Model | Labels read | Macro-F1 (95% interval) | Accuracy | F1 of ok | AUROC | ECE |"
        )
        print("|---|---|--:|---|---|---|---|---|")
        for corpus in CORPORA:
            show(corpus, read_reports(load_params(), corpus))
    print(f"\nBoth corpora, all models, {os.cpu_count()} cores: {seconds / 60:.1f} min, {peak / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
