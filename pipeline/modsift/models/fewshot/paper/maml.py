"""Model-agnostic meta-learning (Finn, Abbeel and Levine 2017).

A few steps θ ← θ − α∇L on the examples adapt the network, and the outer gradient is taken through them.
First order treats each ∇L as a constant.
"""

import math

import torch
from torch import Tensor, nn
from torch.func import functional_call, grad
from torch.nn import functional

from modsift.models.fewshot.learner import Learner, State, balance
from modsift.models.fewshot.paper.networks import NETWORKS
from modsift.models.fewshot.settings import LearnerSettings

_USUAL_RATES = {"concatenation": 12, "attention": 0.2, "sbert": 3}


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
