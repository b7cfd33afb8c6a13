"""Every network on a GPU, against the CPU: the same weights, the exported bundle, and a training on each."""

import argparse
import csv
import faulthandler
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pytorch_lightning as pl
import torch
from sklearn.metrics import roc_auc_score

from lstm_epoch import PADDED_LENGTH, alternating
from modsift.api.fitting import fit
from modsift.bundle.model import Model
from modsift.core.arrays import Floats, Mask
from modsift.core.builtin import BUILTIN
from modsift.core.cores import keep_to_quota
from modsift.data.space import LabelSpace
from modsift.features.graph import TextGraph
from modsift.features.settings import EmbedSettings, GraphSettings
from modsift.features.vectors import Vectors
from modsift.models.encoder_settings import WithEncoder
from modsift.models.families import FAMILIES, family_settings, settings_class
from modsift.models.nn.training import Batch
from modsift.models.policy.learner import NETWORKS, Learner, centred, pooled
from modsift.models.policy.meta_training import EncodedTask, meta_train
from modsift.models.policy.settings import MetaInit
from modsift.models.policy.tasks import TaskInfo
from modsift.models.protocol import Labelled, TrainingData
from modsift.models.settings import Compute, NeuralSettings, RunSettings
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser
from synthetic import comments

SAMPLE = Path(__file__).parents[1] / "data/sample/comments.csv"
SPACE = LabelSpace(task="binary", labels=["ok", "rude"])
NEURAL = [family for family in FAMILIES if issubclass(settings_class(family), NeuralSettings)]
LEARNERS = ["ridge", *NETWORKS]
BOUNDS = {"encoder": BUILTIN, "layers": 3}
"""For the families that start from an encoder, where they have such a setting."""
ROWS, HELD_OUT, EPOCH_ROWS = 4000, 0.4, {"cuda": 50_000, "cpu": 1500}
LIMIT_SECONDS = 450
"""Starting Python and importing take the rest of eight minutes."""
TOLERANCE, INT8_TOLERANCE = 0.01, 0.1
"""The largest change of a probability. cuDNN multiplies in TF32, which has three decimal digits."""
AUROC_TOLERANCE, LEAST_AUROC = 0.05, 0.6
TARGET = 3
_SHOTS, _DIMENSIONS = 16, 32


class Result(NamedTuple):
    """One network's two trainings: the first on the CPU, and the second on the device that is tried."""

    trained_on: str
    seconds: Sequence[float]
    aurocs: Sequence[float]
    weights_gap: float
    bundle_gap: float | None = None
    bundle_tolerance: float = TOLERANCE

    def faults(self) -> list[str]:
        """Each condition is what must hold, so that NaN is a fault."""
        holds = {
            "the devices disagree": self.weights_gap <= TOLERANCE,
            "the bundle disagrees": self.bundle_gap is None or self.bundle_gap <= self.bundle_tolerance,
            "the trainings disagree": np.ptp(self.aurocs) <= AUROC_TOLERANCE,
            "it did not learn": np.min(self.aurocs) >= LEAST_AUROC,
        }
        return [fault for fault, is_fine in holds.items() if not is_fine]

    def cells(self) -> list[str]:
        return [
            self.trained_on,
            " / ".join(f"{each:.1f}" for each in self.seconds),
            " / ".join(f"{each:.3f}" for each in self.aurocs),
            *("" if gap is None else f"{gap:.1e}" for gap in (self.weights_gap, self.bundle_gap)),
        ]


def prepared(texts: list[str], labels: Iterable[str], held_out: float) -> TrainingData:
    targets, cut = np.array(list(labels))[:, None] == SPACE.labels, round(held_out * len(texts))
    tokeniser = Tokeniser.fit(TextSettings(), "en", texts[cut:])
    train, validation = (
        Labelled(tokeniser.docs(texts[part]), targets[part], texts=texts[part])
        for part in (slice(cut, None), slice(cut))
    )
    vectors = cache(lambda: Vectors.fit(train.docs, EmbedSettings()))
    graph = cache(lambda: TextGraph.build(train.docs, GraphSettings(), vectors()))
    return TrainingData(SPACE, tokeniser, train, validation, [], vectors, graph)


@cache
def synthetic(rows: int, held_out: float = HELD_OUT) -> TrainingData:
    texts, labels, _ = comments(rows, np.random.default_rng(0))
    return prepared(list(texts), labels, held_out)


