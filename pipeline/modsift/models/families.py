"""The model families, and which of them suit a number of labels."""

import os
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from modsift.core.errors import ModsiftError, nearest, needs_extra
from modsift.models.settings import RunSettings

if TYPE_CHECKING:
    from modsift.models.protocol import BaseClassifier

FAMILIES = (
    *("linear", "lstm", "gcn", "lgc", "hgat", "cnn-gru", "transformer", "frozen", "frozen-mlp", "transfer"),
    *("ensemble", "fast", "static", "cascade"),
)
"""The families that train on a dataset."""
DEFAULT_FAMILIES = ("linear", "lstm", "gcn", "lgc", "ensemble", "fast")
POLICY = "policy"
"""The family of the bundles that fewshot/ makes."""
IMPORTED = "imported"
"""The family of the bundles that `modsift import` makes."""
ENCODER = "MODSIFT_ENCODER"
FROZEN_LABELS = 10_000
"""Below this, frozen is a default. It takes about half a minute for each thousand short texts."""
GRAPH_LABELS = 200_000
"""From here on, gcn and lgc are no defaults. They are for few labels, and each step reads the whole graph."""
MANY_LABELS = 1_000_000
"""From here on, only the two quickest families are: on a CPU, lstm would take hours."""
_PASSES = {"epochs": 2}
Models = dict[str, dict[str, object]]


def package_of(family: str) -> str:
    if family not in (*FAMILIES, POLICY, IMPORTED):
        raise ModsiftError(
            f"There is no model family '{family}'; did you mean '{nearest(family, FAMILIES)}'? "
            f"The families are {', '.join(FAMILIES)}."
        )
    return "modsift.models." + ("fewshot" if family == POLICY else family.replace("-", "_"))


def _module(family: str, name: str) -> ModuleType:
    with needs_extra("train", f"The {family} model"):
        return import_module(f"{package_of(family)}.{name}")


def stored_settings(family: str, values: Mapping[str, object], where: str) -> RunSettings:
    return _module(family, "settings").Settings.parse(values, where)


def family_settings(family: str, values: Mapping[str, object], where: str) -> RunSettings:
    """Return the settings with which a family trains. An error names `where` the values came from."""
    if family == POLICY:
        raise ModsiftError("A policy is no model of a dataset. Add one with: modsift policy add")
    if family == IMPORTED:
        raise ModsiftError(
            "An imported model joins a dataset as: modsift model add DATASET transfer --set source=DIR"
        )
    return stored_settings(family, values, where)


def family_classifier(family: str) -> "type[BaseClassifier]":
    return _module(family, "model").Classifier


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
