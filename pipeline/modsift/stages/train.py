import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from modsift.config.code import code_hash
from modsift.config.files import sha256
from modsift.config.layout import SCRATCH, STUDENT, Layout
from modsift.config.params import Params, Run
from modsift.datasets.split import TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.embeddings.vectors import Vectors
from modsift.graph.textgraph import TextGraph
from modsift.models.base.neural_settings import NeuralSettings
from modsift.models.base.protocol import Labelled, TrainingData
from modsift.models.bundle import Model
from modsift.models.registry import run_settings
from modsift.models.teachers import choose_teachers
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


def _with_teacher(data: TrainingData, params: Params, spec: Run, named: list[str]) -> TrainingData:
    names = choose_teachers(params, spec.dataset, named)
    models = [Model.load(Layout(spec.dataset).models / name) for name in names]
    return replace(
        data,
        teachers=names,
        teacher=lambda texts: np.mean([each.predict_proba(texts) for each in models], axis=0),
    )


def _inputs_hash(params: Params, spec: Run) -> str:
    """Return a hash of all that a checkpoint depends on."""
    layout, compute = Layout(spec.dataset), params.compute
    files = {path for kind in ("tokens", spec.needs) for path in layout.data(kind).iterdir()} | {
        Path(spec.watch)
    }
    parts = [spec.model_dump_json(), compute.model_dump_json(exclude={"checkpoint_seconds"}), code_hash()]
    return hashlib.sha256(" ".join([*parts, *map(sha256, sorted(files))]).encode()).hexdigest()


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    settings, data = run_settings(key, spec), training_data(params, spec.dataset)
    if spec.role == STUDENT:
        data = _with_teacher(data, params, spec, getattr(settings, "teachers", []))
    checkpoints = SCRATCH / "checkpoints" / key
    if isinstance(settings, NeuralSettings):
        data = replace(data, checkpoint=checkpoints / f"{_inputs_hash(params, spec)}.ckpt")
    model = Model.fit(spec.family, settings, data)
    folder = Layout(spec.dataset).models / spec.model
    model.save(folder)
    shutil.rmtree(checkpoints, ignore_errors=True)
    taught = f", and taught by {' and '.join(data.teachers)}" if data.teachers else ""
    print(
        f"{folder}: trained with {model.manifest.training['labels_read']:,} labels{taught}",
        *model.manifest.warnings,
        sep="\n",
    )
