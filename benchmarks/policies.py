"""Policies of task groups that were held out: `policies.py WORKSPACE PART...`, with parts from PARTS.

The workspace is made if it does not exist. It is kept, because encoding the posts takes a while.
"""

import sys
import time
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from modsift.bundle.policies import policy_model
from modsift.core.files import read_json
from modsift.core.settings import PARAMS
from modsift.data.split import TEST, VALIDATION
from modsift.features.settings import ENCODERS
from modsift.models.policy.adapting import LoadedStart, StartManifest, adapt, background_vectors
from modsift.models.policy.features import Embedder
from modsift.models.policy.meta_training import EncodedTask, load_encoded, meta_train, without_group
from modsift.models.policy.metrics import CONTRAST, OURS, Record, mean_over_tasks, summarise
from modsift.models.policy.settings import LearnerSettings, MetaInit, Policy, TrialSettings
from modsift.models.policy.tasks import TaskInfo, entries
from modsift.models.policy.trial import adapted, measure
from modsift.workspace.layout import POLICIES, Layout, task_file
from modsift.workspace.params import load_params
from modsift.workspace.policies import add_start
from workspace import run

TEN = [
    *("davidson", "edos", "ethos", "ucc", "sms-spam", "youtube-spam"),
    *("covid-constraint", "clickbait", "advertising", "legal-advice"),
]
GROUPS = sorted({entries()[name].group for name in TEN})
MAML = {
    "concatenation": {"network": "concatenation"},
    "attention": {"network": "attention"},
    "sbert": {"network": "sbert"},
    "sbert-first-order": {"network": "sbert", "order": 1},
}
SETFIT_TASKS, SHOTS, POSTS = ("edos", "youtube-spam", "legal-advice"), 8, 400
ENCODED = Layout(POLICIES).data("encoded") / "english"


def prepare() -> None:
    run("modsift init .")
    run("modsift policy tasks")
    for name, learner in MAML.items():
        add_start(
            name, "english", "sentence", {"languages": ["en"], "learner": learner, "trial.groups": GROUPS}
        )


def records(start: str, tasks: Iterable[str] = TEN) -> list[Record]:
    return [
        each for each in read_json(Layout(POLICIES).reports / start / "tasks.json") if each["task"] in tasks
    ]


def only(found: list[Record], **values: object) -> list[Record]:
    return [each for each in found if values.items() <= each.items()]


def renamed(found: list[Record], method: str) -> list[Record]:
    return [each | {"method": method} for each in found]


def table(found: list[Record], split: str = TEST) -> None:
    print("\n| Method | No examples | 4 | 8 | 16 |\n|---|---|---|---|---|")
    form = "{auroc:.3f} ±{auroc_margin:.3f} / {accuracy:.2f} ±{accuracy_margin:.2f}"
    for method, metrics in summarise(found, split).items():
        cells = (form.format(**metrics[shots]) if shots in metrics else "" for shots in ("0", "4", "8", "16"))
        print(f"| {method} | {' | '.join(cells)} |")


def trials() -> None:
    run("dvc repro meta_evaluate")
    ours = {name: only(records(name), method=OURS) for name in ("english", *MAML, "multilingual")}
    for group in GROUPS:
        merit = {
            name: fmean(each["auroc"][0] for each in only(found, split=VALIDATION) if each["family"] != group)
            for name, found in ours.items()
        }
        print(f"Without {group}, the validation posts choose {max(merit, key=merit.__getitem__)}.")
    others = [each for name in (*MAML, "multilingual") for each in renamed(ours[name], name)]
    untrained = renamed(only(records("sbert"), method="not meta-trained"), "sbert, not meta-trained")
    table(records("english") + others + untrained)
    print("\nAgainst posts that break unrelated policies:")
    table(records("english"), CONTRAST)
    print("\nPortuguese tasks:")
    table(
        records("multilingual", [name for name, entry in entries().items() if entry.source.language == "pt"])
    )
    for task in TEN:
        found = only(ours["english"], task=task, split=TEST)
        print(task, *(f"{each['auroc'][0]:.3f}" for each in found))


