"""What a training run keeps: its best weights, their moving average, and a checkpoint to continue from."""

import math
import os
import time
from copy import deepcopy
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from tqdm import tqdm


class KeepBest(pl.Callback):
    """A callback that keeps the weights with the lowest validation loss."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self.loss, self.step = math.inf, 0
        self.weights: dict[str, Tensor] = {}

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if (loss := float(trainer.callback_metrics["val/loss"])) < self.loss:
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
