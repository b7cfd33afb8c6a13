"""Model-agnostic meta-learning (Finn, Abbeel and Levine 2017), on three ways to combine post and policy.

A few steps θ ← θ − α∇L on the examples adapt the network, and the outer gradient is taken through them.
First order treats each ∇L as a constant.
"""

import math

import torch
from torch import Tensor, nn
from torch.func import functional_call, grad
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from modsift.models.policy.learner import Learner, State, balance, pooled, present
from modsift.models.policy.settings import LearnerSettings

_MAX_POLICY_VECTORS, _HEADS = 512, 4
_USUAL_RATES = {"concatenation": 12, "attention": 0.2, "sbert": 3}


def _perceptron(inputs: int, hidden: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, 1), nn.Flatten(0))


def _both(policy: Tensor, posts: Tensor) -> tuple[Tensor, Tensor]:
    vectors = pooled(posts)
    return vectors, pooled(pooled(policy)).expand_as(vectors)


class Concatenation(nn.Module):
    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.head = _perceptron(2 * dimensions, hidden)

    def forward(self, policy: Tensor, posts: Tensor) -> Tensor:
        return self.head(torch.cat(_both(policy, posts), dim=1))


class Sbert(nn.Module):
    """The pair features of Sentence-BERT, and the pair's cosine."""

    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.head = _perceptron(4 * dimensions, hidden)
        self.log_cosine = nn.Parameter(torch.tensor(2.0))

    def forward(self, policy: Tensor, posts: Tensor) -> Tensor:
        u, v = _both(policy, posts)
        pair = torch.cat([u, v, (u - v).abs(), u * v * u.shape[1] ** 0.5], dim=1)
        return self.head(pair) + self.log_cosine.exp() * (u * v).sum(dim=1)


class Attention(nn.Module):
    """A transformer whose encoder reads the policy, and whose decoder reads the post and attends to it."""

    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.project, self.head = nn.Linear(dimensions, hidden), nn.Linear(hidden, 1)
        self.encoder, self.decoder = (
            layer(hidden, _HEADS, hidden, dropout=0, activation="gelu", batch_first=True, norm_first=True)
            for layer in (nn.TransformerEncoderLayer, nn.TransformerDecoderLayer)
        )

    def forward(self, policy: Tensor, posts: Tensor) -> Tensor:
        rows, words = policy[present(policy)], present(posts)
        rows, scale = rows if len(rows) <= _MAX_POLICY_VECTORS else pooled(policy), posts.shape[2] ** 0.25
        with sdpa_kernel(SDPBackend.MATH):  # the other kernels have no second derivative
            memory = self.encoder(self.project(rows * scale)[None]).expand(len(posts), -1, -1)
            states = self.decoder(self.project(posts * scale), memory, tgt_key_padding_mask=~words)
        return (self.head(states)[..., 0] * words).sum(dim=1) / words.sum(dim=1)


NETWORKS: dict[str, type[nn.Module]] = {
    "concatenation": Concatenation,
    "attention": Attention,
    "sbert": Sbert,
}


class Maml(Learner):
    def __init__(self, settings: LearnerSettings, background: Tensor) -> None:
        super().__init__(background)
        self.settings, self.network = (
            settings,
            NETWORKS[settings.network](background.shape[1], settings.hidden),
        )
        rate = settings.inner_rate * _USUAL_RATES[settings.network]
        rates = torch.full([len(list(self.network.parameters()))], math.log(rate))
        self.log_rates = nn.Parameter(rates, requires_grad=settings.learn_rates)

    def adapt(self, policy: Tensor, posts: Tensor, labels: Tensor) -> State:
        def loss(state: State) -> Tensor:
            logits = self(state, policy, posts)
            return functional.binary_cross_entropy_with_logits(logits, labels, balance(labels))

        state: State = dict(self.network.named_parameters())
        for _ in range(self.settings.inner_steps if len(labels) else 0):
            with torch.set_grad_enabled(torch.is_grad_enabled() and self.settings.order == 2):
                slopes = grad(loss)(state)
            state = {
                name: value - rate * slopes[name]
                for (name, value), rate in zip(state.items(), self.log_rates.exp(), strict=True)
            }
        return state

    def forward(self, state: State, policy: Tensor, posts: Tensor) -> Tensor:
        return functional_call(self.network, state, (policy, posts)) if state else self.network(policy, posts)

    def absorb(self, state: State) -> State:
        self.network.load_state_dict(state)
        return {}
