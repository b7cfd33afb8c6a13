"""The settings of every family that starts from a pretrained encoder."""

from pathlib import Path
from typing import ClassVar

from modsift.features.settings import FROZEN_ENCODER
from modsift.models.settings import RunSettings
from modsift.models.transformer.imported import original


class WithEncoder(RunSettings):
    parts_from: ClassVar[int] = 75

    encoder: str = FROZEN_ENCODER
    """A model on the Hugging Face hub, a folder that holds one, or an imported bundle."""

    def watch(self) -> str | None:
        return self.encoder if Path(self.encoder).is_dir() else None

    def hub_models(self) -> list[str]:
        return [original(self.encoder)]
