"""What `modsift.train` makes of 50 to a few thousand labels, beside other methods and none."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from itertools import compress, product
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV

import modsift
from modsift.core.arrays import Floats
from modsift.core.builtin import BUILTIN
from modsift.core.cache import cache_folder
from modsift.data.catalog.corpora import CORPORA
from modsift.data.split import TEST, TRAIN, VALIDATION
from modsift.encoders.frozen_encoder import vector_cache
from modsift.features.settings import ENCODERS
from modsift.text.respelling import respell
from robustness import TYPOS, filled
from samples import ENGLISH, OTHER_LANGUAGES, Sample, balanced, held_out, rows_of

FEW = (*ENGLISH, *OTHER_LANGUAGES, "covid-constraint", "youtube-spam")
THOUSANDS = {"gahd": 3000, "told-br": 3000, "korean-hate": 3000}
HARD = [("olid", 200), ("told-br", 200), ("told-br", 3000)]
SIZES, DRAWS, ROWS, SETFIT_STEPS = (50, 200), 5, 400, 32
PEER, VECTORS = ENCODERS["multilingual"], cache_folder() / "benchmarks"

Method = Callable[[Sample, list[str], str], Floats]
"""From labelled rows, other texts and their language to the scores of those texts."""


def tf_idf(sample: Sample, texts: list[str], language: str) -> Floats:
    terms = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    regression = LogisticRegression(class_weight="balanced", solver="liblinear")
    search = GridSearchCV(regression, {"C": [1, 3, 10]}, scoring="roc_auc")
    return search.fit(terms.fit_transform(sample.texts), sample.harmful).predict_proba(
        terms.transform(texts)
    )[:, 1]


def setfit(sample: Sample, texts: list[str], language: str) -> Floats:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model, rows = (
        SetFitModel.from_pretrained(PEER),
        {"text": sample.texts, "label": sample.harmful.astype(int)},
    )
    with TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch, max_steps=SETFIT_STEPS, save_strategy="no", report_to="none", show_progress_bar=False
        )
        Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict(rows)).train()
    return model.predict_proba(texts, as_numpy=True)[:, 1]


def trained(sample: Sample, language: str) -> modsift.Model:
    with warnings.catch_warnings(action="ignore"):
        return modsift.train(sample.frame(), positive=["flagged"], language=language)


def frozen(sample: Sample, texts: list[str], language: str) -> Floats:
    return trained(sample, language).predict_proba(texts)[:, 1]


def few(
    methods: dict[str, Method], split: str, sizes: tuple[int, ...], draws: int, corpora: tuple[str, ...]
) -> None:
    """Each method's cell has its mean AUROC with each number of labels."""
    builtin, found = modsift.load(BUILTIN), []
    labels = " / ".join(map(str, sizes))
    print(f"\n| AUROC, with {labels} labels | `builtin`, with none | {' | '.join(methods)} |")
    print(f"|---|--:|{'--:|' * len(methods)}")

    def show(name: str, areas: Floats) -> None:
        by_method = [areas[:1], *areas[1:].reshape(len(methods), len(sizes))]
        cells = (" / ".join(f"{each:.3f}" for each in cell) for cell in by_method)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    for corpus in corpora:
        (texts, harmful), language = held_out(corpus, split, ROWS), CORPORA[corpus].language
        areas = [roc_auc_score(harmful, builtin.predict_proba(texts)[:, builtin.labels.index("toxicity")])]
        for method, size in product(methods.values(), sizes):
            scores = (method(balanced(corpus, size, draw), texts, language) for draw in range(draws))
            areas.append(np.mean([roc_auc_score(harmful, each) for each in scores]))
        found.append(areas)
        show(corpus, np.array(areas))
    show("**Mean**", np.mean(found, axis=0))


def thousands(split: str) -> None:
    print("\n| Macro-F1 | Labels | Character TF-IDF | `frozen` |\n|---|--:|--:|--:|")
    tenth = len(rows_of("told-br", TRAIN)) // 10
    for corpus, size, rows in [*((*each, 1000) for each in THOUSANDS.items()), ("told-br", tenth, 2100)]:
        sample, (texts, harmful) = Sample.of(rows_of(corpus, TRAIN)[:size]), held_out(corpus, split, rows)
        flags = (
            tf_idf(sample, texts, CORPORA[corpus].language) >= 0.5,
            np.equal(trained(sample, CORPORA[corpus].language).predict(texts), "flagged"),
        )
        cells = (f"{f1_score(harmful, each, average='macro'):.3f}" for each in flags)
        print(f"| {corpus} | {size:,} | {' | '.join(cells)} |", flush=True)


def hard_text(split: str, cases: list[tuple[str, int]]) -> None:
    print("\n| Corpus | Labels | Recall | With a typo in every word | False positives | In 5 kB |")
    print("|---|--:|--:|--:|--:|--:|")
    for corpus, size in cases:
        model = trained(Sample.of(rows_of(corpus, TRAIN)[:size]), CORPORA[corpus].language)
        (texts, harmful), random = held_out(corpus, split, ROWS), Random(0)
        bad, fine = list(compress(texts, harmful)), list(compress(texts, ~harmful))
        typos = [respell(text, *TYPOS["any typo in every word"], random) for text in bad]
        long = [filled(partial(random.choice, fine), 5000) for _ in range(30)]
        shares = (np.mean(np.equal(model.predict(each), "flagged")) for each in (bad, typos, fine, long))
        print(f"| {corpus} | {size:,} | {' | '.join(f'{each:.0%}' for each in shares)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("table", choices=["few", "thousands", "setfit", "hard-text"])
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    parser.add_argument("--draws", type=int, default=DRAWS)
    options = parser.parse_args()
    with vector_cache(VECTORS):
        if options.table == "few":
            few({"Character TF-IDF": tf_idf, "`frozen`": frozen}, options.split, SIZES, options.draws, FEW)
            hard_text(options.split, HARD[:1])
        elif options.table == "setfit":
            few(
                {"SetFit": setfit, "`frozen`": frozen},
                options.split,
                SIZES[:1],
                1,
                (*ENGLISH, *OTHER_LANGUAGES),
            )
        elif options.table == "thousands":
            thousands(options.split)
        else:
            hard_text(options.split, HARD)


if __name__ == "__main__":
    main()
