"""The model families. Each is a folder with `settings.Settings` and `model.Classifier`."""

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
