"""Training a network with Lightning: class weights, early stopping, checkpoints and the best weights."""

import logging
import math
import os
import sys
import time
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.loggers import Logger
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader
from tqdm import tqdm

from modsift.core.errors import ModsiftError
from modsift.models.nn.devices import devices
from modsift.models.nn.memory import GpuMemoryError
from modsift.models.protocol import Labelled, TrainingData
from modsift.models.settings import NeuralSettings

Batch = tuple[Sequence[Tensor], Tensor]
"""The network's arguments, and the rows-by-labels targets, with NaN for a missing label."""
STEPS_PER_CHECK = 60
"""The least steps between validations in one epoch. A network overfits within a few long epochs."""
MAX_CHECKS_PER_EPOCH = 4
WARM_UP = 0.08


class KeepBest(pl.Callback):
    """A callback that keeps the weights with the lowest validation loss."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self.loss, self.step = math.inf, 0
        self.weights: dict[str, Tensor] = {}

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        loss = float(trainer.callback_metrics["val/loss"])
        if loss < self.loss:
            self.loss, self.step = loss, trainer.global_step
            self.weights = {name: value.clone() for name, value in self.network.state_dict().items()}

    def state_dict(self) -> dict[str, Any]:
        return {"loss": self.loss, "step": self.step, "weights": self.weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class Resumable(pl.Callback):
    """A callback that keeps one checkpoint. On one CPU, a resumed run ends exactly as an unbroken one."""

    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self.seconds, self.saved = path, seconds, time.monotonic()

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        due = trainer.strategy.broadcast(time.monotonic() - self.saved >= self.seconds)
        if not due or trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs:
            return
        draft = self.path.with_suffix(".part")
        trainer.save_checkpoint(draft, weights_only=False)
        if trainer.is_global_zero:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(self.path)
        self.saved = time.monotonic()

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if trainer.is_global_zero:
            device = trainer.strategy.root_device.type
            resumed = (
                f", resuming from the checkpoint at step {trainer.global_step}" if trainer.global_step else ""
            )
            print(f"  Training on {trainer.world_size} × {device}{resumed}", flush=True)


class Curves(pl.Callback):
    """A callback that logs, at each validation, that loss and the mean training loss since the last.

    A checkpoint holds the points so far, so a resumed run logs the whole of each curve.
    """

    def __init__(self) -> None:
        self.points: list[tuple[int, dict[str, float]]] = []
        self.total: Tensor | float = 0.0
        self.steps = 0

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        log_points(trainer.loggers, self.points)

    def on_train_batch_end(
        self, trainer: pl.Trainer, pl_module: pl.LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        # The sum stays on the device, since reading it would make every step wait for the GPU.
        self.total, self.steps = self.total + outputs["loss"].float(), self.steps + 1

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if not self.steps:  # a resumed run may repeat its last validation
            return
        losses = {
            "train/loss": trainer.strategy.reduce(self.total / self.steps),
            "val/loss": trainer.callback_metrics["val/loss"],
        }
        point = trainer.global_step, {name: round(float(loss), 6) for name, loss in losses.items()}
        self.points.append(point)
        self.total, self.steps = 0.0, 0
        log_points(trainer.loggers, [point])

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.points, "total": float(self.total), "steps": self.steps}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


def log_points(loggers: Iterable[Logger], points: Sequence[tuple[int, dict[str, float]]]) -> None:
    for logger in loggers:
        for step, metrics in points:
            logger.log_metrics(dict(metrics), step)
        logger.save()


class EpochBar(pl.Callback):
    """One progress bar for the whole run, on a terminal's standard error."""

    def on_train_start(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        steps, hidden = trainer.estimated_stepping_batches, None if trainer.is_global_zero else True
        self.bar = tqdm(desc="train", total=steps, initial=trainer.global_step, leave=False, disable=hidden)

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.bar.update()

    def on_train_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self.bar.close()


class MovingAverage(nn.Module):
    """A plain mean of the weights for the first `steps` updates, and an exponential one after.

    Buffers are taken to be constant. torch's AveragedModel would walk both networks and copy their
    buffers at every step.
    """

    count: Tensor

    def __init__(self, network: nn.Module, steps: int) -> None:
        super().__init__()
        self.module, self.steps = deepcopy(network).requires_grad_(False), steps
        self.register_buffer("count", torch.tensor(0))
        pairs = zip(self.module.parameters(), network.parameters(), strict=True)
        self._pairs = [(mean, weight) for mean, weight in pairs if weight.requires_grad]

    @torch.no_grad()
    def update(self) -> None:
        self.count += 1
        share = 1 / min(int(self.count), self.steps)
        for mean, weight in self._pairs:
            mean.lerp_(weight, share)


logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
logging.getLogger("lightning_fabric").setLevel(logging.WARNING)


def checks_every(steps_per_epoch: int) -> int:
    return steps_per_epoch // min(max(steps_per_epoch // STEPS_PER_CHECK, 1), MAX_CHECKS_PER_EPOCH)


class RunSummary(TypedDict):
    """A bundle's record of a run. It omits devices and resumptions, so equal runs give equal bundles."""

    steps: int
    kept_step: int


class TrainingModule(pl.LightningModule):
    """A network with its loss, its optimiser and the average of its weights."""

    weight: Tensor

    def __init__(
        self,
        network: nn.Module,
        settings: NeuralSettings,
        data: TrainingData,
        average_over: int,
        planned_steps: int | None = None,
    ) -> None:
        super().__init__()
        self.network, self.settings, self.planned_steps = network, settings, planned_steps
        self.average = MovingAverage(network, average_over) if average_over > 1 else None
        self.multilabel = not data.space.exclusive
        share = torch.from_numpy(data.train.with_gaps()).nanmean(dim=0).clamp(1e-6, 1 - 1e-6)
        if self.multilabel:
            weight = ((1 - share) / share) ** settings.class_balance
        else:
            weight = share**-settings.class_balance
            weight /= (weight * share).sum()
        self.register_buffer("weight", weight)

    @property
    def validated(self) -> nn.Module:
        return self.average.module if self.average else self.network

    def _loss(self, network: nn.Module, batch: Batch) -> Tensor:
        inputs, targets = batch
        logits = network(*inputs)
        if self.multilabel:
            return functional.binary_cross_entropy_with_logits(
                logits, targets.nan_to_num(), weight=targets.isfinite().float(), pos_weight=self.weight
            )
        return functional.cross_entropy(logits, targets, weight=self.weight)

    def on_train_epoch_start(self) -> None:
        # An epoch's draws depend on no earlier ones, so a resumed run and every DDP process make the same.
        torch.manual_seed(zlib.crc32(f"{self.settings.seed} {self.current_epoch}".encode()))

    def training_step(self, batch: Batch) -> Tensor:
        return self._loss(self.network, batch)

    def on_train_batch_end(self, *_: Any) -> None:
        if self.average:
            self.average.update()

    def validation_step(self, batch: Batch) -> None:
        loss = self._loss(self.validated, batch)
        self.log("val/loss", loss, batch_size=len(batch[1]), sync_dist=True, logger=False)

    def configure_optimizers(self) -> Any:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        optimiser = torch.optim.AdamW(self.network.parameters(), lr=rate, weight_decay=decay, fused=True)
        steps = self.planned_steps
        if not steps:
            return optimiser
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


@contextmanager
def quiet_lightning() -> Iterator[None]:
    with warnings.catch_warnings():
        # Advice on loader workers, though the batches are in memory; and Lightning's own use of torch.
        warnings.simplefilter("ignore", PossibleUserWarning)
        warnings.filterwarnings("ignore", message=".*LeafSpec.*")
        yield


def train_network(
    network: nn.Module,
    train: Iterable[Batch],
    validation: Iterable[Batch],
    settings: NeuralSettings,
    data: TrainingData,
    check_every: int | None = None,
    average_over: int = 1,
    planned_steps: int | None = None,
    epochs_per_check: int = 1,
) -> RunSummary:
    """Fit `network` in place, leave it on the CPU ready to score, and return a summary of the run.

    Validation runs every `check_every` steps, or else every `epochs_per_check`. The weights that are
    validated and kept are a moving average of about `average_over` steps. With `planned_steps`, the learning
    rate rises over the first few of them, then falls to zero.
    """
    compute = data.compute
    module = TrainingModule(network, settings, data, average_over, planned_steps)
    best = KeepBest(module.validated)
    callbacks: list[pl.Callback] = [best, EpochBar(), Curves()]
    if settings.patience:
        callbacks.append(
            EarlyStopping("val/loss", patience=settings.patience, check_on_train_epoch_end=False)
        )
    if on_check := data.on_check:
        callbacks.append(
            pl.callbacks.LambdaCallback(
                on_validation_end=lambda trainer, _: on_check(float(trainer.callback_metrics["val/loss"]))
            )
        )
    if data.checkpoint:
        callbacks.append(Resumable(data.checkpoint, compute.checkpoint_seconds))
    new_trainer = partial(
        pl.Trainer,
        precision="32-true" if compute.precision == "auto" else compute.precision,
        strategy=compute.strategy,
        use_distributed_sampler=False,  # a loader takes its own share of each batch
        max_epochs=settings.epochs,
        val_check_interval=check_every,
        check_val_every_n_epoch=epochs_per_check,
        callbacks=callbacks,
        enable_progress_bar=False,
        num_sanity_val_steps=0,
        logger=data.loggers(),
        enable_checkpointing=False,
        enable_model_summary=False,
    )
    resume = data.checkpoint if data.checkpoint and data.checkpoint.is_file() else None
    try:
        with devices(compute) as chosen, quiet_lightning():
            trainer = new_trainer(**chosen)
            trainer.fit(module, train, validation, ckpt_path=resume, weights_only=True)
    except torch.OutOfMemoryError as error:
        # One process of DDP cannot start again without the others.
        raise (GpuMemoryError if compute.devices == 1 else ModsiftError)(
            "The GPU ran out of memory. Free some, lower the model's batch_size if it has one, "
            "or set compute.accelerator to cpu."
        ) from error
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    if not trainer.is_global_zero:
        sys.exit(0)  # a copy of the program that DDP started; the first one alone writes the bundle
    network.load_state_dict(
        best.weights if settings.patience and best.weights else module.validated.state_dict()
    )
    if not best.weights or not all(weight.isfinite().all() for weight in network.parameters()):
        raise ModsiftError("Training diverged: the validation loss is not finite. Lower learning_rate.")
    network.cpu().eval()
    return RunSummary(
        steps=trainer.global_step, kept_step=best.step if settings.patience else trainer.global_step
    )


def train_on_graph(
    network: nn.Module, first_validation: int, settings: NeuralSettings, data: TrainingData
) -> RunSummary:
    """Fit a network of nodes, whose training rows start at 0 and validation rows at `first_validation`."""

    def batch(first: int, rows: Labelled) -> DataLoader[Batch]:
        batches: Any = [((first + torch.arange(len(rows.docs)),), torch.from_numpy(rows.with_gaps()))]
        # A generator of its own leaves dropout's draws alone.
        return DataLoader(batches, batch_size=None, generator=torch.Generator())

    # One batch is the whole graph, which more devices would only repeat, and sparse kernels need float32.
    data = replace(data, compute=data.compute.on_one_device())
    return train_network(
        network, batch(0, data.train), batch(first_validation, data.validation), settings, data
    )
