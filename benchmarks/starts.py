"""The built-in model against other encoders, as the start of `transformer` and as a policy's encoder.

Every figure is an AUROC on validation rows, of corpora that the built-in model did not train on.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NoReturn

import torch
from sklearn.metrics import roc_auc_score

from modsift.api.preparing import tokenise, training_data
from modsift.core.builtin import BUILTIN
from modsift.data.catalog.corpora import CORPORA
from modsift.data.split import TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.encoders.pieces import Reader
from modsift.features.settings import ENCODERS, EncoderSettings
from modsift.models.policy.adapting import LoadedStart
from modsift.models.policy.meta_training import EncodedTask
from modsift.models.policy.settings import TrialSettings
from modsift.models.policy.tasks import TaskInfo, choose_posts, entry
from modsift.models.policy.trial import adapted, measure
from modsift.models.settings import Compute
from modsift.models.transformer.model import Settings
from modsift.models.transformer.training import fine_tune
from modsift.text.settings import TextSettings
from samples import held_out, rows_of

CORPUS_NAMES = ["olid", "told-br", "covid-constraint"]
TASKS = ["olid", "ethos", "ucc", "youtube-spam", "sms-spam", "covid-constraint", "told-br-insult"]
TRAINING_ROWS, SCORED_ROWS, POSTS, SHOTS = 600, 500, 60, (0, 8)


def unread() -> NoReturn:
    raise AssertionError("A transformer reads no word vectors and no graph.")


def fine_tuned(encoder: str, corpus: str) -> Iterator[float]:
    """Train with the default settings, and score the network before it is rounded."""
    rows = [*rows_of(corpus, TRAIN)[:TRAINING_ROWS], *rows_of(corpus, VALIDATION)[:20]]
    table = Table.from_rows(rows, CORPORA[corpus].space, {})
    table, tokeniser = tokenise(table, TextSettings(), CORPORA[corpus].language)
    settings = Settings(encoder=encoder)
    data = training_data(table, tokeniser, unread, unread, Compute())
    network, pieces, *_ = fine_tune(settings, data)
    texts, harmful = held_out(corpus, VALIDATION, SCORED_ROWS)
    docs = Reader()(texts) if settings.reads_text else tokeniser.docs(texts)
    with torch.no_grad():
        logits = torch.cat([network(torch.tensor([ids])) for ids in pieces.first_parts(docs)])
    yield roc_auc_score(harmful, logits[:, 1] - logits[:, 0])


def as_policy(encoder: str, name: str) -> Iterator[float]:
    """Adapt with no meta-training, from the encoder's vectors alone, with each number of examples."""
    listed, start = entry(name), LoadedStart.untrained(EncoderSettings(name=encoder))
    about = TaskInfo(name=name, group="", language="", source="", terms="", policies=listed.policies)
    posts = choose_posts(name, listed.rows(), listed.label, POSTS)
    # `measure` needs test posts too. A copy of each class's first stands in, and those figures are dropped.
    posts = [each for each in posts if not each.test]
    posts += [posts[0]._replace(test=True), posts[-1]._replace(test=True)]
    with TemporaryDirectory() as cache:
        task = EncodedTask.of(about, posts, start.embedder, Path(cache)).centred(start.learner.background)
    for shots in SHOTS:
        records = measure(name, adapted(start.learner, task.policies), task, shots, TrialSettings())
        yield next(each["auroc"][0] for each in records if each["split"] == VALIDATION)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["transformer", "policy"])
    parser.add_argument("encoders", nargs="*", default=[BUILTIN, "multilingual"])
    options = parser.parse_args()
    names, score = (TASKS, as_policy) if options.part == "policy" else (CORPUS_NAMES, fine_tuned)
    rows = [f"| Encoder | {' | '.join(names)} | Mean |", "|---" * (len(names) + 2) + "|"]
    for encoder in options.encoders:
        found = [list(score(ENCODERS.get(encoder, encoder), name)) for name in names]
        found.append([fmean(each) for each in zip(*found, strict=True)])
        cells = (" / ".join(f"{value:.3f}" for value in each) for each in found)
        rows.append(f"| {encoder} | {' | '.join(cells)} |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
