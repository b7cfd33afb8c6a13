"""The stages that make a model from a rule, and that meta-train a start for it."""

import os
from itertools import compress
from pathlib import Path

import numpy as np
from tqdm import tqdm

from modsift.bundle.policies import policy_model
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import atomic, write_json
from modsift.core.settings import PARAMS
from modsift.data.catalog.corpora import corpus
from modsift.data.rows import Row
from modsift.data.space import OK
from modsift.data.split import TEST
from modsift.models.policy.adapted import evidence
from modsift.models.policy.metrics import Record, show, summarise
from modsift.models.policy.sentences import read_policy
from modsift.models.policy.tasks import TaskInfo, choose_posts, entry
from modsift.text.settings import primary_codes
from modsift.workspace.layout import POLICIES, VECTOR_CACHE, Layout, task_file
from modsift.workspace.params import Params, look_up
from modsift.workspace.policies import read_material
from modsift.workspace.runner.events import EVENTS


def _own(params: Params, name: str, source: str, policy: str) -> tuple[TaskInfo, list[Row], str]:
    from modsift.data.table import Table

    task = params.tasks[name]
    table, dataset = Table.load(Layout(source).data("validated")), params.dataset(source)
    labels = table.space.labels
    if task.label not in labels:
        raise ModsiftError(f"{PARAMS}: set tasks.{name}.label to one of {', '.join(labels)}.")
    about = TaskInfo(
        name=name,
        group=task.group or name,
        language=dataset.language,
        source=corpus(dataset.ingest.catalog).folder if dataset.ingest.catalog else f"dataset {source}",
        terms=f"{table.about.get('credit', source)}: {table.about.get('licence', 'no licence stated')}",
        policies=[read_policy(Path(policy))],
    )
    marked, known = table.targets(), table.known()[:, labels.index(task.label)]
    frame = table.frame.assign(labels=[list(compress(labels, row)) for row in marked])
    frame = frame[known & table.frame["labels"].notna()]
    rows = [
        Row(each.line, each.text, each.labels, key=each.key, split=each.split) for each in frame.itertuples()
    ]
    return about, rows, dataset.decisions.harmless or OK


def task(params: Params, name: str) -> None:
    task = look_up(params.tasks, name, "task")
    if task.catalog:
        listed = entry(task.catalog)
        source, label, rows, harmless = listed.source, listed.label, listed.rows(), OK
        about = TaskInfo(
            name=name,
            group=task.group or listed.group,
            language=source.language,
            source=source.folder,
            terms=f"{source.credit}: {source.licence}",
            policies=listed.policies,
        )
    else:
        label = task.label
        about, rows, harmless = _own(params, name, str(task.dataset), str(task.policy))
    posts = choose_posts(name, rows, label, task.posts, harmless)
    about.write(task_file(name, task.dataset), posts)
    print(f"{name}: {len(posts):,} posts, half of which break its policy")


def encode(params: Params, name: str) -> None:
    from modsift.models.policy.adapting import background_vectors
    from modsift.models.policy.features import Embedder
    from modsift.models.policy.meta_training import BACKGROUND_FILE, EncodedTask

    start = look_up(params.starts, name, "start")
    tasks = [TaskInfo.read(task_file(key, task.dataset)) for key, task in params.tasks.items()]
    if start.languages:
        tasks = [
            (about, posts) for about, posts in tasks if primary_codes(about.language) <= set(start.languages)
        ]
    if not tasks:
        raise ModsiftError(f"{PARAMS}: no task is in starts.{name}.languages.")
    embedder = Embedder.named(start.encoder)
    with atomic(Layout(POLICIES).data("encoded") / name) as draft:
        draft.mkdir()
        np.save(draft / BACKGROUND_FILE, background_vectors(embedder))
        for about, posts in tasks:
            EncodedTask.of(about, posts, embedder, VECTOR_CACHE).save(draft)
    print(f"{name}: {sum(len(posts) for _, posts in tasks):,} posts of {len(tasks)} tasks")


def meta_train(params: Params, name: str) -> None:
    from modsift.models.nn.training import log_points
    from modsift.models.policy.adapting import StartManifest, save_start
    from modsift.models.policy.meta_training import load_encoded
    from modsift.models.policy.meta_training import meta_train as learn_start
    from modsift.workspace.loggers import loggers

    start, layout = look_up(params.starts, name, "start"), Layout(POLICIES)
    settings = start.model_dump(mode="json", include={"encoder", "learner", "training"})
    targets = loggers(layout.curves(name), params.logger, f"{POLICIES}-{name}", settings)
    tasks, background = load_encoded(layout.data("encoded") / name)
    learner, curve = learn_start(
        start, [task.centred(background) for task in tasks], background, params.compute
    )
    manifest = StartManifest(
        name=name,
        encoder=start.encoder,
        learner=start.learner,
        tasks=[task.about.name for task in tasks],
        terms=sorted({task.about.terms for task in tasks}),
    )
    with atomic(layout.start(name)) as draft:
        save_start(draft, manifest, learner)
    points = [(int(each.pop("step")), {f"train/{key}": each[key] for key in each}) for each in curve]
    log_points(targets, points)
    for logger in targets:
        logger.finalize("success")
    print(f"Trained {manifest.describe()}")


def meta_evaluate(params: Params, name: str) -> None:
    from modsift.models.policy.meta_training import load_encoded, without_group
    from modsift.models.policy.meta_training import meta_train as learn_start
    from modsift.models.policy.trial import compare

    start, layout, records = look_up(params.starts, name, "start"), Layout(POLICIES), list[Record]()
    tasks, background = load_encoded(layout.data("encoded") / name)
    groups = sorted({task.about.group for task in tasks})
    unknown = set(start.trial.groups) - set(groups)
    if unknown:
        raise ModsiftError(f"{PARAMS}: starts.{name}.trial.groups: no task is of the group '{min(unknown)}'.")
    centred = [task.centred(background) for task in tasks]
    for group in tqdm(start.trial.groups or groups, desc="held out", leave=False, disable=None):
        rest = without_group(centred, group)
        if not rest:
            print(f"The group {group} cannot be held out: no task from another source would be left.")
            continue
        learner, _ = learn_start(start, rest, background, params.compute)
        for task in (each for each in tasks if each.about.group == group):
            records += compare(learner, start, task, tasks)
    write_json(layout.reports / name / "tasks.json", records, indent=None)
    metrics = summarise(records, TEST)
    write_json(layout.reports / name / "metrics.json", metrics)
    print(f"{name}: compared on {len({each['task'] for each in records})} held-out tasks")
    if not os.environ.get(EVENTS):
        show(name, metrics)


def adapt(params: Params, name: str) -> None:
    settings, layout = look_up(params.policies, name, "policy"), Layout(POLICIES)
    wording, table, notes = read_material(settings)
    with needs_extra("policy", "A policy"):
        from modsift.migrations.policies import load_start
        from modsift.models.policy.adapting import LoadedStart
        from modsift.models.policy.adapting import adapt as adapt_policy

    if settings.start:
        start = load_start(layout.start(settings.start))
    else:
        start = LoadedStart.untrained(settings.encoder)
    adapted = adapt_policy(name, wording, table.breaks, start, settings, table.broken)
    policy_model(adapted).save(layout.models / name)
    listed = [each.title for each in wording.listed]
    if listed:
        print(f"{settings.policy} is a list of {len(listed)} rules:", *listed, sep="\n  ")
    print(*notes, f"Wrote {layout.models / name}.", *evidence(adapted.records[name]), sep="\n")
