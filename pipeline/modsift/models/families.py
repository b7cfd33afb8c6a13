"""The model families, and which of them suit a number of labels."""

import os
from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from modsift.core.errors import ModsiftError, nearest, needs_extra
from modsift.models.protocol import BaseClassifier, Fitted, TrainingData
from modsift.models.settings import IMPORTED, POLICY, RunSettings


class Home(NamedTuple):
    """Where a family is, under models/. It is imported on first use, since some load torch or SciPy."""

    model: str
    """The module with its settings and its `Classifier`."""
    training: str = ""
    """The module with its `fit`, if it trains on a dataset."""
    settings: str = "Settings"


HOMES = {
    "linear": Home("linear.model", "linear.training"),
    "lstm": Home("recurrent.model", "recurrent.training", "LstmSettings"),
    "gcn": Home("graph.gcn", "graph.gcn_training"),
    "lgc": Home("graph.lgc", "graph.lgc_training"),
    "hgat": Home("graph.hgat", "graph.hgat_training"),
    "cnn-gru": Home("recurrent.model", "recurrent.training", "CnnGruSettings"),
    "transformer": Home("transformer.model", "transformer.training"),
    "compact": Home("transformer.model", "transformer.training", "CompactSettings"),
    "frozen": Home("frozen.model", "frozen.training"),
    "frozen-mlp": Home("frozen.model", "frozen.mlp_training", "MlpSettings"),
    "transfer": Home("frozen.transfer", "frozen.transfer"),
    "ensemble": Home("ensemble", "ensemble"),
    "fast": Home("students.fast", "students.fast_training"),
    "static": Home("students.static", "students.static_training"),
    "cascade": Home("cascade", "cascade"),
    IMPORTED: Home("transformer.imported"),
    POLICY: Home("policy.model"),
}
FAMILIES = tuple(family for family, home in HOMES.items() if home.training)
"""The families that train on a dataset."""
DEFAULT_FAMILIES = ("linear", "lstm", "gcn", "lgc", "ensemble", "fast")
"""Those of the papers, with their baseline, their ensemble and its student. `--models papers` names them."""
PAPERS, ENCODER = "papers", "MODSIFT_ENCODER"
NEURAL_LABELS = 1000
"""Below this, a network that starts from nothing is far behind frozen."""
FROZEN_LABELS = 10_000
"""Below this, frozen is a default. It takes about a quarter of a minute for each thousand short texts."""
GRAPH_LABELS = 200_000
"""From here on, gcn is no member of the ensemble, since each of its steps reads the whole graph."""
MANY_LABELS = 1_000_000
"""From here on, only the two quickest families are: on a CPU, lstm would take hours."""
_PASSES = {"epochs": 2}
Models = dict[str, dict[str, object]]


def _home(family: str) -> Home:
    if family not in HOMES:
        raise ModsiftError(
            f"There is no model family '{family}'; did you mean '{nearest(family, FAMILIES)}'? "
            f"The families are {', '.join(FAMILIES)}."
        )
    return HOMES[family]


def _imported(family: str, module: str) -> ModuleType:
    with needs_extra("train", f"The {family} model"):
        return import_module(f"modsift.models.{module}")


def settings_class(family: str) -> type[RunSettings]:
    home = _home(family)
    return getattr(_imported(family, home.model), home.settings)


def stored_settings(family: str, values: Mapping[str, object], where: str) -> RunSettings:
    return settings_class(family).parse(values, where)


def family_settings(family: str, values: Mapping[str, object], where: str) -> RunSettings:
    """Return the settings with which a family trains. An error names `where` the values came from."""
    if family == POLICY:
        raise ModsiftError("A policy is no model of a dataset. Add one with: modsift policy add")
    if family == IMPORTED:
        raise ModsiftError(
            "An imported model joins a dataset as: modsift model add DATASET transfer --set source=DIR"
        )
    return stored_settings(family, values, where)


def family_classifier(family: str) -> type[BaseClassifier]:
    return _imported(family, _home(family).model).Classifier


def family_training(family: str) -> Callable[[Any, TrainingData], Fitted]:
    """Return the function that trains a family, from its settings and the data."""
    return _imported(family, _home(family).training).fit


def default_settings(family: str) -> dict[str, object]:
    """An encoder that the environment names takes the place of the built-in model, scores and all."""
    encoder = os.environ.get(ENCODER)
    return {"encoder": encoder, "prior": None} if family == "frozen" and encoder else {}


def default_models(labels: int) -> Models:
    """Return the families that can win with this many labelled rows, and a quick one to serve."""
    if labels >= MANY_LABELS:
        return {"linear": {}, "fast": dict(_PASSES)}
    if labels < NEURAL_LABELS:
        families = ["frozen", "linear"]
    elif labels < FROZEN_LABELS:
        families = ["frozen", "linear", "lstm", "ensemble", "fast"]
    elif labels < GRAPH_LABELS:
        families = ["linear", "lstm", "gcn", "ensemble", "fast"]
    else:
        families = ["linear", "lstm", "ensemble", "fast"]
    return {each: default_settings(each) for each in families}


def default_model(labels: int) -> tuple[str, dict[str, object]]:
    """Return the one family that is most often the best of those, and its settings."""
    if labels < FROZEN_LABELS:
        return "frozen", {}
    if labels >= MANY_LABELS:
        return "fast", {"teachers": ["linear"], **_PASSES}
    return "ensemble", {
        "members": [each for each in default_models(labels) if each not in ("ensemble", "fast")]
    }
