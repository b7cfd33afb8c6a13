"""`modsift.import_model`: a Hugging Face text classifier as a bundle."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from modsift.bundle.manifest import Manifest
from modsift.bundle.model import Model
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.core.errors import needs_extra
from modsift.core.files import StrPath
from modsift.core.text import escape_markdown
from modsift.data.space import as_attributes
from modsift.encoders.hub import pinned
from modsift.models.settings import IMPORTED
from modsift.models.transformer.imported import Activation
from modsift.text.settings import TextSettings
from modsift.version import __version__

_THRESHOLD = 0.5


def describe_import(manifest: Manifest) -> list[str]:
    """Return what was taken from the source, one fact a line."""
    found, rule = manifest.training, DecisionRule(manifest.space, manifest.decisions)
    pairs = zip(found["source_labels"], as_attributes(found["source_labels"]), strict=True)
    harmful = [rule.labels[k] for k in rule.harmful]
    lines = [
        f"Source: {manifest.settings['source']}",
        f"Licence: {found['licence']}",
        "Labels: " + ", ".join(new if old == new else f"{new} (its {old})" for old, new in pairs),
        f"Scores: {found['activation']}.",
        f"Weights: {manifest.settings['weights']}. On some typical texts, a score differs from the "
        f"source's by {found['score_change']:.4f} on average.",
        f"Labels that call for action: {', '.join(harmful)}. To choose others, import with --harmful.",
    ]
    others = [label for label in rule.labels if label not in harmful]
    if others:
        kind = "Harmless class" if rule.space.exclusive else "Labels that are only scored"
        lines.append(f"{kind}: {', '.join(others)}.")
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


def import_model(
    source: StrPath,
    *,
    exact: bool = False,
    harmless: str | None = None,
    harmful: Sequence[str] = (),
    activation: Activation | None = None,
) -> Model:
    """Convert a Hugging Face text classifier to a model that scores without torch.

    If the source leaves a doubt about what its outputs mean, the error names the argument that settles it.

    Args:
        source: A model's name on the hub, such as "unitary/toxic-bert"; NAME@REVISION; or its folder.
        exact: Keep the weights as float32 and read no markup, so that the scores are the source's own.
        harmless: Of classes that exclude each other, the one that calls for no action.
        harmful: The labels that call for action. No other does.
        activation: "softmax" if a text has exactly one of the labels, and "sigmoid" if it may have any.
    """
    name = str(Path(source).resolve()) if Path(source).is_dir() else pinned(os.fspath(source))
    with needs_extra("train", "Importing a model"):
        from modsift.models.transformer.importing import Stated, import_classifier

    stated = Stated(harmless, [harmful] if isinstance(harmful, str) else harmful, activation)
    converted = import_classifier(name, stated, exact)
    space, acting = converted.meaning.space, converted.meaning.harmful
    if space.exclusive:
        (rest,) = set(space.labels) - set(acting)
        decisions = DecisionSettings(harmless=rest)
    else:
        decisions = DecisionSettings(harmful=acting)
    thresholds = dict.fromkeys(acting if space.task == "binary" else space.labels, _THRESHOLD)
    manifest = Manifest(
        family=IMPORTED,
        settings=converted.settings.model_dump(),
        language="und",
        text=TextSettings(preset="none", markup=not exact),
        space=space,
        decisions=decisions,
        thresholds=thresholds,
        band=DecisionRule.unmeasured(space, decisions, thresholds).band,
        training={
            "data_sha256": hashlib.sha256(name.encode()).hexdigest(),
            "labels_read": 0,
            "source_labels": converted.labels,
            "activation": converted.meaning.basis,
            "licence": converted.licence,
            "score_change": converted.score_change,
        },
    )
    return Model(manifest, None, converted.classifier, _card(manifest))
