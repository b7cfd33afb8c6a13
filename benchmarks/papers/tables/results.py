"""Each published table beside ours, as tables/results.md."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean

import published
from cells import NOT_RUN, PARAMS, Seeds, f1_pair, table
from modsift.core.files import read_json
from modsift.evaluation.metrics import Metrics
from modsift.version import __version__
from modsift.workspace.results import read_checks

MODELS = ("linear", "lstm", "cnn-gru", "gcn", "hgat", "fast", "ensemble", "transformer", "full-ensemble")
OF_ONE_CORPUS = ("lstm-tuned", "roberta", "roberta-ensemble")
CLASSIFIERS = ("mlp", "naive-bayes", "tree", "svm", "boosting")


def all_labels() -> Iterator[str]:
    yield "## With all labels"
    yield (
        "`transformer` starts from the built-in model. "
        "`ensemble` joins `linear`, `lstm` and `gcn`; `full-ensemble` adds `transformer`, and "
        "`roberta-ensemble` adds to that `roberta`, a `transformer` on RoBERTa-base. "
        "`lstm-tuned` has [settings that were chosen on validation data](README.md#method). "
        "The best on validation data is in bold. "
        "ECE is the [calibration error](../../docs/decisions.md#the-report)."
    )
    for dataset, best in published.BEST.items():
        runs = {name: each for name in MODELS + OF_ONE_CORPUS if (each := Seeds(dataset, name)).reports}
        chosen = max(runs, key=lambda name: runs[name].mean(split="validation"))
        yield f"**{dataset}**. Best published: {best}."
        yield table(
            ["Model", "Macro-F1", "Seeds and range", "Accuracy", "AUROC", "ECE", "Validation macro-F1"],
            (
                [
                    f"**{name}**" if name == chosen else name,
                    *(
                        each.interval(),
                        each.spread(),
                        each.interval("accuracy"),
                        each.mean("auroc"),
                        each.mean("ece"),
                        each.mean(split="validation"),
                    ),
                ]
                for name, each in runs.items()
            ),
        )


def few_labels() -> Iterator[str]:
    yield "## With 10% of the labels"
    yield "`lgc`, with no word list unless one is named. A seed draws the labels too."
    rows = {
        "lgc-no-views": "Propagation with edge weights from the seeds",
        "lgc-no-guesses": "+ token weights and word vectors",
        "lgc": "+ self-training: the default",
        "lgc-encoder": "+ the built-in encoder's vectors",
        "lgc-list": "The default, with the [flattering](README.md#lgc) word list",
    }
    runs = [("told-br", title, Seeds("told-br", name)) for name, title in rows.items()]
    runs += [(dataset, "The default", Seeds(dataset, "lgc")) for dataset in ("davidson", "olid")]
    yield table(
        ["Corpus", "Method", "Labels read", "Macro-F1", "Seeds and range", "Validation macro-F1"],
        (
            [dataset, title, each.labels(), each.interval(), each.spread(), each.mean(split="validation")]
            for dataset, title, each in runs
        ),
    )


def costs() -> Iterator[str]:
    yield "## Time"
    yield (
        "These are CPU time on one thread. "
        "Training includes calibration and export, and for `fast` and an ensemble not the other models. "
        "Scoring is one pass over the test texts, or over 100 of them for a model with an encoder. Both are "
        "one measurement of the first seed, and ratios are to `linear`."
    )
    rows = []
    for dataset in ("told-br", "davidson"):
        runs = {name: Seeds(dataset, name) for name in (*MODELS, "lgc", "lgc-encoder")}
        speeds = {name: each.speed() for name, each in runs.items() if each.reports}
        for name, speed in speeds.items():
            ours, theirs = runs[name].seconds(), runs["linear"].seconds()
            training = f"{ours:,.0f} s ({ours / theirs:.1f}×)" if ours and theirs else "unknown"
            rows.append([dataset, name, training, f"{speed:,.0f} ({speed / speeds['linear']:.2g}×)"])
    yield table(["Corpus", "Model", "Training", "Texts a second"], rows)
    yield "## Int8"
    yield "`transformer` on the validation split, with thresholds of one half."
    names = ("float32_macro_f1", "int8_macro_f1", "same_decisions", "mean_score_change")
    losses = {
        dataset: [each["quantisation"] for each in Seeds(dataset, "transformer").training()]
        for dataset in published.BEST
    }
    yield table(
        ["Corpus", "Macro-F1, float32", "Int8", "Same decisions", "Mean change of a score"],
        (
            [dataset, *(f"{fmean(each[name] for each in found):.3f}" for name in names)]
            for dataset, found in losses.items()
            if found
        ),
    )


def thesis() -> Iterator[str]:
    yield "## The thesis"
    yield "Spithas (2020), on Davidson. Each cell is accuracy, then F1 of hate / F1 of neutral."
    cells = read_json(Path("tables/thesis.json"))
    grid = {
        key: [f"{each.accuracy:.3f}, {f1_pair(each)}" for each in (Metrics(**cell["test"]) for cell in row)]
        for key, row in groupby(
            cells, lambda cell: (cell["embeddings"], cell["layers"], cell["bidirectional"])
        )
    }
    yield table(
        ["Vectors", "Layers", "Directions", "5 epochs", "10", "15", "20"],
        ([kind, str(layers), str(1 + both), *row] for (kind, layers, both), row in grid.items()),
    )
    rival, ours = Seeds("thesis", "cnn-gru"), Seeds("thesis", "lstm")
    yield table(
        ["Model", "Published", "Here"],
        [
            [
                "Its best: frozen, 2 layers, 2 directions, 20 epochs",
                ", ".join(published.THESIS_BEST),
                grid["frozen", 2, True][-1],
            ],
            [
                "CNN and GRU (Zhang et al. 2018)",
                published.CNN_GRU,
                f"{rival.mean('accuracy')}, {rival.pair()}; overall F1 {rival.mean('weighted_f1')}",
            ],
            ["LSTM (Bisht et al. 2020), on other data", "accuracy 0.83 to 0.86", NOT_RUN],
            [
                f"`lstm` with our defaults, on the same rows; {len(ours.reports)} seeds",
                "",
                f"{ours.interval('accuracy')}, {ours.pair()}",
            ],
        ],
    )


def graph_paper() -> Iterator[str]:
    yield "## The graph paper"
    yield "Saraiva et al. (2021), on ToLD-Br. A pair is F1 of toxic / F1 of non-toxic."
    header = ["Published", "Here", "Macro-F1", "Labels read"]

    def row(title: str, theirs: str, dataset: str, name: str) -> list[str]:
        each = Seeds(dataset, name)
        return [title, theirs, each.pair(), each.interval(), each.labels()]

    yield table(
        ["Graph, classifier, seeds", *header],
        (row(*texts, "graph", name) for name, texts in published.GRAPH_PAPER.items()),
    )
    yield table(["Model", *header], (row(*each) for each in published.GRAPH_RIVALS))
    yield "LGC as the paper describes it, and as its code runs it. The list [flatters](README.md#lgc) it."
    ways = {
        "boosting-10": "As described: 10% seeds, 5 trees, α = 0.5",
        "alpha-high": "The same with α = 0.99",
        "list-only": "As described, but only listed words have weight",
        "as-coded": "As coded: the list, harmonic functions, 30% seeds, 500 trees on all labels",
    }
    keywords = Seeds("graph", "list-only").reports[0].keywords
    assert keywords, "a run with a word list is measured beside the list alone"
    yield table(
        ["LGC", *header[1:]],
        [
            *([title, *row(title, "", "graph", name)[2:]] for name, title in ways.items()),
            ["No graph: any listed word", f1_pair(keywords), f"{keywords.macro_f1:.3f}", "0"],
        ],
    )
    yield "The seed sweep, with embedding weights, as macro-F1:"
    yield table(
        ["Seeds", "Labels read", *CLASSIFIERS],
        (
            [
                f"{share}%",
                Seeds("graph", f"boosting-{share}").labels(),
                *(Seeds("graph", f"{each}-{share}").mean() for each in CLASSIFIERS),
            ]
            for share in range(5, 31, 5)
        ),
    )
    yield "Text steps and vectors, as macro-F1. LGC is as described, with 10% seeds."
    variants = {
        "The paper's steps, with Enelvo": ("graph", "boosting-10"),
        "Without Enelvo": ("graph-plain", "boosting-10"),
        "No preprocessing": ("graph-raw", "boosting-10"),
        **{f"Without Enelvo, {size} dimensions": (f"graph-{size}", "boosting-10") for size in (50, 300)},
        **{
            f"With Enelvo, a vector's {kind}": ("graph", f"embedding-{kind}")
            for kind in ("sum", "max", "min")
        },
    }
    yield table(
        ["Variant", "LGC", "`linear`"],
        (
            [title, Seeds(dataset, name).mean(), Seeds(dataset, "linear").mean() if k < 3 else ""]
            for k, (title, (dataset, name)) in enumerate(variants.items())
        ),
    )


def other_data() -> Iterator[str]:
    checks = {bundle.split("/")[1]: found for bundle, found in read_checks(PARAMS).items()}
    names = list(dict.fromkeys(name for found in checks.values() for name in found if name != "hatecheck"))
    yield "## Across corpora"
    yield (
        "Macro-F1 of each corpus's `transformer` on the test splits of its language. Its start, the built-in "
        "model, trained on other rows of davidson, convabuse and tupy, so those three are not new to it."
    )
    yield table(
        ["Trained on", *names],
        (
            [dataset, *(f"{found[name].macro_f1:.3f}" if name in found else "" for name in names)]
            for dataset, found in checks.items()
        ),
    )
    yield "## HateCheck"
    yield "Ours is Davidson's `transformer`. Two of the corpora that trained its start resemble HateCheck."
    ours = {dataset: found["hatecheck"] for dataset, found in checks.items() if "hatecheck" in found}
    rates = {f"{name}, published": each for name, each in published.HATECHECK.items()}
    for dataset, found in ours.items():
        rates[f"{dataset}, by `{found.flagged[0]}`"] = (found.right.harmful or 0, found.right.harmless or 0)
    yield table(
        ["Accuracy", "Hateful", "Non-hateful", "Mean"],
        ([name, *(f"{value:.3f}" for value in (*pair, fmean(pair)))] for name, pair in rates.items()),
    )
    for column in ("functionality", "target group") if ours else ():
        yield table(
            [f"By {column}: hateful / non-hateful", *ours],
            (
                [
                    part,
                    *(
                        " / ".join(
                            "–" if value is None else f"{value:.2f}"
                            for value in (each.harmful, each.harmless)
                        )
                        for each in (found.parts[column][part] for found in ours.values())
                    ),
                ]
                for part in next(iter(ours.values())).parts[column]
            ),
        )


def main() -> None:
    parts = [
        "# Results",
        f"Release {__version__} measured these figures.",
        "`make papers` writes this page. [The method, and every substitution](README.md). Figures are on "
        "test splits, with 95% intervals in brackets.",
        *(
            part
            for section in (all_labels, few_labels, costs, thesis, graph_paper, other_data)
            for part in section()
        ),
    ]
    Path("tables/results.md").write_text(text := "\n\n".join(parts) + "\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
