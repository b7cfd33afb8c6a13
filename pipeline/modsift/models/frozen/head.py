"""The regression, as a bundle holds it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Scores
from modsift.data.space import LabelSpace
from modsift.models.frozen.features import Inputs
from modsift.models.regression import as_logits
from modsift.models.scores import from_logits


class Head(NamedTuple):
    dense: NDArray[np.float32]
    terms: NDArray[np.float32]
    bias: NDArray[np.float64]
    idf: NDArray[np.float32]

    def __call__(self, inputs: Inputs, space: LabelSpace) -> Scores:
        sums = inputs.dense.astype(np.float64) @ self.dense + inputs.tf_idf(self.idf) @ self.terms + self.bias
        return from_logits(as_logits(sums, space), space)
