"""Training a network with Lightning: class weights, early stopping, and the best weights kept."""

import copy
import logging
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning.callbacks import EarlyStopping
from torch import Tensor, nn
from torch.nn import functional

from modsift.core.errors import ModsiftError
from modsift.models.nn.callbacks import EpochBar, KeepBest, Resumable
from modsift.models.nn.settings import NeuralSettings
from modsift.models.protocol import TrainingData
from modsift.models.settings import Compute

Batch = tuple[Sequence[Tensor], Tensor]
"""The network's arguments, and the rows-by-labels targets, with NaN for a missing label."""

STEPS_PER_CHECK = 60
"""A network overfits within a few epochs, so a long epoch is validated more than once."""
MAX_CHECKS_PER_EPOCH = 4
WARM_UP = 0.08


logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
logging.getLogger("lightning_fabric").setLevel(logging.WARNING)


def checks_every(steps_per_epoch: int) -> int:
    return steps_per_epoch // min(max(steps_per_epoch // STEPS_PER_CHECK, 1), MAX_CHECKS_PER_EPOCH)


class Learner(pl.LightningModule):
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
        self.planned_steps = planned_steps
        self.network, self.settings, self.average_over = network, settings, average_over
        self.averaged = copy.deepcopy(network).requires_grad_(False) if average_over > 1 else network
        self.multilabel = not data.space.exclusive
        share = torch.from_numpy(data.train.with_gaps()).nanmean(dim=0).clamp(1e-6, 1 - 1e-6)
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
            return functional.binary_cross_entropy_with_logits(
                logits, targets.nan_to_num(), weight=targets.isfinite().float(), pos_weight=self.weight
            )
        return functional.cross_entropy(logits, targets, weight=self.weight)

    def on_train_epoch_start(self) -> None:
        # An epoch's draws depend on no earlier ones, so a resumed run and every DDP process make the same.
        torch.manual_seed(zlib.crc32(f"{self.settings.seed} {self.current_epoch}".encode()))

    def training_step(self, batch: Batch) -> Tensor:
        return self._loss(self.network, batch)

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        if self.averaged is not self.network:
            for mean, value in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(value, 1 / min(self.global_step, self.average_over))

    def validation_step(self, batch: Batch) -> None:
        self.log(
            "val/loss",
            self._loss(self.averaged, batch),
            batch_size=len(batch[1]),
            sync_dist=True,
        )

    def configure_optimizers(self) -> Any:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        optimiser = torch.optim.AdamW(self.network.parameters(), lr=rate, weight_decay=decay, fused=True)
        if not (steps := self.planned_steps):
            return optimiser
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def accelerator(compute: Compute) -> str:
    gpus = 0 if compute.accelerator == "cpu" else torch.cuda.device_count()
    if gpus < compute.devices and (gpus or compute.accelerator == "cuda"):
        raise ModsiftError(
            f"The compute settings ask for {compute.devices} of this machine's GPUs, but PyTorch finds "
            f"{gpus or 'no GPU'}. Change compute.accelerator or compute.devices."
        )
    # Lightning's own 'auto' would pick Apple's GPU, which lacks the sparse kernels.
    return "cuda" if gpus else "cpu"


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
) -> dict[str, Any]:
    """Fit `network` in place, leave it on the CPU ready to score, and return a summary of the run.

    Validation runs every `check_every` steps, or else after each epoch. The weights that are validated
    and kept are a moving average of about `average_over` steps. With `planned_steps`, the learning rate
    rises over the first few of them, then falls to zero.
    """
    compute = data.compute
    learner = Learner(network, settings, data, average_over, planned_steps)
    best = KeepBest(learner.averaged)
    callbacks: list[pl.Callback] = [best, EpochBar()]
    if settings.patience:
        callbacks.append(
            EarlyStopping("val/loss", patience=settings.patience, check_on_train_epoch_end=False)
        )
    if data.checkpoint:
        callbacks.append(Resumable(data.checkpoint, compute.checkpoint_seconds))
    trainer = pl.Trainer(
        accelerator=accelerator(compute),
        devices=compute.devices,
        precision="32-true" if compute.precision == "auto" else compute.precision,
        strategy=compute.strategy,
        use_distributed_sampler=False,  # a loader takes its own share of each batch
        max_epochs=settings.epochs,
        val_check_interval=check_every,
        callbacks=callbacks,
        enable_progress_bar=False,
        num_sanity_val_steps=0,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
    )
    resume = data.checkpoint if data.checkpoint and data.checkpoint.is_file() else None
    with quiet_lightning():
        trainer.fit(learner, train, validation, ckpt_path=resume, weights_only=True)
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    if not trainer.is_global_zero:
        sys.exit(0)  # a copy of the program that DDP started; the first one alone writes the bundle
    network.load_state_dict(
        best.weights if settings.patience and best.weights else learner.averaged.state_dict()
    )
    if not best.weights or not all(weight.isfinite().all() for weight in network.parameters()):
        raise ModsiftError("Training diverged: the validation loss is not finite. Lower learning_rate.")
    network.cpu().eval()
    # Nothing here says where it ran or whether it was resumed, so equal training gives an equal bundle.
    return {
        "steps": trainer.global_step,
        "kept_step": best.step if settings.patience else trainer.global_step,
    }