@cache
def sample() -> TrainingData:
    with SAMPLE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return prepared([row["text"] for row in rows], [row["label"] for row in rows], HELD_OUT)


def wall_seconds() -> tuple[float]:
    """A GPU works on after the call that gave it the work has returned."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return (time.perf_counter(),)


@dataclass
class Run:
    """What a family gave to Lightning, and where and for how long that trained it."""

    module: Any = None
    validation: Iterable[Batch] = ()
    device: str = ""
    seconds: float = 0


@contextmanager
def watched() -> Iterator[Run]:
    """A family returns only its export. Its torch network is taken from the one call that they all make."""
    run, original = Run(), pl.Trainer.fit

    def recording(trainer: pl.Trainer, module: Any, train: Any, validation: Any = (), **options: Any) -> None:
        (start,) = wall_seconds()
        original(trainer, module, train, validation or None, **options)
        run.seconds += wall_seconds()[0] - start
        run.module, run.validation, run.device = module, validation, trainer.strategy.root_device.type

    with patch.object(pl.Trainer, "fit", recording):
        yield run


def largest_gap(first: Floats, second: Floats) -> float:
    return float(np.abs(first - second).max())


def in_order(scores: Floats, rude: Mask) -> Floats:
    """Loaders shuffle their rows, so a bundle's scores are paired with a network's by class and rank."""
    return scores[np.lexsort((scores, rude))]


@torch.no_grad()
def network_scores(network: torch.nn.Module, batches: Sequence[Batch], device: str) -> Floats:
    network.to(device).eval()
    logits = [network(*(each.to(device) for each in inputs)) for inputs, _ in batches]
    return torch.cat(logits).softmax(dim=1)[:, 1].cpu().numpy()


def bundle_scores(model: Model, texts: Sequence[str]) -> Floats:
    with TemporaryDirectory() as folder:
        model.exported().save(Path(folder, "bundle"))
        return Model.load(Path(folder, "bundle")).raw_scores(texts)[:, 1]


def bounded(family: str, seed: int) -> RunSettings:
    kind = settings_class(family)
    bounds = {key: value for key, value in BOUNDS.items() if key in kind.model_fields}
    return family_settings(family, {"seed": seed} | (bounds if issubclass(kind, WithEncoder) else {}), family)


def compare_family(family: str, device: str) -> Result:
    kind = settings_class(family)
    data = sample() if issubclass(kind, WithEncoder) else synthetic(ROWS)  # an encoder needs real words
    if kind.needs == "teachers":
        data = replace(data, others={"linear": fit("linear", bounded("linear", 0), data).model})
    rude, seconds, aurocs = data.validation.targets[:, 1], [], []
    # A GPU draws other random numbers from the same seed. With two seeds, --cpu tries the tolerance too.
    for seed, accelerator in enumerate(["cpu", device]):
        settings = bounded(family, seed)
        with watched() as run:
            model = fit(family, settings, replace(data, compute=Compute(accelerator=accelerator))).model
        served = bundle_scores(model, data.validation.texts)
        seconds.append(run.seconds)
        aurocs.append(roc_auc_score(rude, served))
    batches = list(run.validation)
    on_device, on_cpu = (network_scores(run.module.network, batches, each) for each in (device, "cpu"))
    batches_rude = torch.cat([targets for _, targets in batches])[:, 1].bool().numpy()
    return Result(
        run.device,
        seconds,
        aurocs,
        largest_gap(on_device, on_cpu),
        largest_gap(in_order(on_device, batches_rude), in_order(served, rude)),
        INT8_TOLERANCE if getattr(settings, "weights", None) == "int8" else TOLERANCE,
    )


def policy_tasks() -> tuple[list[EncodedTask], torch.Tensor]:
    """Return tasks of random vectors, in which a post that breaks a policy leans towards the policy's."""
    noise = partial(torch.randn, generator=torch.Generator().manual_seed(0))
    background, rows = pooled(noise(64, 1, _DIMENSIONS)), np.arange(400)
    labels, tasks = torch.from_numpy(rows % 2).float(), []
    for name in ("hate", "spam", "misinformation", "legal-advice"):
        about = TaskInfo(name=name, group=name, language="en", source=name, terms="", policies=[name])
        policy = noise(1, 1, _DIMENSIONS)
        posts = noise(len(rows), 1, _DIMENSIONS) + labels[:, None, None] * policy
        tasks.append(EncodedTask(about, posts, labels, rows >= 200, rows.astype(str), [policy], policy))
    return [
        task.through(lambda each: centred(pooled(each)[:, None], background)) for task in tasks
    ], background


