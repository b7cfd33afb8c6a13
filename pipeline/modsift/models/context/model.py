"""A regression on a row's context, whose evidence is added to the log-odds that the text gives."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from modsift.core.arrays import Floats, Scores
from modsift.core.files import write_json
from modsift.data.space import LabelSpace
from modsift.models.calibration import logits_of
from modsift.models.context.terms import Terms
from modsift.models.scores import from_logits
from modsift.text.vocabulary import Docs

FILE = "context.json"


def shifted(scores: Scores, evidence: Floats, space: LabelSpace) -> Scores:
    """Return the scores with this evidence added to their logits."""
    return from_logits(logits_of(scores, space) + evidence, space)


class ContextModel(BaseModel):
    terms: Terms
    weights: list[list[float]]
    """Terms by labels."""
    means: dict[str, list[float]]
    """Each input's mean evidence in training, under the column's name, or under '' for the parent."""

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.weights)

    def evidence(self, parents: Docs | None, features: Mapping[str, Sequence[str]]) -> Floats:
        """Return rows-by-labels logits. An input that is not given counts as an average one."""
        names = [*[""] * (parents is not None), *features]
        blocks = self.terms.matrices(parents, features)
        return np.sum(
            [block @ self._weights - self.means[name] for name, block in zip(names, blocks, strict=True)],
            axis=0,
        )

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, self.model_dump(), indent=None)
