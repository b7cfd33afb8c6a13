"""bundle.json."""

from pathlib import Path
from typing import Any, Self

from modsift.bundle.band import Band, Proof
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.windows import Windows
from modsift.core.errors import ModsiftError
from modsift.core.files import read_json, sha256
from modsift.core.settings import Settings
from modsift.data.space import LabelSpace
from modsift.migrations.bundles import upgrade_manifest
from modsift.models.calibration import Scaling
from modsift.models.context.model import Inputs
from modsift.text.settings import TextSettings
from modsift.version import __version__

FORMAT_VERSION = 5
MANIFEST, CARD = "bundle.json", "MODEL_CARD.md"


class Manifest(Settings):
    """All that a bundle knows but its weights. With the defaults, it has no calibration and no band."""

    format_version: int = FORMAT_VERSION
    modsift_version: str = __version__
    family: str
    settings: dict[str, Any]
    language: str
    text: TextSettings
    inputs: Inputs = Inputs()
    space: LabelSpace
    decisions: DecisionSettings = DecisionSettings()
    calibration: list[Scaling] = []
    thresholds: dict[str, float]
    band: Band | None = None
    proof: Proof | None = None
    audited_share: float | None = None
    windows: Windows = Windows()
    allows_blank: bool = True
    """Whether a blank comment is never flagged."""
    warnings: list[str] = []
    training: dict[str, Any]
    files: dict[str, str] = {}
    """The SHA-256 of each other file in the bundle."""

    @property
    def set_by_hand(self) -> bool:
        """Whether the user gave any of the thresholds."""
        return "manual_thresholds" in self.training

    def with_rule(self, rule: DecisionRule) -> Self:
        changes = {name: getattr(rule, name) for name in ("thresholds", "band", "proof", "audited_share")}
        return self.model_copy(update=changes | {"decisions": rule.settings})

    def context_gain(self) -> str | None:
        """Return a sentence on what the context and the features added, if the model has any."""
        gain = self.training.get("context")
        if not gain:
            return None
        names = ", ".join(filter(None, [self.inputs.context, *self.inputs.features]))
        before, after = gain["without"], gain["with"]
        return (
            f"With {names}, macro-F1 on validation data goes from {before['macro_f1']:.3f} to "
            f"{after['macro_f1']:.3f}, and AUROC from {before['auroc']:.3f} to {after['auroc']:.3f}."
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Return the manifest of a bundle of any format up to today's."""
        source = folder / MANIFEST
        if not source.is_file():
            raise ModsiftError(
                f"{folder} is not a model: it has no {MANIFEST}. `modsift run` writes "
                "models/<dataset>/<model>. The model that needs no training is called builtin."
            )
        try:
            stored = read_json(source)
            version = stored["format_version"]
            if version not in range(1, FORMAT_VERSION + 1):
                raise ModsiftError(
                    f"{folder} has bundle format {version}; modsift {__version__} reads up to "
                    f"{FORMAT_VERSION}. Upgrade modsift."
                )
            upgraded = upgrade_manifest(stored, version)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModsiftError(f"{source} is damaged. Copy the model again, or retrain it.") from error
        return cls.parse(upgraded, str(source))


def digest_of(folder: Path) -> str:
    """Return the hash that identifies a bundle. Its manifest holds the hashes of its other files."""
    return sha256(folder / MANIFEST)
