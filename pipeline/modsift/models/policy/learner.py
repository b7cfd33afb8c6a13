"""The base of the learners, which adapt to a policy from a few examples.

Posts and a policy's sentences are embeddings, as the sentence encoder gives them. A label is 1 for a post
that breaks the policy, or else 0.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

BACKGROUND = "everyday"
"""The key of the background comments' vectors in stored starts and bundles."""
State = dict[str, Tensor]
"""What a learner took from the examples. It holds no text."""
_SHARPNESS = 10


class Examples(NamedTuple):
    """The posts from which a policy learns."""

    posts: Tensor
    labels: Tensor
    surface: Tensor
    """Posts by the features of spelling and form, or by none."""
    broken: Tensor
    """Posts by rules: 1 where the post is said to break the rule. A row of zeros says nothing."""

    @classmethod
    def plain(cls, posts: Tensor, labels: Tensor, rules: int = 1) -> Self:
        return cls(posts, labels, posts.new_zeros(len(posts), 0), posts.new_zeros(len(posts), rules))

    def where(self, rows: Tensor) -> Self:
        return type(self)(*(each[rows] for each in self))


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


def present(embeddings: Tensor) -> Tensor:
    """Return which vectors are no padding."""
    return (embeddings != 0).any(dim=-1)  # exported to ONNX, `any` would round floats to integers


def centred(embeddings: Tensor, background: Tensor) -> Tensor:
    """Take away what all comments have in common, and give a vector's two halves the same weight again."""
    halves = functional.normalize((embeddings - background.mean(dim=0)).unflatten(-1, (2, -1)), dim=-1)
    return halves.flatten(-2) * (present(embeddings[..., :8])[..., None] / 2**0.5)


def joined(parts: Sequence[Tensor]) -> Tensor:
    size = max(part.shape[1] for part in parts)
    return torch.cat([functional.pad(part, (0, 0, 0, size - part.shape[1])) for part in parts])


def balance(labels: Tensor) -> Tensor:
    """Return weights with a mean of 1, under which both classes weigh the same."""
    share = labels.mean()
    weights = 1 / torch.where(labels > 0, share, 1 - share)
    return weights / weights.mean()


def likeness(sentences: Tensor, vectors: Tensor, usual: Tensor) -> Tensor:
    """Return how much more like the sentences each vector is than `usual` ones are, as a softened z-score."""
    # A long policy is like every post somewhere, so likeness is measured against background comments.
    sharpness = _SHARPNESS * max(math.log2(len(sentences)), 1)  # or the many others would drown the best
    own, others = ((sharpness * each @ sentences.T).logsumexp(dim=1) for each in (vectors, usual))
    return 2 * torch.asinh((own - others.mean()) / others.std() / 2)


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

    def absorb(self, state: State) -> State:
        """Take into the learner what of an adapted state a trace cannot be given, and return the rest."""
        return {name: value.detach() for name, value in state.items()}

    def adapt_rules(self, rules: Sequence[Tensor], examples: Examples) -> State:
        """Adapt to a policy of one or more rules. By default, they are taken as one text."""
        return self.adapt(torch.cat(list(rules)), examples.posts, examples.labels)

    def score_rules(self, state: State, rules: Sequence[Tensor], posts: Tensor, surface: Tensor) -> Tensor:
        """Return the log-odds of posts by rules. By default, the most alike rule has the policy's."""
        usual = centred(self.background, self.background)
        alike = torch.stack([likeness(pooled(rule), pooled(posts), usual) for rule in rules], dim=1)
        return self(state, torch.cat(list(rules)), posts)[:, None] + (alike - alike.amax(dim=1, keepdim=True))
