from typing import ClassVar

from modsift.models.settings import RunSettings


class Settings(RunSettings):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True
    parts_from: ClassVar[int] = 75

    source: str
    """A bundle's folder: an imported model, a policy, or a model of another dataset."""

    def watch(self) -> str:
        return self.source

    def outside_model(self) -> str:
        return self.source
