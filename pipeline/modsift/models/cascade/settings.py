from typing import ClassVar

from pydantic import field_validator

from modsift.core.settings import Share
from modsift.models.settings import Needs, RunSettings


class Settings(RunSettings):
    needs: ClassVar[Needs] = "members"
    reads_text: ClassVar[bool] = True
    parts_from: ClassVar[int] = 98

    members: list[str] = ["fast", "transformer"]
    """Two models of the same dataset: the one that scores every text, and the one that it hands over to."""
    max_loss: Share = 0.005
    """The macro-F1 that may be given up against the second member alone, as validation data predicts it."""

    @field_validator("members")
    @classmethod
    def _two(cls, members: list[str]) -> list[str]:
        if len(members) != 2 or members[0] == members[1]:
            raise ValueError("name two different models, the quicker first")
        return members

    def learns_from(self) -> list[str]:
        return self.members
