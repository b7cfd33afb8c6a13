"""The families that suit a number of labels."""

import os

from modsift.models.families import DEFAULT_FAMILIES

ENCODER = "MODSIFT_ENCODER"
FROZEN_LABELS = 10_000
"""Below this, frozen is a default. It takes about half a minute for each thousand short texts."""

Models = dict[str, dict[str, object]]


def default_settings(family: str) -> dict[str, object]:
    return {"encoder": os.environ[ENCODER]} if family == "frozen" and os.environ.get(ENCODER) else {}


def default_models(labels: int) -> Models:
    """Return the families for a dataset with this many labelled rows, each with its settings."""
    return {
        each: default_settings(each) for each in ["frozen"] * (labels < FROZEN_LABELS) + [*DEFAULT_FAMILIES]
    }


def default_model(labels: int) -> str:
    """Return the one family that is most often the best of those."""
    return "frozen" if labels < FROZEN_LABELS else "ensemble"
