"""Tasks as vectors, with no post's text. They are cached, so one more task costs only its own posts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modsift.core.cache import remembered
from modsift.encoders.embeddings import Embeddings, stack
from modsift.encoders.sentence_encoder import Encoder
from modsift.models.policy.learner import centred
from modsift.models.policy.sentences import policy_sentences
from modsift.models.policy.task_files import TaskInfo
from modsift.models.policy.tasks import Post

BACKGROUND_FILE = "background.npy"


def cached(encoder: Encoder, folder: Path, texts: Sequence[str]) -> Embeddings:
    width = encoder([""]).shape[2]
    found = remembered(folder / f"{encoder.fingerprint}.sqlite", texts, encoder.encode)
    return stack([each.reshape(-1, width) for each in found])


@dataclass(frozen=True)
class EncodedTask:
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
    def of(cls, about: TaskInfo, posts: list[Post], encoder: Encoder, cache: Path) -> Self:
        texts, keys, labels, test = zip(*posts, strict=True)
        # A long post is one example, so it is read as far as the encoder reaches.
        return cls(
            about,
            torch.from_numpy(cached(encoder, cache, texts)),
            torch.tensor(labels, dtype=torch.float32),
            np.array(test),
            np.array(keys),
            [torch.from_numpy(cached(encoder, cache, policy_sentences(each))) for each in about.policies],
            torch.from_numpy(cached(encoder, cache, about.policies)),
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
    return list(map(EncodedTask.load, sorted(folder.glob("*.npz")))), torch.from_numpy(
        np.load(folder / BACKGROUND_FILE)
    )


def without_group(tasks: list[EncodedTask], group: str) -> list[EncodedTask]:
    """Leave out a group's tasks, all others from the same sources, and any post that one of its own has."""
    held = [task for task in tasks if task.about.group == group]
    sources, keys = {task.about.source for task in held}, np.concatenate([task.keys for task in held])
    rest = (task.where(~np.isin(task.keys, keys)) for task in tasks if task.about.source not in sources)
    return [task for task in rest if all(len(rows) > 1 for rows in task.where(~task.test).classes())]
