"""The names of the arrays that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Scores = Floats
"""Probabilities, as rows by labels."""
Targets = Mask
"""Which labels each row has, as rows by labels."""
