"""Training a network with Lightning: class weights, early stopping, and the best weights kept."""

import copy
import logging
import math
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning.callbacks import EarlyStopping, TQDMProgressBar
from torch import Tensor, nn
from torch.nn import functional

from modsift.config.errors import ModsiftError
from modsift.models.base.neural_settings import NeuralSettings
from modsift.models.base.protocol import TrainingData

Batch = tuple[Sequence[Tensor], Tensor]
"""The network's arguments, and the rows-by-labels targets."""


class Learner(pl.LightningModule):
    weight: Tensor

    def __init__(
        self, network: nn.Module, settings: NeuralSettings, data: TrainingData, average_over: int
    ) -> None:
        super().__init__()
        self.network, self.settings, self.average_over = network, settings, average_over
        self.averaged = copy.deepcopy(network).requires_grad_(False) if average_over > 1 else network
        self.multilabel = data.space.task == "multilabel"
        share = torch.tensor(data.train.targets.mean(axis=0), dtype=torch.float32).clamp(1e-6, 1 - 1e-6)
        if self.multilabel:
            weight = ((1 - share) / share) ** settings.class_balance
        else:
            weight = share**-settings.class_balance
            weight /= (weight * share).sum()
        self.register_buffer("weight", weight)

    def _loss(self, network: nn.Module, batch: Batch) -> Tensor:
        inputs, targets = batch
        logits = network(*inputs)
        if self.multilabel:
            return functional.binary_cross_entropy_with_logits(logits, targets, pos_weight=self.weight)
        return functional.cross_entropy(logits, targets, weight=self.weight)

    def training_step(self, batch: Batch) -> Tensor:
        return self._loss(self.network, batch)

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        if self.averaged is not self.network:
            for mean, value in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(value, 1 / min(self.global_step, self.average_over))

    def validation_step(self, batch: Batch) -> None:
        self.log("val/loss", self._loss(self.averaged, batch), batch_size=len(batch[1]), prog_bar=True)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW(self.network.parameters(), lr=rate, weight_decay=decay, fused=True)


class _KeepBest(pl.Callback):
    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self.loss, self.step = math.inf, 0
        self.weights: dict[str, Tensor] = {}

    def on_validation_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        if (loss := float(trainer.callback_metrics["val/loss"])) < self.loss:
            self.loss, self.step = loss, trainer.global_step
            self.weights = {name: value.clone() for name, value in self.network.state_dict().items()}


def train_network(
    network: nn.Module,
    train: Iterable[Batch],
    validation: Iterable[Batch],
    settings: NeuralSettings,
    data: TrainingData,
    check_every: int | None = None,
    average_over: int = 1,
) -> dict[str, Any]:
    """Fit `network` in place, leave it on the CPU ready to score, and return a summary of the run.

    Validation runs every `check_every` steps, or else after each epoch. The weights that are validated
    and kept are a moving average of about `average_over` steps.
    """
    if data.accelerator == "cuda" and not torch.cuda.is_available():
        raise ModsiftError(
            "compute.accelerator is 'cuda', but PyTorch finds no GPU. Set it to 'auto' or 'cpu'."
        )
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    learner = Learner(network, settings, data, average_over)
    best = _KeepBest(learner.averaged)
    callbacks: list[pl.Callback] = [best]
    if settings.patience:
        callbacks.append(
            EarlyStopping("val/loss", patience=settings.patience, check_on_train_epoch_end=False)
        )
    if interactive := sys.stdout.isatty():
        callbacks.append(TQDMProgressBar())
    trainer = pl.Trainer(
        # Lightning's own 'auto' would pick Apple's GPU, which lacks the sparse kernels.
        accelerator="cuda" if data.accelerator != "cpu" and torch.cuda.is_available() else "cpu",
        devices=1,
        max_epochs=settings.epochs,
        val_check_interval=check_every,
        callbacks=callbacks,
        enable_progress_bar=interactive,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
    )
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore", PossibleUserWarning
        )  # advice on loader workers; batches are in memory
        warnings.filterwarnings("ignore", message=".*LeafSpec.*")  # Lightning's own use of torch
        trainer.fit(learner, train, validation)
    if not best.weights or not (settings.patience or math.isfinite(trainer.callback_metrics["val/loss"])):
        raise ModsiftError("Training diverged: the validation loss is not finite. Lower learning_rate.")
    network.load_state_dict(best.weights if settings.patience else learner.averaged.state_dict())
    network.cpu().eval()
    return {
        "device": trainer.strategy.root_device.type,
        "steps": trainer.global_step,
        "kept_step": best.step if settings.patience else trainer.global_step,
    }
