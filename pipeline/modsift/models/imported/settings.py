from pathlib import Path
from typing import ClassVar, Literal

from modsift.core.files import read_json
from modsift.models.families import IMPORTED
from modsift.models.settings import RunSettings


class Settings(RunSettings):
    reads_text: ClassVar[bool] = True

    source: str
    """NAME@COMMIT on the hub, or a folder."""
    weights: Literal["int8", "float32"] = "int8"
    harmless_outputs: list[int] = []
    """Of the source's classes, those that call for no action. Several are one label, in the first's place."""


def original(encoder: str) -> str:
    """Return what an imported bundle was made from, since ONNX cannot be trained. Any other name stays."""
    manifest = Path(encoder, "bundle.json")
    stored = read_json(manifest) if manifest.is_file() else {}
    return stored["settings"]["source"] if stored.get("family") == IMPORTED else encoder
