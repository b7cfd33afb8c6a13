"""What one would do with the encoder and no meta-learning. A positive score means a breach."""

from collections.abc import Callable

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from modsift.models.fewshot.learner import pooled

Method = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""From a wording's number, the examples, their labels and other posts, to those posts' scores."""


def cosine(wordings: Tensor, everyday: Tensor) -> Method:
    """A post is flagged if it is nearer to the policy than nine everyday comments in ten."""

    def score(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
        policy = pooled(wordings[wording])
        return pooled(query) @ policy - (pooled(everyday) @ policy).quantile(0.9)

    return score


def logistic(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
    model = LogisticRegression().fit(pooled(support).numpy(), labels.numpy())
    return torch.from_numpy(model.decision_function(pooled(query).numpy()))


def prototypes(wording: int, support: Tensor, labels: Tensor, query: Tensor) -> Tensor:
    """Each class is the mean of its examples, and the nearer by cosine wins."""
    vectors = pooled(support)
    return pooled(query) @ (pooled(vectors[labels > 0]) - pooled(vectors[labels == 0]))
