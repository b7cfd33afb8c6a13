"""The thresholds between allow, review and remove. `DecisionRule` applies them."""

from typing import Any

import numpy as np
from pydantic import Field, model_validator

from modsift.core.arrays import Floats
from modsift.core.settings import Settings


def or_never(thresholds: list[float | None]) -> Floats:
    return np.array([np.inf if each is None else each for each in thresholds])


class Band(Settings):
    """Each list has a threshold for each harm column. The most severe action of any column is taken."""

    review: list[float]
    remove: list[float | None] = Field(description="Null where the model removes nothing.")
    sure: list[float | None] = Field(
        description="Where removal starts, or would start once it is proven. A quote raises no score to it, "
        "and a comment with a sentence that reaches it is never allowed."
    )
    holds_flagged: bool = Field(
        False, description="For classes that compete: a flagged comment goes to people even under `review`."
    )

    @model_validator(mode="before")
    @classmethod
    def _sure_of_removals(cls, given: Any) -> Any:
        return {"sure": given.get("remove")} | given if isinstance(given, dict) else given

    @property
    def removal(self) -> Floats:
        """`remove`, with infinity for never."""
        return or_never(self.remove)

    @property
    def removes(self) -> bool:
        return any(each is not None for each in self.remove)
