"""The stages that train, calibrate and measure a dataset's models."""

import hashlib
import os
import shutil
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from modsift.api.calibrating import calibrated
from modsift.api.fitting import fit
from modsift.api.preparing import every_label, training_data
from modsift.bundle.manifest import digest_of
from modsift.bundle.model import Model
from modsift.bundle.tuning import Trained
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.errors import ModsiftError
from modsift.core.files import atomic, read_json, sha256, write_json
from modsift.data.check_set import read_check_set
from modsift.data.sampling import Unsampled, every_key
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.encoders.frozen_encoder import vector_cache
from modsift.evaluation.checks import CheckMetrics, run_check
from modsift.evaluation.metrics import format_metric
from modsift.evaluation.report.terminal import show_results
from modsift.evaluation.run import best_model, choice, headline
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.models.protocol import TrainingData
from modsift.models.settings import NeuralSettings
from modsift.registry import profile
from modsift.registry.models import ModelRegistry
from modsift.text.lexicon import Lexicon
from modsift.text.tokeniser import Tokeniser
from modsift.workspace.code import stage_code
from modsift.workspace.layout import SCRATCH, TRAINING_SECONDS, VECTOR_CACHE, Layout, bundle_folder, run_of
from modsift.workspace.params import Params, Run, look_up, taught_builtin
from modsift.workspace.results import evaluated, read_caveats, read_checks, read_verdict, summary_metrics
from modsift.workspace.runner.events import EVENTS

if TYPE_CHECKING:
    from pytorch_lightning.loggers import Logger


def stored_data(params: Params, name: str, cross_validates: bool = False) -> TrainingData:
    """Return what the dataset's earlier stages have prepared."""
    layout, dataset = Layout(name), params.dataset(name)
    folder = layout.data("validated" if cross_validates else "tokens")
    table = Table.load(folder)
    if cross_validates:
        table, tokeniser = every_label(
            table, dataset.preprocess, dataset.language, bool(dataset.ingest.test_weeks)
        )
    else:
        lexicon = Lexicon.load(layout.data("tokens")) if dataset.preprocess.needs_lexicon else None
        tokeniser = Tokeniser(dataset.preprocess, dataset.language, lexicon)
    return training_data(
        table,
        tokeniser,
        lambda: Vectors.load(layout.data("vectors")),
        lambda: TextGraph.load(layout.data("graph")),
        params.compute,
        Unsampled.load(folder),
    )


def inputs_hash(params: Params, spec: Run) -> str:
    """Return a hash of all that a checkpoint depends on."""
    layout, compute = Layout(spec.dataset), params.compute.model_dump_json(exclude={"checkpoint_seconds"})
    inputs = [
        layout.data("tokens"),
        layout.data(spec.settings.needs),
        *map(bundle_path, spec.settings.own_files()),
    ]
    inputs += [each.trained for each in params.others(spec)]
    files = {path for each in inputs for path in (each, *each.rglob("*")) if path.is_file()}
    parts = [
        spec.family,
        spec.settings.model_dump_json(),
        compute,
        stage_code("train", [spec.family]),
    ]
    return hashlib.sha256(" ".join([*parts, *map(sha256, sorted(files))]).encode()).hexdigest()


def _loggers(params: Params, key: str) -> list["Logger"]:
    from modsift.workspace.loggers import loggers  # only a family that uses Lightning waits for it

    spec = params.run(key)
    settings = {"dataset": spec.dataset, "family": spec.family, **spec.settings.model_dump(mode="json")}
    return loggers(Layout(spec.dataset).curves(spec.model), params.logger, key, settings)


def train(params: Params, key: str) -> None:
    spec, checkpoints = params.run(key), SCRATCH / "checkpoints" / key
    data = stored_data(params, spec.dataset, spec.settings.cross_validates())
    data = replace(
        data, others={each.model: Trained.load(each.trained).model for each in params.others(spec)}
    )
    if isinstance(spec.settings, NeuralSettings):
        data = replace(data, checkpoint=checkpoints / f"{inputs_hash(params, spec)}.ckpt")
    data = replace(data, loggers=partial(_loggers, params, key))
    # DVC needs the folder, even from a family that has no curve, and warns of one with nothing in it.
    (Layout(spec.dataset).curves(spec.model) / "plots").mkdir(parents=True, exist_ok=True)
    start = time.process_time()
    with vector_cache(VECTOR_CACHE / spec.dataset):
        trained = fit(spec.family, spec.settings, data, params.dataset(spec.dataset).decisions.harmless)
    write_json(TRAINING_SECONDS / f"{key}.json", round(time.process_time() - start, 1))
    trained.save(spec.trained)
    shutil.rmtree(checkpoints, ignore_errors=True)
    summary = f"{spec.dataset}/{spec.model}: trained with {trained.model.labels_read:,} labels"
    if teachers := trained.model.manifest.training.get("teachers"):
        summary += f", and taught by {' and '.join(teachers)}"
    print(summary)
    if gain := trained.model.manifest.context_gain():
        print(gain)
    for line in trained.model.manifest.training.get("warnings", []):
        print(f"Warning: {line}")


