"""The general model and its student against toxic-bert, on corpora that none of them trained on."""

import argparse
import time
from contextlib import chdir

import numpy as np
from sklearn.metrics import roc_auc_score

import modsift
from modsift.data.catalog import general
from modsift.data.check_set import read_check_set
from modsift.data.settings import IngestSettings
from modsift.data.split import TEST, VALIDATION
from modsift.encoders.frozen_encoder import vector_cache
from modsift.evaluation.checks import run_check
from modsift.evaluation.metrics import EvaluateSettings
from modsift.workspace.layout import VECTOR_CACHE, Layout
from samples import ENGLISH, OTHER_LANGUAGES, held_out
from workspace import labelled, run, workspace

ROWS = 1000
Models = dict[str, modsift.Model]


def unseen_corpora(models: Models, split: str) -> None:
    print(f"| AUROC of `toxicity` | Rows | {' | '.join(models)} |\n|---|--:|{'--:|' * len(models)}")
    for title, corpora in (("English", ENGLISH), ("Other languages", OTHER_LANGUAGES)):
        found = []
        for corpus in corpora:
            texts, harmful = held_out(corpus, split, ROWS)
            scores = [each.predict_proba(texts)[:, each.labels.index("toxicity")] for each in models.values()]
            found.append([roc_auc_score(harmful, each) for each in scores])
            print(f"| {corpus} | {len(texts):,} | {' | '.join(f'{each:.3f}' for each in found[-1])} |")
        print(f"| **{title}** | | {' | '.join(f'**{each:.3f}**' for each in np.mean(found, axis=0))} |")


def own_labels(model: modsift.Model, split: str) -> None:
    """Print the AUROC of each label in each language, on held-out rows of the corpora that taught it."""
    rows = labelled("general", split)
    languages = rows.frame["file"].map({part.corpus: part.language for part in general.OPEN_PARTS})
    scores, targets, known = model.predict_proba(rows.texts()), rows.targets(), rows.known()
    print(f"\n| Language | {' | '.join(model.labels)} |\n|---|{'--:|' * len(model.labels)}")
    for language in languages.unique():
        judged = known & (languages == language).to_numpy()[:, None]
        cells = [
            f"{roc_auc_score(y_true[at], each[at]):.2f} ({y_true[at].sum()})" if y_true[at].any() else ""
            for y_true, each, at in zip(targets.T, scores.T, judged.T, strict=True)
        ]
        print(f"| {language} | {' | '.join(cells)} |")


def speeds(models: Models) -> None:
    texts, found = held_out("olid", VALIDATION, ROWS).texts, {}
    for name, model in models.items():
        some = texts if name == "fast" else texts[:100]
        model.predict_proba(some[:2])
        start = time.perf_counter()
        model.predict_proba(some)
        found[name] = len(some) / (time.perf_counter() - start)
    print(
        "\nTexts a second:",
        *(f"{name} {each:,.0f} ({each / found['transformer']:.3g}×)" for name, each in found.items()),
    )


def hatecheck(models: Models) -> None:
    cases = read_check_set(IngestSettings(catalog="hatecheck"))
    for name, model in models.items():
        found = run_check(model, cases, (), ["identity_attack"], EvaluateSettings(bootstrap_samples=100))
        print(f"\n{name}: {found.right}")
        for parts in found.parts.values():
            print(
                "  " + "; ".join(f"{part} {each.harmful} / {each.harmless}" for part, each in parts.items())
            )


def compare(options: argparse.Namespace) -> None:
    models = {name: modsift.load(Layout("general").models / name) for name in ("transformer", "fast")}
    with_peer = models | {"toxic-bert": modsift.import_model(general.TEACHER)}
    with vector_cache(VECTOR_CACHE / "general"):
        unseen_corpora(with_peer, options.split)
        own_labels(models["transformer"], options.split)
        if options.hatecheck:
            hatecheck(models)
    speeds(with_peer)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--workspace", help="One that has the general model. By default, it is trained.")
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    parser.add_argument("--hatecheck", action="store_true", help="Only once the recipe is settled.")
    options = parser.parse_args()
    with chdir(options.workspace) if options.workspace else workspace(["general"]):
        if not options.workspace:
            print(f"The recipe took {run('modsift run')[0] / 60:.0f} minutes.")
        compare(options)


if __name__ == "__main__":
    main()