def _some(tasks: list[EncodedTask], groups: int, random: np.random.Generator) -> list[EncodedTask]:
    """Return one task from each of some groups, with POSTS training posts between them."""
    by_group = {task.about.group: task for task in (tasks[k] for k in random.permutation(len(tasks)))}
    whole = [task for task in by_group.values() if (~task.test).sum() >= POSTS / groups - 2]
    chosen = []
    for task in (whole[k].where(~whole[k].test) for k in random.permutation(len(whole))[:groups]):
        rows = np.concatenate([random.permutation(each)[: POSTS // groups // 2] for each in task.classes()])
        chosen.append(task.where(np.isin(np.arange(len(task.keys)), rows)))
    return chosen


def groups() -> None:
    run("dvc repro encode@english")
    tasks, background = load_encoded(ENCODED)
    tasks, compute = [task.centred(background) for task in tasks], load_params().compute
    print("\n| Learner | Task groups | No examples | 8 |\n|---|--:|---|---|")
    for learner in (LearnerSettings(), LearnerSettings(network="sbert")):
        for count in (1, 3, 7):
            found: list[Record] = []
            for seed, group in enumerate(GROUPS):
                some = _some(without_group(tasks, group), count, np.random.default_rng(seed))
                trained, _ = meta_train(MetaInit(learner=learner), some, background, compute)
                for task in (each for each in tasks if each.about.group == group and each.about.name in TEN):
                    for shots in (0, SHOTS):
                        found += measure(OURS, adapted(trained, task.policies), task, shots, TrialSettings())
            metrics = (mean_over_tasks(only(found, split=TEST, shots=k), "auroc") for k in (0, SHOTS))
            cells = ("{auroc:.3f} ±{auroc_margin:.3f} |".format(**each) for each in metrics)
            print(f"| {learner.network} | {count} |", *cells, flush=True)


def setfit() -> None:
    """Both get the same examples and encoder, already loaded. SetFit has its defaults. Times are CPU time."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    run("dvc repro encode@english")
    params, (tasks, background), start = load_params(), load_encoded(ENCODED), MetaInit()
    print("\n| Task | AUROC | SetFit's | Adapting | SetFit | Ratio |\n|---|---|---|--:|--:|--:|")
    for name in SETFIT_TASKS:
        about, posts = TaskInfo.read(task_file(name, None))
        examples = {
            post.text: post.breaks
            for kind in (True, False)
            for post in [each for each in posts if not each.test and each.breaks == kind][:SHOTS]
        }
        texts, y_true = zip(*((post.text, post.breaks) for post in posts if post.test), strict=True)
        rest = [task.centred(background) for task in without_group(tasks, about.group)]
        learner, encoder = (
            meta_train(start, rest, background, params.compute)[0],
            Embedder.named(start.encoder),
        )
        background_vectors(encoder)  # as loading a start does
        loaded, began = (
            LoadedStart(StartManifest(encoder=start.encoder), encoder, learner),
            time.process_time(),
        )
        model = policy_model(adapt(name, about.policies[0], examples, loaded, Policy(policy="")))
        ours, peer = time.process_time() - began, SetFitModel.from_pretrained(ENCODERS["english"])
        with TemporaryDirectory() as scratch:
            rows = Dataset.from_dict({"text": list(examples), "label": list(map(int, examples.values()))})
            options = TrainingArguments(
                scratch, report_to="none", save_strategy="no", show_progress_bar=False
            )
            trainer, began = Trainer(peer, options, rows), time.process_time()
            trainer.train()
        theirs = time.process_time() - began
        scores = model.predict_proba(texts), torch.as_tensor(peer.predict_proba(list(texts))).numpy()
        aurocs = " | ".join(f"{roc_auc_score(y_true, each[:, 1]):.3f}" for each in scores)
        print(f"| {name} | {aurocs} | {ours:.2f} s | {theirs:.0f} s | {theirs / ours:.0f}× |", flush=True)


PARTS = {"trials": trials, "groups": groups, "setfit": setfit}


def main(folder: str, *parts: str) -> None:
    Path(folder).mkdir(exist_ok=True)
    with chdir(folder):
        if not PARAMS.is_file():
            prepare()
        for part in parts:
            PARTS[part]()


if __name__ == "__main__":
    main(*sys.argv[1:])
