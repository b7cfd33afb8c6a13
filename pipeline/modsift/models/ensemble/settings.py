from typing import ClassVar

from modsift.config.base import Share
from modsift.config.layout import TEACHER
from modsift.models.base.run_settings import RunSettings


class Settings(RunSettings):
    reads_text: ClassVar[bool] = True

    members: list[str] = []
    """Models of the same dataset. With none named, all but its ensembles and students."""
    min_weight: Share = 0.05
    """A member with a smaller share of the weight is left out, since it would only slow scoring."""

    def needs(self) -> str:
        return TEACHER
