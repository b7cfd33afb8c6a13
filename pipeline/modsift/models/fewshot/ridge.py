"""A closed-form head on a prior that is read from the policy.

The prior adds how like the policy's sentences a post is to the votes of the training tasks' own linear
probes, each weighted by how like this policy theirs is. Ridge regression on the examples is added to it.
Only the scales of these parts are meta-learned, through the solver: a few dozen tasks support no more.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from modsift.models.fewshot.learner import Learner, State, WholeTask, balance, centred, pooled

_SHARPNESS, _PROBE_PENALTY, _OK_SHARE = 10, 4, 0.9
_SCALES = {"likeness": 0.25, "gate": 10, "votes": 0.4, "probes": 0.2, "noise": 1, "prior": 0.4, "output": 2}


def solve(features: Tensor, labels: Tensor, penalty: Tensor | float) -> tuple[Tensor, Tensor]:
    """Return the weights of a ridge regression on ±1 with the classes balanced, and the features' centre."""
    weights = balance(labels)
    rows = features - (centre := weights @ features / len(labels))
    return rows.T @ torch.linalg.solve(rows @ rows.T + torch.diag(penalty / weights), 2 * labels - 1), centre


class Ridge(Learner):
    probes: Tensor
    topics: Tensor

    def __init__(self, background: Tensor) -> None:
        super().__init__(background)
        self.logs = nn.ParameterDict({name: torch.tensor(math.log(each)) for name, each in _SCALES.items()})
        self.bias, self.gate_bias = nn.Parameter(torch.tensor(-0.5)), nn.Parameter(torch.tensor(0.0))
        for name in ("probes", "topics"):
            self.register_buffer(name, background[:0].clone())

    def fit_tasks(self, tasks: Sequence[WholeTask]) -> None:
        vectors = [pooled(each.posts) for each in tasks]
        probes = torch.stack(
            [solve(x, each.labels, _PROBE_PENALTY)[0] for x, each in zip(vectors, tasks, strict=True)]
        )
        self.probes = probes / (probes @ torch.cat(vectors).T).std(dim=1, keepdim=True)
        self.topics = torch.stack([pooled(pooled(each.policy)) for each in tasks])

    def _scale(self, name: str) -> Tensor:
        return self.logs[name].exp()

    def _read(self, policy: Tensor, posts: Tensor) -> tuple[Tensor, Tensor]:
        """Return each post's prior, and its features."""
        sentences, vectors, usual = pooled(policy), pooled(posts), centred(self.background, self.background)
        # A long policy is like every post somewhere, so likeness is measured against background comments.
        sharpness = _SHARPNESS * max(math.log2(len(sentences)), 1)  # or the many others would drown the best
        own, others = ((sharpness * each @ sentences.T).logsumexp(dim=1) for each in (vectors, usual))
        likeness = 2 * torch.asinh((own - others.mean()) / others.std() / 2)
        kept = slice(None) if self.held_out is None else ~self.held_out
        votes = (vectors - usual.mean(dim=0)) @ self.probes[kept].T
        gates = (self._scale("gate") * (self.topics[kept] @ pooled(sentences) - 0.5) + self.gate_bias).exp()
        prior = self._scale("likeness") * likeness + self._scale("votes") * votes @ gates / (gates.sum() + 1)
        scaled = votes * self._scale("probes") / max(len(gates), 1) ** 0.5
        return prior + self.bias, torch.cat([vectors, scaled], dim=1)

    def adapt(self, policy: Tensor, posts: Tensor, labels: Tensor) -> State:
        prior, features = self._read(policy, posts)
        if not labels.any():
            # Posts that keep the policy give no direction. They only show a prior that flags too much.
            shift, weights = prior.new_zeros(()), features.new_zeros(features.shape[1])
            if len(labels):
                shift = prior.quantile(_OK_SHARE, interpolation="higher").add(0.01).relu()
            return {"weights": weights, "prior": shift.new_ones(()), "shift": shift}
        weights, centre = solve(features, labels, noise := self._scale("noise"))
        weights, share = weights * (1 + noise) / 2, self._scale("prior")
        shift = centre @ weights + share * (balance(labels) * prior).mean()
        return {"weights": weights, "prior": share, "shift": shift}

    def forward(self, state: State, policy: Tensor, posts: Tensor) -> Tensor:
        prior, features = self._read(policy, posts)
        return self._scale("output") * (features @ state["weights"] + state["prior"] * prior - state["shift"])
