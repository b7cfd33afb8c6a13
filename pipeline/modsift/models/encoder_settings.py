"""The settings of every family that starts from a pretrained encoder."""

from pathlib import Path
from typing import ClassVar

from modsift.core.files import read_json
from modsift.features.settings import FROZEN_ENCODER
from modsift.models.settings import IMPORTED, RunSettings


def _original(encoder: str) -> str:
    """Return what an imported bundle was made from, since ONNX cannot be trained. Any other name stays."""
    manifest = Path(encoder, "bundle.json")
    stored = read_json(manifest) if manifest.is_file() else {}
    return stored["settings"]["source"] if stored.get("family") == IMPORTED else encoder


class WithEncoder(RunSettings):
    parts_from: ClassVar[int] = 75

    encoder: str = FROZEN_ENCODER
    """A model on the Hugging Face hub, a folder that holds one, or an imported bundle."""

    def watch(self) -> str | None:
        return self.encoder if Path(self.encoder).is_dir() else None

    def hub_models(self) -> list[str]:
        return [_original(self.encoder)]
