"""A network with one hidden layer, as a bundle holds it."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats
from modsift.models.protocol import Arrays

if TYPE_CHECKING:
    from torch import nn


class Perceptron(NamedTuple):
    first: NDArray[np.float32]
    first_bias: NDArray[np.float32]
    second: NDArray[np.float32]
    second_bias: NDArray[np.float32]

    @classmethod
    def of(cls, network: "nn.Module") -> Self:
        """Take the weights of a torch network with two linear layers, and ReLU between them."""
        return cls(*(each.detach().numpy().T.copy() for each in network.parameters()))

    @classmethod
    def among(cls, arrays: Arrays) -> Self:
        return cls(*map(arrays.__getitem__, cls._fields))

    def __call__(self, inputs: NDArray[np.floating]) -> Floats:
        """The sums are in float64, so that their order in a batch moves no score."""
        hidden = np.maximum(inputs.astype(np.float64) @ self.first + self.first_bias, 0)
        return np.asarray(hidden @ self.second + self.second_bias, dtype=np.float64)
