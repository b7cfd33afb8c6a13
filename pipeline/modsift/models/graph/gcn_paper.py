"""The normalisation of TextGCN as published (Yao et al. 2019), which is kept to reproduce its results."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from modsift.features.graph import inverse_root


def symmetric(
    edges: csr_array, sender_degree: NDArray[np.floating]
) -> tuple[csr_array, NDArray[np.floating]]:
    """Return D^-1/2 (W + I) D^-1/2, as the edges and the receivers' self-loops."""
    degree = edges.sum(axis=1)
    scaled = diags_array(inverse_root(degree + 1)) @ edges @ diags_array(inverse_root(sender_degree + 1))
    return scaled, 1 / (degree + 1)