@torch.no_grad()
def learner_scores(learner: Learner, tasks: Sequence[EncodedTask], device: str) -> Floats:
    """Adapt to each task from its first posts, and score its test posts."""
    learner.to(device)
    logits = []
    for task in tasks:
        parts = task.policies[0], task.posts[:_SHOTS], task.labels[:_SHOTS], task.where(task.test).posts
        policy, support, labels, posts = (each.to(device) for each in parts)
        logits.append(learner(learner.adapt(policy, support, labels), policy, posts))
    return torch.cat(logits).sigmoid().cpu().numpy()


def compare_learner(network: str, device: str) -> Result:
    tasks, background = policy_tasks()
    breaks, seconds, aurocs = torch.cat([task.where(task.test).labels for task in tasks]), [], []
    for accelerator in ("cpu", device):  # a learner has no dropout, so both devices make the same draws
        start = MetaInit.parse({"learner": {"network": network}, "training": {"steps": 10}}, network)
        with watched() as run:
            learner, _ = meta_train(start, tasks, background, Compute(accelerator=accelerator))
        on_cpu = learner_scores(learner, tasks, "cpu")
        seconds.append(run.seconds)
        aurocs.append(roc_auc_score(breaks, on_cpu))
    return Result(run.device, seconds, aurocs, largest_gap(learner_scores(learner, tasks, device), on_cpu))


def table(comparisons: Mapping[str, Callable[[], Result]], device: str) -> list[str]:
    """Print each row as soon as it is known, and return the names of those that failed."""
    print(f"| Network | Trained on | Seconds, cpu / {device} | AUROC | Same weights | Bundle | Result |")
    print("|---|---|--:|--:|--:|--:|---|", flush=True)
    failed = []
    for name, compare in comparisons.items():
        try:
            with redirect_stdout(sys.stderr):
                result = compare()
            cells, faults = result.cells(), result.faults()
        except Exception as error:  # time on a GPU is scarce, so one run should show every fault
            traceback.print_exc()
            cells, faults = [""] * 5, [type(error).__name__]
        verdict = f"FAILED: {', '.join(faults)}" if faults else "ok"
        print(f"| {' | '.join([name, *cells, verdict])} |", flush=True)
        if faults:
            failed.append(name)
    return failed


def epoch_times(device: str) -> str:
    data = replace(synthetic(EPOCH_ROWS[device], 0.1), compute=Compute(accelerator=device))
    with redirect_stdout(sys.stderr):
        ours, padded, ratios = (each[:, 0] for each in alternating(data, wall_seconds))
    return (
        f"An epoch of lstm on {len(data.train.docs):,} texts takes {median(ours):.2f} s, and "
        f"{median(padded):.2f} s with each padded to {PADDED_LENGTH} tokens: {median(ratios):.1f}× "
        f"({min(ratios):.1f}–{max(ratios):.1f})."
        + (
            f" The target of {TARGET}× is {'met' if median(ratios) >= TARGET else 'missed'}."
            * (device != "cpu")
        )
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="Try this script with the CPU in the GPU's place.")
    device = "cpu" if parser.parse_args(arguments).cpu else "cuda"
    if device == "cpu":
        heading = "This is no GPU result: the CPU is compared with itself."
    elif torch.cuda.is_available():
        heading = f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}."
        faulthandler.dump_traceback_later(LIMIT_SECONDS, exit=True)
    else:
        sys.exit(
            f"PyTorch {torch.__version__} finds no CUDA GPU. Check the driver, and that this PyTorch is a "
            "build for CUDA. To try the script on the CPU: make gpu GPU=--cpu"
        )
    keep_to_quota()
    print(f"{heading} PyTorch {torch.__version__}, CPU threads: {torch.get_num_threads()}.\n")
    families = {family: partial(compare_family, family, device) for family in NEURAL}
    learners = {f"policy, {each}": partial(compare_learner, each, device) for each in LEARNERS}
    failed = table(families | learners, device)
    print(f"\n{epoch_times(device)}")
    if failed:
        sys.exit(f"Failed: {'; '.join(failed)}.")


if __name__ == "__main__":
    main()
