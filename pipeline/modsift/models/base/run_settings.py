"""The base of every family's settings."""

from typing import ClassVar

from modsift.config.base import Seed, Settings


class RunSettings(Settings):
    reads_text: ClassVar[bool] = False
    """Whether the family's classifier takes raw texts, and not the dataset's tokens."""

    seed: Seed = 0

    def needs(self) -> str:
        """The last data stage whose output the run reads: tokens, vectors, graph or teacher."""
        return "tokens"

    def watch(self) -> str | None:
        """A file of the user's that the run reads."""
        return None
