"""From what a bundle of an earlier format stores beside its weights to what one of today's would."""

from typing import Any

import numpy as np

Stored = dict[str, Any]
_LATER_STEPS = {
    "undo_respelling": 3,
    "drop_names": 3,
    "markup": 4,
    "correct_typos": 4,
    "drop_leading_names": 4,
}
"""The steps that the default text preset has gained, with the format that first has each."""


def _sure_flags(manifest: Stored) -> dict[str, float]:
    """Return the score from which each harm column is flagged, as formats 2 to 4 meant their thresholds."""
    labels, decisions = manifest["space"]["labels"], manifest.get("decisions", {})
    thresholds = manifest["thresholds"]
    if manifest["space"]["task"] == "multilabel":
        named = decisions.get("harmful") or labels
        return {label: thresholds.get(label, 1.0) for label in labels if label in named}
    harmless = decisions.get("harmless") or labels[0]
    harmful = [label for label in labels if label != harmless]
    name = harmful[0] if len(harmful) == 1 else "harmful"
    if len(thresholds) == 1:
        (cut,) = thresholds.values()
        return {name: 1 - cut if harmless in thresholds else cut}
    cuts = {label: thresholds.get(label, 1.0) for label in labels}
    return {name: sum(cuts[label] for label in harmful) / sum(cuts.values())}


def _band_without_unproven_removals(manifest: Stored) -> Stored:
    """Before format 5, removals needed no proof, and a budget let flagged comments through."""
    band, given = manifest["band"], manifest["training"].get("manual_thresholds", {})

    def is_by_hand(kind: str, name: str) -> bool:
        scores = given.get(kind)
        return name in scores if isinstance(scores, dict) else kind in given

    reviews, removals = [], []
    columns = zip(_sure_flags(manifest).items(), band["review"], band["remove"], strict=True)
    for (name, flag), review, removal in columns:
        reviews.append(review if is_by_hand("review", name) else min(review, flag))
        removals.append(removal if is_by_hand("remove", name) else None)
    classes_compete = manifest["space"]["task"] != "multilabel" and len(manifest["thresholds"]) != 1
    return {
        "review": reviews,
        "remove": removals,
        "sure": band["remove"],  # the scores of comments with a quote depend on it
        "holds_flagged": classes_compete and "review" not in given,
    }


def upgrade_manifest(manifest: Stored, version: int) -> Stored:
    """Return the contents of a bundle.json, with the meaning that they had in its format."""
    absent_steps = {step: False for step, since in _LATER_STEPS.items() if version < since}
    manifest = manifest | {"text": manifest["text"] | absent_steps}
    if version < 4:
        manifest.setdefault("allows_blank", False)
    if version < 5 and manifest.get("band"):
        manifest["band"] = _band_without_unproven_removals(manifest)
    return manifest


def upgrade_out_of_fold(arrays: Stored, version: int) -> Stored:
    """Return the arrays of an out_of_fold.npz. Format 4 has neither `aimed_decisions` nor `held`."""
    if version >= 5:
        return arrays
    held = np.zeros(len(arrays["keys"]), dtype=bool)
    return {"aimed_decisions": arrays["decisions"], "held": held} | arrays
