"""The settings of every family that starts from a pretrained encoder."""

from typing import ClassVar

from modsift.encoders.hub import is_local, manifest_of
from modsift.features.settings import FROZEN_ENCODER
from modsift.models.settings import IMPORTED, RunSettings


def _original(encoder: str) -> str:
    """Return what an imported bundle was made from, since ONNX cannot be trained. Any other name stays."""
    stored = manifest_of(encoder)
    return stored["settings"]["source"] if stored.get("family") == IMPORTED else encoder


class WithEncoder(RunSettings):
    parts_from: ClassVar[int] = 75

    encoder: str = FROZEN_ENCODER
    """builtin, a model on the Hugging Face hub, a folder that holds one, or a compact or imported bundle."""

    def watch(self) -> str | None:
        return self.encoder if is_local(self.encoder) else None

    def hub_models(self) -> list[str]:
        return [_original(self.encoder)]
