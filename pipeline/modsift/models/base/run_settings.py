"""The base of every family's settings."""

from modsift.config.base import Seed, Settings


class RunSettings(Settings):
    seed: Seed = 0

    def needs(self) -> str:
        """The last data stage whose output the run reads: tokens, vectors or graph."""
        return "tokens"

    def watch(self) -> str | None:
        """A file of the user's that the run reads."""
        return None
