"""The families that suit a number of labels."""

import os

from modsift.models.families import DEFAULT_FAMILIES

ENCODER = "MODSIFT_ENCODER"
FEW_LABELS = 2000
"""Below this, lgc reads every training label."""
FROZEN_LABELS = 10_000
"""Below this, frozen is a default. It takes about half a minute for each thousand short texts."""

Models = dict[str, dict[str, object]]


def frozen_settings() -> dict[str, object]:
    return {"encoder": os.environ[ENCODER]} if os.environ.get(ENCODER) else {}


def default_models(labels: int) -> Models:
    """Return the families for a dataset with this many labelled rows, each with its settings."""
    models: Models = {"frozen": frozen_settings()} if labels < FROZEN_LABELS else {}
    models |= {family: {} for family in DEFAULT_FAMILIES}
    return models | ({"lgc": {"seed_fraction": 1}} if labels < FEW_LABELS else {})


def default_model(labels: int) -> tuple[str, dict[str, object]]:
    """Return the one family that is most often the best of those, and its settings."""
    return ("frozen", frozen_settings()) if labels < FROZEN_LABELS else ("ensemble", {})
