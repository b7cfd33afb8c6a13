"""Three ways to combine a post with a policy. Each takes their embeddings, and gives each post's log-odds."""

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from modsift.models.fewshot.learner import pooled, present

_MAX_POLICY_VECTORS, _HEADS = 512, 4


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
