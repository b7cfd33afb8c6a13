"""The base of the learners, which adapt to a policy from a few examples.

Posts and a policy's sentences are embeddings, as the sentence encoder gives them. A label is 1 for a post
that breaks the policy, or else 0.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

BACKGROUND = "everyday"
"""The key of the background comments' vectors in stored starts and bundles."""
State = dict[str, Tensor]
"""What a learner took from the examples. It holds no text."""


class WholeTask(NamedTuple):
    """All of one training task."""

    policy: Tensor
    posts: Tensor
    labels: Tensor


def background_comments() -> list[str]:
    """Return model-written comments that break no usual policy, in English and Portuguese."""
    return Path(__file__).with_name("background.txt").read_text(encoding="utf-8").splitlines()


def pooled(embeddings: Tensor) -> Tensor:
    """Return one vector of length 1 for each text."""
    return functional.normalize(embeddings.sum(dim=-2), dim=-1)


def output_half(embeddings: Tensor) -> Tensor:
    """Return the encoder's own output, without its middle layers."""
    return embeddings.chunk(2, dim=-1)[0]


def centred(embeddings: Tensor, background: Tensor) -> Tensor:
    """Take away what all comments have in common, and give a vector's two halves the same weight again."""
    halves = functional.normalize((embeddings - background.mean(dim=0)).unflatten(-1, (2, -1)), dim=-1)
    return halves.flatten(-2) * (embeddings[..., :8].any(dim=-1, keepdim=True) / 2**0.5)


def joined(parts: Sequence[Tensor]) -> Tensor:
    size = max(part.shape[1] for part in parts)
    return torch.cat([functional.pad(part, (0, 0, 0, size - part.shape[1])) for part in parts])


def balance(labels: Tensor) -> Tensor:
    """Return weights with a mean of 1, under which both classes weigh the same."""
    share = labels.mean()
    weights = 1 / torch.where(labels > 0, share, 1 - share)
    return weights / weights.mean()


class Learner(nn.Module):
    """A way of adapting to a policy. `adapt` and `forward` take embeddings that `centred` has passed."""

    def __init__(self, background: Tensor) -> None:
        """`background` has the mean vector of each background comment."""
        super().__init__()
        self.register_buffer(BACKGROUND, background)
        self.held_out: Tensor | None = None
        """A mask of the training tasks that it must do without, as it will for a new kind of policy."""

    @property
    def background(self) -> Tensor:
        return self.get_buffer(BACKGROUND)

    def fit_tasks(self, tasks: Sequence[WholeTask]) -> None:
        """See all the training tasks whole, before the episodes."""

    def restore(self, state: State) -> None:
        for name, _ in list(self.named_buffers()):  # their sizes depend on the tasks
            setattr(self, name, state[name])
        self.load_state_dict(state)

    def adapt(self, policy: Tensor, posts: Tensor, labels: Tensor) -> State:
        raise NotImplementedError

    def forward(self, state: State, policy: Tensor, posts: Tensor) -> Tensor:
        """Return the log-odds that each post breaks the policy."""
        raise NotImplementedError
