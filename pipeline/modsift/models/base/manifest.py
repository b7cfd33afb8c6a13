"""bundle.json."""

from typing import Any

from modsift.config.base import Settings
from modsift.config.decisions import DecisionSettings
from modsift.config.labels import LabelSpace
from modsift.config.text import TextSettings
from modsift.models.base.band import Band
from modsift.models.base.calibration import Scaling
from modsift.models.base.windows import Windows


class Manifest(Settings):
    """The defaults describe a bundle of format 1, which has no calibration and no band."""

    format_version: int
    modsift_version: str
    family: str
    settings: dict[str, Any]
    language: str
    text: TextSettings
    space: LabelSpace
    decisions: DecisionSettings = DecisionSettings()
    calibration: list[Scaling] = []
    thresholds: dict[str, float]
    band: Band | None = None
    windows: Windows = Windows()
    warnings: list[str] = []
    training: dict[str, Any]
    files: dict[str, str] = {}
    """The SHA-256 of each other file in the bundle."""
