"""The outer loop of meta-learning, in Lightning."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.nn import functional

from modsift.core.errors import ModsiftError
from modsift.models.fewshot.learner import Learner, balance
from modsift.models.fewshot.meta.encoded import EncodedTask
from modsift.models.fewshot.meta.episodes import Episode, Episodes
from modsift.models.fewshot.settings import MetaInit, TrainingSettings
from modsift.models.fewshot.start import new_learner
from modsift.models.nn.training import accelerator, quiet_lightning
from modsift.models.settings import Compute

_SCALE_RATE, _LAST_RATE, _STEPS_PER_POINT = 0.03, 0.05, 10
Curve = list[dict[str, float]]


def outer_loss(learner: Learner, episode: Episode) -> tuple[Tensor, dict[str, float]]:
    """Return the loss on the query posts after adapting on the support, and metrics for the curves."""
    policy, support, support_labels, query, labels, learner.held_out = episode
    logits = learner(state := learner.adapt(policy, support, support_labels), policy, query)
    metrics = {"query_accuracy": float((((logits > 0) == labels) * balance(labels)).mean())}
    if len(support_labels):
        with torch.no_grad():
            fitted = learner(state, policy, support)
        metrics["support_loss"] = float(functional.binary_cross_entropy_with_logits(fitted, support_labels))
    return functional.binary_cross_entropy_with_logits(logits, labels, balance(labels)), metrics


class MetaLearner(pl.LightningModule):
    def __init__(self, learner: Learner, settings: TrainingSettings) -> None:
        super().__init__()
        self.learner, self.settings = learner, settings
        self.seen: list[dict[str, float]] = []

    def training_step(self, episodes: list[Episode]) -> Tensor:
        losses, metrics = zip(*(outer_loss(self.learner, each) for each in episodes), strict=True)
        self.seen += metrics
        return torch.stack(losses).mean()

    def configure_optimizers(self) -> Any:
        settings, named = self.settings, dict(self.learner.named_parameters())
        # Scales and rates have further to go than weights.
        scales = [named.pop(name) for name in list(named) if named[name].ndim == 0 or name == "log_rates"]
        groups: list[dict[str, Any]] = [
            {"params": list(named.values())},
            {"params": scales, "lr": _SCALE_RATE, "weight_decay": 0},
        ]
        optimiser = torch.optim.AdamW(groups, settings.learning_rate, weight_decay=settings.weight_decay)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, _LAST_RATE, settings.steps)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]

    def curve(self) -> Iterator[dict[str, float]]:
        size = _STEPS_PER_POINT * self.settings.episodes
        for start in range(0, len(self.seen), size):
            some = self.seen[start : start + size]
            names = dict.fromkeys(name for each in some for name in each)
            means = {name: round(fmean(each[name] for each in some if name in each), 4) for name in names}
            yield {"step": (start + len(some)) // self.settings.episodes} | means


def meta_train(
    start: MetaInit, tasks: list[EncodedTask], background: Tensor, compute: Compute
) -> tuple[Learner, Curve]:
    """Train on centred tasks. It takes one device and 32 bits, since a step is a few small episodes."""
    learner = new_learner(start.learner, background, start.training.seed)
    episodes = Episodes(tasks, start.training)
    learner.fit_tasks(list(episodes.whole_tasks()))
    module = MetaLearner(learner, start.training)
    with quiet_lightning():
        pl.Trainer(
            accelerator=accelerator(compute.on_one_device()),
            devices=1,
            max_epochs=1,
            gradient_clip_val=1,
            barebones=True,
        ).fit(module, episodes)
    if not all(weight.isfinite().all() for weight in learner.parameters()):
        raise ModsiftError("Meta-training diverged. Lower training.learning_rate or learner.inner_rate.")
    learner.held_out = None
    return learner.cpu(), list(module.curve())
