"""Moderation models trained on a community's own comments."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING

from modsift.core.errors import ModsiftError, needs_extra
from modsift.version import __version__

if TYPE_CHECKING:
    from modsift.api.estimator import Classifier
    from modsift.api.evaluating import evaluate
    from modsift.api.importing import import_model
    from modsift.api.training import train
    from modsift.bundle.model import Model
    from modsift.core.files import StrPath
    from modsift.evaluation.metrics import Metrics
    from modsift.workspace.workspace import Workspace

__all__ = [
    "Classifier",
    "Metrics",
    "Model",
    "ModsiftError",
    "Workspace",
    "__version__",
    "evaluate",
    "import_model",
    "load",
    "train",
]

# As it loads, ONNX Runtime would store an id for this machine and start to report to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "Classifier": "api.estimator",
    "Metrics": "evaluation.metrics",
    "Model": "bundle.model",
    "Workspace": "workspace.workspace",
    "evaluate": "api.evaluating",
    "import_model": "api.importing",
    "train": "api.training",
}


def __getattr__(name: str) -> object:
    """Import a public name on its first use, so that scoring loads nothing of training."""
    if name not in _HOMES:
        raise AttributeError(f"module 'modsift' has no attribute '{name}'")
    try:
        with needs_extra("train", f"modsift.{name}"):
            return getattr(import_module(f"modsift.{_HOMES[name]}"), name)
    except ModsiftError as error:
        message = str(error)

    def unavailable(*_: object, **__: object) -> None:
        raise ModsiftError(message)

    return unavailable  # so that `from modsift import *` works in the base install


def load(path: StrPath, *, registry: StrPath | None = None) -> Model:
    """Open the bundle in the folder `path`, or the reference `<dataset>@live` or `<dataset>@<version>`.

    "builtin" is the model that comes with the package. A folder of that name is "./builtin".
    A reference is looked up in `registry`, or else in $MODSIFT_REGISTRY, or else in the current workspace's.
    """
    from modsift.registry.models import load_model

    return load_model(path, registry)
