import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

from modsift.config.code import code_hash
from modsift.config.files import sha256
from modsift.config.layout import SCRATCH, Layout
from modsift.config.params import Params, Run
from modsift.datasets.split import TRAIN, VALIDATION
from modsift.datasets.table import Table
from modsift.embeddings.vectors import Vectors
from modsift.graph.textgraph import TextGraph
from modsift.models.base.neural_settings import NeuralSettings
from modsift.models.base.protocol import Labelled, TrainingData
from modsift.models.bundle import Model
from modsift.models.registry import run_settings
from modsift.text.tokeniser import Tokeniser


def labelled_rows(table: Table, split: str) -> Labelled:
    rows = table.labelled(split)
    return Labelled(rows.docs(), rows.targets(), ~rows.known(), rows.frame["reviewed"].to_numpy())


def training_data(params: Params, name: str) -> TrainingData:
    layout, dataset = Layout(name), params.dataset(name)
    table = Table.load(layout.data("tokens"))
    return TrainingData(
        space=table.space,
        tokeniser=Tokeniser(dataset.preprocess, dataset.language),
        train=labelled_rows(table, TRAIN),
        validation=labelled_rows(table, VALIDATION),
        unlabelled=table.unlabelled().docs(),
        vectors=lambda: Vectors.load(layout.data("vectors")),
        graph=lambda: TextGraph.load(layout.data("graph")),
        compute=params.compute,
        decisions=dataset.decisions,
        about=table.about,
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
    checkpoints = SCRATCH / "checkpoints" / key
    if isinstance(settings, NeuralSettings):
        data = replace(data, checkpoint=checkpoints / f"{_inputs_hash(params, spec)}.ckpt")
    model = Model.fit(spec.family, settings, data)
    folder = Layout(spec.dataset).models / spec.model
    model.save(folder)
    shutil.rmtree(checkpoints, ignore_errors=True)
    print(
        f"{folder}: trained with {model.manifest.training['labels_read']:,} labels",
        *model.manifest.warnings,
        sep="\n",
    )
