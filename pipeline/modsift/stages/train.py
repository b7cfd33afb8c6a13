import hashlib
import shutil
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from modsift.config.code import code_hash
from modsift.config.files import sha256, write_json
from modsift.config.layout import SCRATCH, STUDENT, TRAINING_SECONDS, Layout
from modsift.config.params import Params, Run
from modsift.datasets.split import TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.embeddings.vectors import Vectors
from modsift.graph.textgraph import TextGraph
from modsift.models.base.neural_settings import NeuralSettings
from modsift.models.base.protocol import Labelled, TrainingData
from modsift.models.bundle import Model
from modsift.models.registry import run_settings
from modsift.models.teachers import evaluated
from modsift.text.lexicon import Lexicon
from modsift.text.tokeniser import Tokeniser


def labelled_rows(table: Table, split: str) -> Labelled:
    rows = table.labelled(split)
    reviewed, texts = rows.frame["reviewed"].to_numpy(), rows.frame["text"].array
    return Labelled(rows.docs(), rows.targets(), ~rows.known(), reviewed, texts)


def training_data(params: Params, name: str) -> TrainingData:
    layout, dataset = Layout(name), params.dataset(name)
    table = Table.load(layout.data("tokens"))
    lexicon = Lexicon.load(layout.data("tokens")) if dataset.preprocess.needs_lexicon else None
    return TrainingData(
        space=table.space,
        tokeniser=Tokeniser(dataset.preprocess, dataset.language, lexicon),
        train=labelled_rows(table, TRAIN),
        validation=labelled_rows(table, VALIDATION),
        unlabelled=table.unlabelled().docs(),
        vectors=lambda: Vectors.load(layout.data("vectors")),
        graph=lambda: TextGraph.load(layout.data("graph")),
        compute=params.compute,
        decisions=dataset.decisions,
        about=table.about,
        unlabelled_texts=table.unlabelled().frame["text"].array,
    )


def _with_others(data: TrainingData, params: Params, spec: Run, settings: Any) -> TrainingData:
    def load(names: Iterable[str]) -> dict[str, Model]:
        return {name: Model.load(Layout(spec.dataset).models / name) for name in names}

    if hasattr(settings, "members"):
        return replace(data, members=load(evaluated(params, spec.dataset, settings.members)))
    merit = evaluated(params, spec.dataset, settings.teachers)
    models = load(settings.teachers or [max(merit, key=merit.__getitem__)])
    return replace(
        data,
        teachers=list(models),
        teacher=lambda texts: np.mean([each.predict_proba(texts) for each in models.values()], axis=0),
    )


def _inputs_hash(params: Params, spec: Run) -> str:
    """Return a hash of all that a checkpoint depends on."""
    layout, compute = Layout(spec.dataset), params.compute
    inputs = [layout.data("tokens"), layout.data(spec.needs), Path(spec.watch)]
    files = {path for each in inputs for path in (each, *each.rglob("*")) if path.is_file()}
    parts = [spec.model_dump_json(), compute.model_dump_json(exclude={"checkpoint_seconds"}), code_hash()]
    return hashlib.sha256(" ".join([*parts, *map(sha256, sorted(files))]).encode()).hexdigest()


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    settings, data = run_settings(key, spec), training_data(params, spec.dataset)
    if spec.role == STUDENT:
        data = _with_others(data, params, spec, settings)
    checkpoints = SCRATCH / "checkpoints" / key
    if isinstance(settings, NeuralSettings):
        data = replace(data, checkpoint=checkpoints / f"{_inputs_hash(params, spec)}.ckpt")
    start = time.perf_counter()
    model = Model.fit(spec.family, settings, data)
    write_json(TRAINING_SECONDS / f"{key}.json", seconds := round(time.perf_counter() - start, 1))
    folder = Layout(spec.dataset).models / spec.model
    model.save(folder)
    shutil.rmtree(checkpoints, ignore_errors=True)
    taught = f", and taught by {' and '.join(data.teachers)}" if data.teachers else ""
    read = model.manifest.training["labels_read"]
    print(
        f"{folder}: trained with {read:,} labels{taught} ({seconds:,.0f} s)",
        *model.manifest.warnings,
        sep="\n",
    )
