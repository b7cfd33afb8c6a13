"""The moving average of a network's weights."""

from copy import deepcopy

import torch
from torch import Tensor, nn


class MovingAverage(nn.Module):
    """A plain mean of the weights for the first `steps` updates, and an exponential one after.

    Buffers are taken to be constant. torch's AveragedModel would walk both networks and copy their
    buffers at every step.
    """

    count: Tensor

    def __init__(self, network: nn.Module, steps: int) -> None:
        super().__init__()
        self.module, self.steps = deepcopy(network).requires_grad_(False), steps
        self.register_buffer("count", torch.tensor(0))
        pairs = zip(self.module.parameters(), network.parameters(), strict=True)
        self._pairs = [(mean, weight) for mean, weight in pairs if weight.requires_grad]

    @torch.no_grad()
    def update(self) -> None:
        self.count += 1
        share = 1 / min(int(self.count), self.steps)
        for mean, weight in self._pairs:
            mean.lerp_(weight, share)
