"""`modsift.import_model`: a Hugging Face text classifier as a bundle."""

import hashlib
import os
from pathlib import Path

from modsift.bundle.band import Band
from modsift.bundle.manifest import Manifest
from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.core.errors import needs_extra
from modsift.core.files import StrPath
from modsift.core.markdown import escape_markdown
from modsift.data.harmless import harmless_class
from modsift.features.pretrained.hub import pinned
from modsift.models.families import IMPORTED
from modsift.models.imported.settings import Settings
from modsift.text.settings import TextSettings
from modsift.version import __version__

_THRESHOLD = 0.5


def describe_import(manifest: Manifest) -> list[str]:
    """Return what was taken from the source, one fact a line."""
    found, rule = manifest.training, DecisionRule(manifest.space, manifest.decisions)
    pairs = zip(found["source_labels"], rule.labels, strict=True)
    lines = [
        f"Source: {manifest.settings['source']}",
        f"Licence: {found['licence']}",
        "Labels: " + ", ".join(new if old == new else f"{new} (its {old})" for old, new in pairs),
        f"Weights: {manifest.settings['weights']}. On some typical texts, a score differs from the "
        f"source's by {found['score_change']:.4f} on average.",
    ]
    if rule.space.exclusive:
        harmless = "none, so there is no band" if rule.harmless is None else rule.labels[rule.harmless]
        lines.append(f"Harmless class: {harmless}. To choose another, import with --harmless.")
    return lines


def _card(manifest: Manifest) -> str:
    parts = [
        f"# Model card: {escape_markdown(manifest.settings['source'].partition('@')[0])}",
        f"Others trained this model, and modsift {__version__} converted it. Their licence binds it, and "
        "their own card describes its data, languages and biases.",
        "\n".join(f"- {escape_markdown(line)}" for line in describe_import(manifest)),
        "Its scores are not calibrated, and nobody has measured them on your comments. So it flags from a "
        f"score of {_THRESHOLD}, sends what it flags to people, and removes nothing by itself.",
    ]
    return "\n\n".join(parts) + "\n"


def import_model(source: StrPath, *, exact: bool = False, harmless: str | None = None) -> Model:
    """Convert a Hugging Face text classifier to a model that scores without torch.

    Args:
        source: A model's name on the hub, such as "unitary/toxic-bert"; NAME@REVISION; or its folder.
        exact: Keep the weights as float32 and read no markup, so that the scores are the source's own.
        harmless: Of classes that exclude each other, the one that calls for no action.
    """
    name = str(Path(source).resolve()) if Path(source).is_dir() else pinned(os.fspath(source))
    settings = Settings(source=name, weights="float32" if exact else "int8")
    with needs_extra("train", "Importing a model"):
        from modsift.models.imported.conversion import convert

    converted = convert(settings)
    space = converted.classifier.space
    harmless = dict(zip(converted.labels, space.labels, strict=True)).get(harmless or "", harmless)
    rule = DecisionRule(
        space,
        DecisionSettings(harmless=harmless or (harmless_class(space.labels) if space.exclusive else None)),
    )
    harm_columns = 1 if space.exclusive else len(space.labels)
    manifest = Manifest(
        family=IMPORTED,
        settings=settings.model_dump(),
        language="und",
        text=TextSettings(preset="none", markup=not exact),
        space=space,
        decisions=rule.settings,
        thresholds={
            space.labels[k]: _THRESHOLD
            for k in (range(len(space.labels)) if space.task == "multiclass" else rule.harmful)
        },
        band=Band(review=[_THRESHOLD] * harm_columns, remove=[None] * harm_columns)
        if rule.knows_harm
        else None,
        training={
            "data_sha256": hashlib.sha256(name.encode()).hexdigest(),
            "labels_read": 0,
            "source_labels": converted.labels,
            "licence": converted.licence,
            "score_change": converted.score_change,
        },
    )
    return Model(manifest, None, converted.classifier, _card(manifest))
