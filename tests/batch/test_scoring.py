import numpy as np
import pytest

from modsift.batch.scoring import decimals


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_scores_have_the_digits_that_python_gives_them(kind):
    ties = (np.arange(0, 10**6, 997) + 0.5) / 10**6
    edges = [0, -0.0, 1, 1 - 1e-9, 1 + 1e-6, 1e-300, 0.0078125, -1e-9, 12.5, np.nan]
    scores = np.concatenate([np.random.default_rng(0).random(5000), ties, edges]).astype(kind)
    assert decimals(scores) == [f"{score:.6f}" for score in scores.tolist()]
