"""The baselines, which use the encoder with no meta-learning. A positive score means a breach."""

from collections.abc import Callable

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from modsift.models.fewshot.learner import pooled

Method = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""A function from a wording's number, the examples, their labels and other posts, to those posts' scores."""


def cosine(wordings: Tensor, background: Tensor) -> Method:
    """Return a method that flags a post nearer to the policy than nine background comments in ten."""

    def score(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
        policy = pooled(wordings[wording])
        return pooled(query) @ policy - (pooled(background) @ policy).quantile(0.9)

    return score


def logistic(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
    model = LogisticRegression().fit(pooled(support).numpy(), labels.numpy())
    return torch.from_numpy(model.decision_function(pooled(query).numpy()))


def prototypes(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
    """Score by which class's mean example is nearer, by cosine."""
    vectors = pooled(support)
    return pooled(query) @ (pooled(vectors[labels > 0]) - pooled(vectors[labels == 0]))
