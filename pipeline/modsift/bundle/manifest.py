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
from modsift.models.calibration import Scaling
from modsift.models.context.inputs import Inputs
from modsift.text.settings import TextSettings
from modsift.version import __version__

FORMAT_VERSION = 5
MANIFEST, CARD = "bundle.json", "MODEL_CARD.md"
_LATER_STEPS = {
    "undo_respelling": 3,
    "drop_names": 3,
    "markup": 4,
    "correct_typos": 4,
    "drop_leading_names": 4,
}
"""The steps that the default text preset has gained, with the format that first has each."""


class Manifest(Settings):
    """The defaults describe a bundle of format 1, which has no calibration and no band."""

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
    """Whether a blank comment is never flagged. Bundles before format 4 keep their score for it."""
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

    def _without_unproven_removals(self) -> Self:
        """Before format 5, removals needed no proof, and a budget let flagged comments through."""
        if not self.band:
            return self
        rule = DecisionRule(self.space, self.decisions, self.thresholds)
        given = self.training.get("manual_thresholds", {})

        def by_hand(kind: str) -> list[bool]:
            scores = given.get(kind)
            return [name in scores if isinstance(scores, dict) else kind in given for name in rule.harm_names]

        reviews = zip(self.band.review, rule.sure_flags(), by_hand("review"), strict=True)
        removals = zip(self.band.remove, by_hand("remove"), strict=True)
        band = Band(
            review=[score if stays else min(score, flag) for score, flag, stays in reviews],
            remove=[score if stays else None for score, stays in removals],
            sure=self.band.remove,  # the scores of comments with a quote depend on it
            holds_flagged=not rule.flag_thresholds() and "review" not in given,
        )
        return self.model_copy(update={"band": band})

    def context_gain(self) -> str | None:
        """Return a sentence on what the context and the features added, if the model has any."""
        if not (gain := self.training.get("context")):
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
        if not (source := folder / MANIFEST).is_file():
            raise ModsiftError(
                f"{folder} is not a model: it has no {MANIFEST}. `modsift run` writes "
                "models/<dataset>/<model>."
            )
        try:
            stored = read_json(source)
            version = stored["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise ModsiftError(f"{source} is damaged. Copy the model again, or retrain it.") from error
        if version not in range(1, FORMAT_VERSION + 1):
            raise ModsiftError(
                f"{folder} has bundle format {version}; modsift {__version__} reads up to {FORMAT_VERSION}. "
                "Upgrade modsift."
            )
        if isinstance(stored.get("text"), dict):
            stored["text"] |= {step: False for step, since in _LATER_STEPS.items() if version < since}
        manifest = cls.parse({"allows_blank": version >= 4} | stored, str(source))
        return manifest if version >= 5 else manifest._without_unproven_removals()


def digest_of(folder: Path) -> str:
    """Return the hash that identifies a bundle. Its manifest holds the hashes of its other files."""
    return sha256(folder / MANIFEST)