def calibrate(params: Params, key: str) -> None:
    spec = params.run(key)
    dataset = params.dataset(spec.dataset)
    model = calibrated(Trained.load(spec.trained), dataset.decisions, dataset.thresholds_of(spec.model))
    model.save(spec.bundle)
    thresholds = ", ".join(f"{label} {value:.3f}" for label, value in model.rule.thresholds.items())
    print(f"{spec.bundle}: thresholds {thresholds}", *model.manifest.warnings, sep="\n")


def evaluate(params: Params, key: str) -> None:
    # scikit-learn takes a second to import, which the other stages need not wait for.
    from modsift.api.evaluating import evaluate_run
    from modsift.evaluation.report.details import plot_data

    spec = params.run(key)
    layout, folder = Layout(spec.dataset), Layout(spec.dataset).run_report(spec.model)
    table = Table.load(layout.data("validated"))
    with vector_cache(VECTOR_CACHE / spec.dataset):
        metrics, details, test = evaluate_run(Model.load(spec.bundle), table, params.evaluate)
    write_json(folder / "figures.json", metrics.model_dump(exclude_defaults=True))
    write_json(folder / "details.json", details.model_dump(), indent=None)
    for name, records in plot_data(test).items():
        write_json(folder / f"{name}.json", records, indent=None)
    figure = f"macro-F1 {format_metric(metrics.test.macro_f1)} on {metrics.test.rows:,} test rows"
    print(f"{spec.dataset}/{spec.model}: {metrics.test.gap('test row') or figure}")


def resolve(params: Params, key: str) -> None:
    reference = look_up(params.references, key, "registry version")
    dataset, _, name = reference.partition("@")
    registry = ModelRegistry(dataset)
    index = registry.index()
    number = index.resolve(dataset, name)
    version = index.versions[number - 1]
    with atomic(bundle_folder(reference)) as draft:
        registry.download(version, draft)
        with suppress(ModsiftError):  # a policy and a model from outside have none
            (draft / profile.FILE).write_bytes(registry.file(version, profile.FILE))
    print(f"{reference} is {dataset}@{number}")


def _holds_builtin(model: Model, folder: Path) -> bool:
    return BUILTIN in model.started_from or digest_of(folder) == digest_of(bundle_path(BUILTIN))


def check(params: Params, key: str) -> None:
    check, seen = look_up(params.check_runs, key, "check"), set[str]()
    trained = run_of(check.bundle)
    if trained and trained[0] in params.datasets:
        rows = Layout(trained[0]).data("validated")
        seen = set(every_key(Table.load(rows), rows).labelled(TRAIN).frame["key"])
    folder = bundle_folder(check.bundle)
    model, data = Model.load(folder), read_check_set(check.entry.ingest)
    if (folder / profile.FILE).is_file():
        keys = [row.key for row in data.rows]
        fitted = profile.Profile.from_bytes((folder / profile.FILE).read_bytes()).fitted_texts
        seen = set(compress(keys, np.isin(profile.hashes(keys), fitted)))
    seen |= set(model.out_of_fold.keys.tolist() if model.out_of_fold else ())
    metrics = run_check(model, data, seen, check.entry.flagged, params.evaluate)
    if taught_builtin(check.entry.ingest) and _holds_builtin(model, folder):
        metrics.caveat = (
            "The built-in model trained on other rows of this corpus, so new data may score lower."
        )
    write_json(Path(check.output), metrics.model_dump())
    print(f"{check.bundle}: scored {metrics.rows:,} rows of {check.name}")
    if metrics.caveat:
        print(f"Warning: {metrics.caveat}")


def report(params: Params, name: str) -> None:
    from modsift.evaluation.report.details import Details
    from modsift.evaluation.report.page import render

    layout, results = Layout(name), evaluated(params, name)
    details = {model: Details(**read_json(layout.run_report(model) / "details.json")) for model in results}
    found, checks = read_checks(params), defaultdict[str, dict[str, CheckMetrics]](dict)
    for model in results:
        for data, metrics in found.get((layout.models / model).as_posix(), {}).items():
            checks[data][model] = metrics
    best, verdict = best_model(results), read_verdict(params, name, results)
    caveats = read_caveats(name, results)
    with atomic(layout.page) as draft:
        draft.write_text(render(name, results, verdict, caveats, details, checks), encoding="utf-8")
    write_json(layout.reports / "metrics.json", headline(results))
    write_json(layout.reports / "summary.json", summary_metrics(results))
    Model.load(layout.models / best).exported().save(params.best(name))
    if os.environ.get(EVENTS):
        print(f"{layout.page}: {params.best(name)} is {best}, {choice(results)}")
    else:
        show_results(name, results, verdict, caveats, layout.page)
