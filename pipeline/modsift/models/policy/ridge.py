"""A closed-form head on a prior that is read from the policy.

The prior adds how like the policy's sentences a post is to the votes of the training tasks' own linear
probes, each weighted by how like this policy theirs is. Ridge regression on the examples is added to it.
Only the scales of these parts are meta-learned, through the solver: a few dozen tasks support no more.

Each rule of a list has its own prior and its own regression, and the policy's score is the highest of theirs.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from modsift.models.policy.learner import (
    Examples,
    Learner,
    State,
    WholeTask,
    balance,
    centred,
    likeness,
    pooled,
)
from modsift.models.policy.surface import scales

_PROBE_PENALTY, _OK_SHARE = 4, 0.9
_GUESS = 8
"""How sharply the priors guess which rule an example breaks."""
_SCALES = {"likeness": 0.25, "gate": 10, "votes": 0.4, "probes": 0.2, "noise": 1, "prior": 0.4, "output": 2}


def solve(
    features: Tensor, labels: Tensor, penalty: Tensor | float, targets: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Return the weights of a ridge regression with the classes balanced, and the features' centre.

    The targets are ±1 for the labels, unless columns of others are given.
    """
    weights, targets = balance(labels), 2 * labels - 1 if targets is None else targets
    rows = features - (centre := weights @ features / len(labels))
    return rows.T @ torch.linalg.solve(rows @ rows.T + torch.diag(penalty / weights), targets), centre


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

    def _read(self, rules: Sequence[Tensor], posts: Tensor, surface: Tensor) -> tuple[Tensor, Tensor]:
        """Return each post's prior for each rule, and its features."""
        vectors, usual = pooled(posts), centred(self.background, self.background)
        kept = slice(None) if self.held_out is None else ~self.held_out
        votes = (vectors - usual.mean(dim=0)) @ self.probes[kept].T

        def prior(sentences: Tensor) -> Tensor:
            gates = (
                self._scale("gate") * (self.topics[kept] @ pooled(sentences) - 0.5) + self.gate_bias
            ).exp()
            voted = self._scale("votes") * votes @ gates / (gates.sum() + 1)
            return self._scale("likeness") * likeness(sentences, vectors, usual) + voted + self.bias

        scaled = votes * self._scale("probes") / max(votes.shape[1], 1) ** 0.5
        priors = torch.stack([prior(pooled(rule)) for rule in rules], dim=1)
        return priors, torch.cat([vectors, scaled, surface], dim=1)

    def _chance_shift(self, rules: Sequence[Tensor]) -> Tensor:
        """Return how much higher the best of these rules scores a harmless post than one rule does."""
        usual = centred(self.background, self.background)
        priors = self._read(rules, usual[:, None], usual[:, :0])[0]
        return priors.amax(dim=1).quantile(_OK_SHARE) - priors.quantile(_OK_SHARE, dim=0).mean()

    def adapt_rules(self, rules: Sequence[Tensor], examples: Examples) -> State:
        posts, labels, surface, broken = examples
        priors, features = self._read(rules, posts, surface)
        if not labels.any():
            # Posts that keep the policy give no direction. They only show a prior that flags too much.
            shift = self._chance_shift(rules) if len(rules) > 1 else priors.new_zeros(())
            if len(labels):
                shift = priors.amax(dim=1).quantile(_OK_SHARE, interpolation="higher").add(0.01).clamp(shift)
            weights = features.new_zeros(features.shape[1], len(rules))
            return {"weights": weights, "prior": shift.new_ones(()), "shift": shift}
        # A breach of another rule has the target 0: it still shows what the moderators dislike. A guess is
        # often wrong, so it counts for half.
        guessed = (1 + (_GUESS * priors).softmax(dim=1)) / 2
        broken = torch.where(broken.any(dim=1, keepdim=True), broken, guessed)
        targets = torch.where(labels[:, None] > 0, broken, -1)
        scale = features.new_ones(features.shape[1])
        if size := surface.shape[1]:
            scale[-size:] = torch.from_numpy(scales(surface.numpy(), labels.numpy()))
        weights, _ = solve(features * scale, labels, noise := self._scale("noise"), targets)
        weights, rows = weights * scale[:, None] * (1 + noise) / 2, balance(labels) / len(labels)
        share, shift = self._scale("prior"), rows @ (features @ weights - targets)
        # The highest score is to be 0 between the classes, however many rules there are.
        shift = shift + rows @ (features @ weights + share * priors - shift).amax(dim=1)
        return {"weights": weights, "prior": share, "shift": shift}

    def score_rules(self, state: State, rules: Sequence[Tensor], posts: Tensor, surface: Tensor) -> Tensor:
        priors, features = self._read(rules, posts, surface)
        weights = state["weights"].reshape(-1, len(rules))  # a bundle of format 3 has a vector
        return self._scale("output") * (features @ weights + state["prior"] * priors - state["shift"])

    def adapt(self, policy: Tensor, posts: Tensor, labels: Tensor) -> State:
        return self.adapt_rules([policy], Examples.plain(posts, labels))

    def forward(self, state: State, policy: Tensor, posts: Tensor) -> Tensor:
        return self.score_rules(state, [policy], posts, posts.new_zeros(len(posts), 0))[:, 0]
