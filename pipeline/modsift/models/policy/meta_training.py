"""Meta-training: episodes are drawn from tasks' vectors, and Lightning runs the outer loop on them.

An episode is a policy, a few examples to adapt on, and other posts to be judged by.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np
import pytorch_lightning as pl
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from modsift.core.cache import remembered
from modsift.core.errors import ModsiftError
from modsift.models.nn.devices import devices
from modsift.models.nn.training import quiet_lightning
from modsift.models.policy.features import Embedder, Embeddings, stack
from modsift.models.policy.learner import Learner, WholeTask, balance, centred, joined, new_learner
from modsift.models.policy.sentences import policy_sentences
from modsift.models.policy.settings import MetaInit, TrainingSettings
from modsift.models.policy.tasks import Post, TaskInfo, unrelated
from modsift.models.settings import Compute
from modsift.version import __version__

BACKGROUND_FILE = "background.npy"
SHOTS, QUERIES = (0, 4, 8, 16), 16
_SCALE_RATE, _LAST_RATE, _STEPS_PER_POINT = 0.03, 0.05, 10
Curve = list[dict[str, float]]


def cached(embedder: Embedder, folder: Path, texts: Sequence[str]) -> Embeddings:
    """Embed texts through a cache, so that one more task costs only its own posts."""
    width = embedder([""]).shape[2]
    # How a post is read before the encoder may change with the release.
    file = folder / f"{embedder.encoder.fingerprint}-{__version__}.sqlite"
    found = remembered(file, texts, embedder.encode)
    return stack([each.reshape(-1, width) for each in found])


@dataclass(frozen=True)
class EncodedTask:
    """A task as vectors, with no post's text."""

    about: TaskInfo
    posts: Tensor
    labels: Tensor
    test: NDArray[np.bool_]
    keys: NDArray[np.str_]
    policies: list[Tensor]
    """The embeddings of each wording's sentences."""
    wholes: Tensor
    """Each wording as one text, for the baseline."""

    @classmethod
    def of(cls, about: TaskInfo, posts: list[Post], embedder: Embedder, cache: Path) -> Self:
        texts, keys, labels, test = zip(*posts, strict=True)
        # A long post is one example, so it is read as far as the encoder reaches.
        return cls(
            about,
            torch.from_numpy(cached(embedder, cache, texts)),
            torch.tensor(labels, dtype=torch.float32),
            np.array(test),
            np.array(keys),
            [torch.from_numpy(cached(embedder, cache, policy_sentences(each))) for each in about.policies],
            torch.from_numpy(cached(embedder, cache, about.policies)),
        )

    def save(self, folder: Path) -> None:
        np.savez(
            folder / f"{self.about.name}.npz",
            *self.policies,
            allow_pickle=False,
            about=self.about.model_dump_json(),
            posts=self.posts.half(),
            labels=self.labels,
            test=self.test,
            keys=self.keys,
            wholes=self.wholes,
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:

            def tensor(name: str) -> Tensor:
                return torch.from_numpy(arrays[name]).float()

            about = TaskInfo.model_validate_json(str(arrays["about"]))
            policies = [tensor(f"arr_{k}") for k in range(len(about.policies))]
            posts, labels, wholes = map(tensor, ("posts", "labels", "wholes"))
            return cls(about, posts, labels, arrays["test"], arrays["keys"], policies, wholes)

    def where(self, rows: NDArray[np.bool_]) -> Self:
        mask = torch.from_numpy(rows)
        parts = self.posts[mask], self.labels[mask], self.test[rows], self.keys[rows]
        return type(self)(self.about, *parts, self.policies, self.wholes)

    def through(self, view: Callable[[Tensor], Tensor]) -> Self:
        return replace(
            self, posts=view(self.posts), policies=list(map(view, self.policies)), wholes=view(self.wholes)
        )

    def centred(self, background: Tensor) -> Self:
        return self.through(lambda each: centred(each, background))

    def classes(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the rows that break the policy, and those that keep it."""
        return np.flatnonzero(self.labels > 0), np.flatnonzero(self.labels == 0)


def load_encoded(folder: Path) -> tuple[list[EncodedTask], Tensor]:
    """Return the tasks, and the vectors of the background comments."""
    tasks = list(map(EncodedTask.load, sorted(folder.glob("*.npz"))))
    return tasks, torch.from_numpy(np.load(folder / BACKGROUND_FILE))


def without_group(tasks: list[EncodedTask], group: str) -> list[EncodedTask]:
    """Leave out a group's tasks, all others from the same sources, and any post that one of its own has."""
    held = [task for task in tasks if task.about.group == group]
    sources, keys = {task.about.source for task in held}, np.concatenate([task.keys for task in held])
    rest = (task.where(~np.isin(task.keys, keys)) for task in tasks if task.about.source not in sources)
    return [task for task in rest if all(len(rows) > 1 for rows in task.where(~task.test).classes())]


class Episode(NamedTuple):
    policy: Tensor
    support: Tensor
    support_labels: Tensor
    query: Tensor
    query_labels: Tensor
    held_out: Tensor
    """The tasks that would be left out with this one's group."""


def draw(
    task: EncodedTask, shots: int, random: np.random.Generator, queries: int | None = None
) -> tuple[Tensor, Tensor]:
    """Return the rows of `shots` examples of each class, and of up to `queries` others of each."""
    classes = list(map(random.permutation, task.classes()))
    shots = min(shots, min(map(len, classes)) - 1)
    support, query = [rows[:shots] for rows in classes], [rows[shots:][:queries] for rows in classes]
    return torch.from_numpy(np.concatenate(support)), torch.from_numpy(np.concatenate(query))


class Episodes:
    """The episodes of each step. Every task group comes up equally often, and no test post is read."""

    def __init__(self, tasks: list[EncodedTask], settings: TrainingSettings) -> None:
        self.tasks, self.settings = [task.where(~task.test) for task in tasks], settings
        self._groups = defaultdict(list)
        for task in self.tasks:
            self._groups[task.about.group].append(task)

    def _unrelated(self, task: EncodedTask) -> list[EncodedTask]:
        return [each for each in self.tasks if unrelated(task.about.group, each.about.group)]

    def whole_tasks(self) -> Iterator[WholeTask]:
        """Yield each task whole, with some posts of unrelated tasks among those that keep its policy."""
        for task in self.tasks:
            others = self._unrelated(task) if self.settings.contrast else []
            extra = [
                each.posts[:: max(2 * len(others) * len(each.posts) // len(task.posts), 1)] for each in others
            ]
            labels = torch.cat([task.labels, torch.zeros(sum(map(len, extra)))])
            yield WholeTask(joined(task.policies), joined([task.posts, *extra]), labels)

    def _episode(self, random: np.random.Generator) -> Episode:
        group = list(self._groups)[random.integers(len(self._groups))]
        task = self._groups[group][random.integers(len(self._groups[group]))]
        support, query = draw(task, random.choice(SHOTS), random, QUERIES)
        posts, labels = task.posts[query], task.labels[query]
        others = self._unrelated(task)
        if others and random.random() < self.settings.contrast:
            other = others[random.integers(len(others))]
            rows = torch.from_numpy(random.choice(other.classes()[0], QUERIES // 2))
            posts, labels = joined([posts, other.posts[rows]]), torch.cat([labels, torch.zeros(len(rows))])
        policy = task.policies[random.integers(len(task.policies))]
        sources = {each.about.source for each in self._groups[group]}
        held_out = torch.tensor([each.about.source in sources for each in self.tasks])
        return Episode(policy, task.posts[support], task.labels[support], posts, labels, held_out)

    def __len__(self) -> int:
        return self.settings.steps

    def __iter__(self) -> Iterator[list[Episode]]:
        random = np.random.default_rng(self.settings.seed)
        for _ in range(len(self)):
            yield [self._episode(random) for _ in range(self.settings.episodes)]


def outer_loss(learner: Learner, episode: Episode) -> tuple[Tensor, dict[str, float]]:
    """Return the loss on the query posts after adapting on the support, and metrics for the curves."""
    policy, support, support_labels, query, labels, learner.held_out = episode
    state = learner.adapt(policy, support, support_labels)
    logits = learner(state, policy, query)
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
    with devices(compute.on_one_device()) as chosen, quiet_lightning():
        pl.Trainer(**chosen, max_epochs=1, gradient_clip_val=1, barebones=True).fit(module, episodes)
    if not all(weight.isfinite().all() for weight in learner.parameters()):
        raise ModsiftError("Meta-training diverged. Lower training.learning_rate or learner.inner_rate.")
    learner.held_out = None
    return learner.cpu(), list(module.curve())
