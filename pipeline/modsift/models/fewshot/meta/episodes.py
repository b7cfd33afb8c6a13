"""Episodes of meta-training: a policy, a few examples to adapt on, and other posts to be judged by."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from modsift.models.fewshot.learner import WholeTask, joined
from modsift.models.fewshot.meta.catalog import unrelated
from modsift.models.fewshot.meta.encoded import EncodedTask
from modsift.models.fewshot.settings import TrainingSettings

SHOTS, QUERIES = (0, 4, 8, 16), 16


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
