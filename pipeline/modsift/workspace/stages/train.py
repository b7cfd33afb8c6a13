import hashlib
import shutil
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from modsift.api.fitting import fit
from modsift.api.preparing import every_label, training_data
from modsift.bundle.model import Model
from modsift.bundle.tuning import Trained
from modsift.core.files import sha256, write_json
from modsift.data.sampling import Unsampled
from modsift.data.table import Table
from modsift.encoders.frozen_encoder import vector_cache
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.models.protocol import TrainingData
from modsift.models.settings import NeuralSettings
from modsift.text.lexicon import Lexicon
from modsift.text.tokeniser import Tokeniser
from modsift.workspace.code import stage_code
from modsift.workspace.layout import SCRATCH, TRAINING_SECONDS, VECTOR_CACHE, Layout
from modsift.workspace.params import Params, Run


def stored_data(params: Params, name: str, cross_validates: bool = False) -> TrainingData:
    """Return what the dataset's earlier stages have prepared."""
    layout, dataset = Layout(name), params.dataset(name)
    table = Table.load(folder := layout.data("validated" if cross_validates else "tokens"))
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


def _inputs_hash(params: Params, spec: Run) -> str:
    """Return a hash of all that a checkpoint depends on."""
    layout, compute = Layout(spec.dataset), params.compute.model_dump_json(exclude={"checkpoint_seconds"})
    inputs = [
        layout.data("tokens"),
        layout.data(spec.settings.needs),
        *map(Path, filter(None, [spec.settings.watch()])),
    ]
    inputs += [each.trained if each.trained.is_dir() else each.bundle for each in params.others(spec)]
    files = {path for each in inputs for path in (each, *each.rglob("*")) if path.is_file()}
    parts = [
        spec.family,
        spec.settings.model_dump_json(),
        compute,
        stage_code("train", frozenset([spec.family])),
    ]
    return hashlib.sha256(" ".join([*parts, *map(sha256, sorted(files))]).encode()).hexdigest()


def train_run(params: Params, key: str, others: Mapping[str, Model]) -> Trained:
    spec, checkpoints = params.run(key), SCRATCH / "checkpoints" / key
    data = stored_data(params, spec.dataset, spec.settings.cross_validates())
    data = replace(data, others=others)
    if isinstance(spec.settings, NeuralSettings):
        data = replace(data, checkpoint=checkpoints / f"{_inputs_hash(params, spec)}.ckpt")
    start = time.perf_counter()
    with vector_cache(VECTOR_CACHE / spec.dataset):
        trained = fit(spec.family, spec.settings, data, params.dataset(spec.dataset).decisions.harmless)
    write_json(TRAINING_SECONDS / f"{key}.json", round(time.perf_counter() - start, 1))
    shutil.rmtree(checkpoints, ignore_errors=True)
    teachers = " and ".join(trained.model.manifest.training.get("teachers", []))
    print(
        f"{spec.dataset}/{spec.model}: trained with {trained.model.labels_read:,} labels"
        + f", and taught by {teachers}" * bool(teachers)
    )
    if gain := trained.model.manifest.context_gain():
        print(gain)
    for line in trained.model.manifest.training.get("warnings", []):
        print(f"Warning: {line}")
    return trained


def run(params: Params, key: str) -> None:
    others = {each.model: Trained.load(each.trained).model for each in params.others(params.run(key))}
    train_run(params, key, others).save(params.run(key).trained)
