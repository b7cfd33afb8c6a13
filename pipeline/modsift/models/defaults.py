"""The families that suit a number of labels."""

import os

from modsift.models.families import DEFAULT_FAMILIES

ENCODER = "MODSIFT_ENCODER"
FROZEN_LABELS = 10_000
"""Below this, frozen is a default. It takes about half a minute for each thousand short texts."""
GRAPH_LABELS = 200_000
"""From here on, gcn and lgc are no defaults. They are for few labels, and each step reads the whole graph."""
MANY_LABELS = 1_000_000
"""From here on, only the two quickest families are: on a CPU, lstm would take hours."""
_PASSES = {"epochs": 2}

Models = dict[str, dict[str, object]]


def default_settings(family: str) -> dict[str, object]:
    return {"encoder": os.environ[ENCODER]} if family == "frozen" and os.environ.get(ENCODER) else {}


def default_models(labels: int) -> Models:
    """Return the families for a dataset with this many labelled rows, each with its settings."""
    if labels >= MANY_LABELS:
        return {"linear": {}, "fast": dict(_PASSES)}
    families = [each for each in DEFAULT_FAMILIES if labels < GRAPH_LABELS or each not in ("gcn", "lgc")]
    return {each: default_settings(each) for each in ["frozen"] * (labels < FROZEN_LABELS) + families}


def default_model(labels: int) -> tuple[str, dict[str, object]]:
    """Return the one family that is most often the best of those, and its settings."""
    if labels < FROZEN_LABELS:
        return "frozen", {}
    if labels >= MANY_LABELS:
        return "fast", {"teachers": ["linear"], **_PASSES}
    return "ensemble", {} if labels < GRAPH_LABELS else {"members": ["linear", "lstm"]}
