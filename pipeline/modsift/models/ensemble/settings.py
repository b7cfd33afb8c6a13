from typing import ClassVar

from modsift.core.settings import Share
from modsift.models.settings import Needs, RunSettings


class Settings(RunSettings):
    needs: ClassVar[Needs] = "members"
    reads_text: ClassVar[bool] = True

    members: list[str] = []
    """Models of the same dataset. With none named, all but its ensembles and students."""
    min_weight: Share = 0.05
    """A member with a smaller share of the weight is left out, since it would only slow scoring."""

    def learns_from(self) -> list[str]:
        return self.members
