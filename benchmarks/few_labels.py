"""What `modsift.train` makes of 50 to a few thousand labels, beside plain regressions and SetFit."""

import argparse
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import compress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel, AutoTokenizer

import modsift
from modsift.core.arrays import Floats
from modsift.core.cache import cache_folder, remembered
from modsift.data.catalog.corpora import CORPORA
from modsift.data.split import TEST, TRAIN, VALIDATION
from modsift.encoders.frozen_encoder import vector_cache
from modsift.features.settings import ENCODERS
from modsift.text.respelling import respell
from robustness import TYPOS, filled
from samples import ENGLISH, OTHER_LANGUAGES, Sample, balanced, held_out, rows_of

FEW = (*ENGLISH, *OTHER_LANGUAGES, "covid-constraint", "youtube-spam")
THOUSANDS = {"gahd": 3000, "told-br": 3000, "korean-hate": 3000}
SIZES, DRAWS, ROWS, SETFIT_STEPS = (50, 200), 5, 400, 32
PEER, VECTORS = ENCODERS["multilingual"], cache_folder() / "benchmarks"

Method = Callable[[Sample, list[str]], Floats]


@cache
def _peer() -> Callable[[list[str]], list[Floats]]:
    tokeniser, encoder = AutoTokenizer.from_pretrained(PEER), AutoModel.from_pretrained(PEER)

    def encode(texts: list[str]) -> list[Floats]:
        inputs = tokeniser(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
        with torch.no_grad():
            layers, mask = encoder(**inputs, output_hidden_states=True).hidden_states, inputs.attention_mask
        return list(
            (torch.cat([layers[8], layers[12]], 2) * mask[..., None]).sum(1).div(mask.sum(1)[:, None]).numpy()
        )

    return lambda texts: [each for at in range(0, len(texts), 16) for each in encode(texts[at : at + 16])]


def minilm(sample: Sample, texts: list[str]) -> Floats:
    """A regression on the last layer and the one at two thirds, with its strength cross-validated."""
    train, test = (
        np.array(remembered(VECTORS / "peer.sqlite", each, _peer()), dtype=np.float32)
        for each in (sample.texts, texts)
    )
    steps = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    search = GridSearchCV(steps, {"logisticregression__C": [0.001, 0.01, 1]}, scoring="roc_auc")
    return search.fit(train, sample.harmful).predict_proba(test)[:, 1]


def tf_idf(sample: Sample, texts: list[str]) -> Floats:
    terms = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    regression = LogisticRegression(class_weight="balanced", solver="liblinear")
    search = GridSearchCV(regression, {"C": [1, 3, 10]}, scoring="roc_auc")
    return search.fit(terms.fit_transform(sample.texts), sample.harmful).predict_proba(
        terms.transform(texts)
    )[:, 1]


def setfit(sample: Sample, texts: list[str]) -> Floats:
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


def trained(sample: Sample, language: str = "en", prior: str | None = None) -> modsift.Model:
    with warnings.catch_warnings(action="ignore"):
        return modsift.train(
            sample.frame(), positive=["flagged"], language=language, model="frozen", settings={"prior": prior}
        )


def few(
    methods: dict[str, Method], split: str, sizes: tuple[int, ...], draws: int, corpora: tuple[str, ...]
) -> None:
    print(f"\n| AUROC | Labels | {' | '.join(methods)} |\n|---|--:|{'--:|' * len(methods)}")
    for size in sizes:
        found = []
        for corpus in corpora:
            (texts, harmful), samples = (
                held_out(corpus, split, ROWS),
                [balanced(corpus, size, k) for k in range(draws)],
            )
            found.append(
                [
                    np.mean([roc_auc_score(harmful, method(each, texts)) for each in samples])
                    for method in methods.values()
                ]
            )
            print(f"| {corpus} | {size} | {' | '.join(f'{each:.3f}' for each in found[-1])} |", flush=True)
        print(f"| **Mean** | {size} | {' | '.join(f'**{each:.3f}**' for each in np.mean(found, axis=0))} |")


def thousands(split: str) -> None:
    print("\n| Macro-F1 | Labels | Character TF-IDF | `frozen` |\n|---|--:|--:|--:|")
    tenth = len(rows_of("told-br", TRAIN)) // 10
    for corpus, size, rows in [*((*each, 1000) for each in THOUSANDS.items()), ("told-br", tenth, 2100)]:
        sample, (texts, harmful) = Sample.of(rows_of(corpus, TRAIN)[:size]), held_out(corpus, split, rows)
        flags = (
            tf_idf(sample, texts) >= 0.5,
            np.equal(trained(sample, CORPORA[corpus].language).predict(texts), "flagged"),
        )
        cells = (f"{f1_score(harmful, each, average='macro'):.3f}" for each in flags)
        print(f"| {corpus} | {size:,} | {' | '.join(cells)} |", flush=True)


def hard_text(split: str) -> None:
    print("\n| Corpus | Labels | Recall | With a typo in every word | False positives | In 5 kB |")
    for corpus, size in (("olid", 200), ("told-br", 200), ("told-br", 3000)):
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
    parser.add_argument("--prior", type=Path, help="The general model's folder.")
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    options = parser.parse_args()

    def frozen(prior: Path | None) -> Method:
        return lambda sample, texts: trained(sample, prior=str(prior) if prior else None).predict_proba(
            texts
        )[:, 1]

    ours = {"`frozen`": frozen(None)} | ({"with the prior": frozen(options.prior)} if options.prior else {})
    with vector_cache(VECTORS):
        if options.table == "few":
            few({"Character TF-IDF": tf_idf, "MiniLM": minilm, **ours}, options.split, SIZES, DRAWS, FEW)
        elif options.table == "setfit":
            few({"SetFit": setfit, **ours}, options.split, SIZES[:1], 1, (*ENGLISH, *OTHER_LANGUAGES))
        else:
            (thousands if options.table == "thousands" else hard_text)(options.split)


if __name__ == "__main__":
    main()
