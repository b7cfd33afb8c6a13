"""The built-in model against the imported toxic-bert, on corpora that neither trained on."""

import argparse
import time
from collections.abc import Iterator
from random import Random

import numpy as np
from sklearn.metrics import roc_auc_score

import modsift
from modsift.bundle.verdicts import Verdicts
from modsift.data.catalog import general, parsers
from modsift.data.catalog.corpora import CORPORA
from modsift.data.check_set import read_check_set
from modsift.data.settings import IngestSettings
from modsift.data.split import GATE, TEST, VALIDATION, SplitShares, assign_splits
from modsift.evaluation.checks import run_check
from modsift.evaluation.metrics import EvaluateSettings
from modsift.text.respelling import KINDS, respell
from samples import ENGLISH, OTHER_LANGUAGES, held_out

ROWS, TIMED = 1000, 60
Models = dict[str, modsift.Model]
KINDS_OF_HARM = [
    ("told-br", parsers.told_br_categories, "insult", {"insult"}),
    ("told-br", parsers.told_br_categories, "profanity", {"obscene"}),
    ("told-br", parsers.told_br_categories, "identity_attack", {"homophobia", "racism", "misogyny"}),
    ("ethos", parsers.ethos_categories, "identity_attack", {"hate"}),
    ("ethos", parsers.ethos_categories, "threat", {"violence"}),
]


def header(*names: str) -> str:
    return f"| {' | '.join(names)} |\n|---|{'--:|' * (len(names) - 1)}"


def line(name: str, *cells: object) -> str:
    shown = (f"{each:.3f}" if isinstance(each, float) else str(each) for each in cells)
    return f"| {name} | {' | '.join(shown)} |"


def is_held(verdicts: Verdicts) -> np.ndarray:
    return np.array([each.action != "allow" for each in verdicts])


def unseen_corpora(models: Models, split: str) -> Iterator[str]:
    """The last columns are the shares of harmful and of harmless rows that the first model holds."""
    yield header("AUROC of `toxicity`", "Rows", *models, "Harmful held", "Harmless held")
    for title, corpora in (("English", ENGLISH), ("Other languages", OTHER_LANGUAGES)):
        areas = []
        for corpus in corpora:
            texts, harmful = held_out(corpus, split, ROWS)
            found = [each.judge(texts) for each in models.values()]
            scores = [each.scores[:, each.rule.labels.index("toxicity")] for each in found]
            areas.append([roc_auc_score(harmful, each) for each in scores])
            held = is_held(found[0])
            shares = (f"{held[rows].mean():.0%}" for rows in (harmful, ~harmful))
            yield line(corpus, f"{len(texts):,}", *areas[-1], *shares)
        yield line(f"**{title}**", "", *(f"**{each:.3f}**" for each in np.mean(areas, axis=0)), "", "")


def kinds_of_harm(model: modsift.Model, split: str) -> Iterator[str]:
    yield header("Corpus", "Label", "Rows with it", "AUROC")
    splits, scored = (TEST, GATE) if split == TEST else (VALIDATION,), {}
    for corpus, parse, label, names in KINDS_OF_HARM:
        placed = assign_splits(parse(CORPORA[corpus].read), SplitShares())
        rows = [row for row in placed if row.split in splits][:ROWS]
        if corpus not in scored:
            scored[corpus] = model.predict_proba([row.text for row in rows])
        present = [not names.isdisjoint(row.labels or ()) for row in rows]
        area = roc_auc_score(present, scored[corpus][:, model.labels.index(label)])
        yield line(corpus, f"`{label}`", sum(present), area)


def hard_text(model: modsift.Model, split: str) -> Iterator[str]:
    """The harmless comments are everyday ones, of a corpus whose other rows trained the model."""
    texts, harmful = held_out("olid", split, ROWS)
    abuse, everyday = np.array(texts)[harmful].tolist(), held_out("goemotions", split, 300).texts
    random, mild = Random(0), held_out("goemotions", split, 1000).texts[300:]
    changes = {
        "As written": str,
        "A typo in every word": lambda text: respell(text, KINDS["typos"], 1, random),
        "Digits for letters in every word": lambda text: respell(text, KINDS["digits"], 1, random),
        "Between four everyday comments": lambda text: " ".join(
            random.sample([text, *random.sample(mild, 4)], 5)
        ),
    }
    yield header("Held for review", "Offensive tweets of olid", "Everyday comments")
    for name, change in changes.items():
        held = (is_held(model.judge(list(map(change, each)))) for each in (abuse, everyday))
        yield line(name, *(f"{each.mean():.1%}" for each in held))


def speeds(models: Models) -> Iterator[str]:
    """The models take turns, so that noise meets them alike."""
    yield header("Texts a second of CPU time", *models, "Ratio")
    for corpus in ("olid", "ucc", "ethos"):
        texts = held_out(corpus, VALIDATION, TIMED).texts
        for name, size in (("in a batch", len(texts)), ("one at a time", 1)):
            seconds = np.zeros(len(models))
            for start in range(0, len(texts), size):
                for k, model in enumerate(models.values()):
                    began = time.process_time()
                    model.judge(texts[start : start + size])
                    seconds[k] += time.process_time() - began
            rates = (f"{each:,.0f}" for each in len(texts) / seconds)
            yield line(f"{corpus}, {name}", *rates, f"{seconds[-1] / seconds[0]:.1f}×")


def hatecheck(model: modsift.Model) -> Iterator[str]:
    cases = read_check_set(IngestSettings(catalog="hatecheck"))
    found = run_check(model, cases, (), ["identity_attack"], EvaluateSettings(bootstrap_samples=100))
    yield str(found.right)
    for parts in found.parts.values():
        yield "; ".join(f"{part} {each.harmful} / {each.harmless}" for part, each in parts.items())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", default="builtin", help="Or a bundle, such as models/general/fast.")
    parser.add_argument("--peer", help="The imported toxic-bert. By default, it is imported.")
    parser.add_argument("--split", choices=[TEST, VALIDATION], default=TEST)
    parser.add_argument("--hatecheck", action="store_true", help="Only once the recipe is settled.")
    options = parser.parse_args()
    model = modsift.load(options.model)
    peer = modsift.load(options.peer) if options.peer else modsift.import_model(general.TEACHER)
    models = {f"`{options.model}`": model, "toxic-bert": peer}
    tables = [
        unseen_corpora(models, options.split),
        kinds_of_harm(model, options.split),
        hard_text(model, options.split),
        speeds(models),
    ]
    for table in tables + [hatecheck(model)] * options.hatecheck:
        print(*table, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
