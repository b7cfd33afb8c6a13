"""A registry's profiles of every format. All hold the same arrays, but were measured in different ways."""

import io
from typing import Any, NamedTuple

import numpy as np

FORMAT_VERSION = 3


class Measuring(NamedTuple):
    """How a profile's baselines were measured. New rows can be compared only if they are measured alike."""

    with_lexicon: bool = True
    """Whether respellings were undone before the unknown tokens were counted."""
    with_context: bool = True
    """Whether the scores were those of the texts with their context."""


_OLDER = {1: Measuring(with_lexicon=False, with_context=False), 2: Measuring(with_context=False)}


def read_profile(content: bytes) -> dict[str, Any]:
    """Return the fields of a `Profile`."""
    with np.load(io.BytesIO(content), allow_pickle=False) as stored:
        arrays = dict(stored)
    version = int(arrays.pop("version", 1))
    return arrays | {"measuring": _OLDER.get(version, Measuring())}
