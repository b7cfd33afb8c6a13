"""What every way of adapting to a policy is given, and what it provides.

Posts are texts by units by dimensions, as the encoder gives them, and so are a policy's sentences. A label is
1 for a post that breaks the policy, or else 0.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

State = dict[str, Tensor]
"""What a learner took from the examples. It holds no text."""


class Lesson(NamedTuple):
    policy: Tensor
    posts: Tensor
    labels: Tensor


def everyday_comments() -> list[str]:
    """Return model-written comments that break no usual policy, in English and Portuguese."""
    return Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8").splitlines()


def pooled(units: Tensor) -> Tensor:
    """Return one vector of length 1 for each text."""
    return functional.normalize(units.sum(dim=-2), dim=-1)


def output_half(units: Tensor) -> Tensor:
    """Return the encoder's own output, without its middle layers."""
    return units.chunk(2, dim=-1)[0]


def centred(units: Tensor, everyday: Tensor) -> Tensor:
    """Take away what all comments have in common, and give a unit's two halves the same weight again."""
    halves = functional.normalize((units - everyday.mean(dim=0)).unflatten(-1, (2, -1)), dim=-1)
    return halves.flatten(-2) * (units[..., :8].any(dim=-1, keepdim=True) / 2**0.5)


def joined(parts: Sequence[Tensor]) -> Tensor:
    size = max(part.shape[1] for part in parts)
    return torch.cat([functional.pad(part, (0, 0, 0, size - part.shape[1])) for part in parts])


def balance(labels: Tensor) -> Tensor:
    """Return weights with a mean of 1, under which both classes weigh the same."""
    share = labels.mean()
    weights = 1 / torch.where(labels > 0, share, 1 - share)
    return weights / weights.mean()


class Learner(nn.Module):
    """`adapt` and `forward` take units that `centred` has passed."""

    everyday: Tensor

    def __init__(self, everyday: Tensor) -> None:
        """`everyday` has the mean unit of each everyday comment."""
        super().__init__()
        self.register_buffer("everyday", everyday)
        self.hidden: Tensor | None = None
        """Which of the surveyed lessons it must do without, as it will for a new kind of policy."""

    def survey(self, lessons: Sequence[Lesson]) -> None:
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
