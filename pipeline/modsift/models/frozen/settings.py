from pathlib import Path
from typing import ClassVar

from pydantic import PositiveInt

from modsift.features.settings import FROZEN_ENCODER
from modsift.models.imported.settings import original
from modsift.models.settings import RunSettings

AUTO = "auto"


class Settings(RunSettings):
    reads_text: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    encoder: str = FROZEN_ENCODER
    """A model on the Hugging Face hub, a folder that holds one, or an imported bundle."""
    prior: str | None = AUTO
    """A bundle whose scores are features too. `auto` is the workspace's general model, if it has one."""
    cross_validate: bool = True
    """Whether every label trains. If not, only the train split does, and other models can learn from this."""
    max_borrowed: PositiveInt = 2000
    """The most rows of other communities that are read. Each costs a pass through the encoder."""

    def watch(self) -> str | None:
        return self.encoder if Path(self.encoder).is_dir() else None

    def hub_models(self) -> list[str]:
        return [original(self.encoder)]

    def outside_model(self) -> str | None:
        return None if self.prior == AUTO else self.prior

    def cross_validates(self) -> bool:
        return self.cross_validate
