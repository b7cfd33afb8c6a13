"""The model families. Each is a folder with `settings.Settings` and `model.Classifier`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from modsift.config.base import NO_FILE
from modsift.config.errors import ModsiftError, nearest, needs_extra
from modsift.config.layout import PARAMS, STUDENT, TEACHER
from modsift.config.params import Run, folder_of
from modsift.models.base.run_settings import RunSettings

if TYPE_CHECKING:
    from modsift.models.base.protocol import Classifier

FAMILIES = ("linear", "lstm", "gcn", "lgc", "hgat", "cnn-gru", "transformer", "ensemble", "fast")
"""Those that train on a dataset."""
DEFAULT_FAMILIES = ("linear", "lstm", "gcn", "lgc", "ensemble", "fast")
"""See the guide in docs/models.md."""
POLICY = "policy"


def _module(family: str, name: str) -> Any:
    if family not in (*FAMILIES, POLICY):
        raise ModsiftError(
            f"There is no model family '{family}'; did you mean '{nearest(family, FAMILIES)}'? "
            f"The families are {', '.join(FAMILIES)}."
        )
    with needs_extra("train", f"The {family} model"):
        return import_module(f"modsift.models.{folder_of(family)}.{name}")


def trainable(family: str) -> str:
    if family == POLICY:
        raise ModsiftError("A policy is no model of a dataset. Add one with: modsift policy add")
    return family


def family_settings(family: str, values: dict[str, Any], where: str) -> RunSettings:
    return _module(family, "settings").Settings.parse(values, where)


def family_classifier(family: str) -> "type[Classifier]":
    return _module(family, "model").Classifier


def run_settings(key: str, run: Run) -> RunSettings:
    """Return a run's settings, having checked that DVC tracks all that they read."""
    settings = family_settings(trainable(run.family), run.settings, f"{PARAMS}: runs.{key}.settings")
    for name, value in tracked(run.family, settings).items():
        if getattr(run, name) != value:
            raise ModsiftError(
                f"{PARAMS}: runs.{key}: set '{name}: {value}', "
                "so that DVC retrains the model when its inputs change."
            )
    return settings


def tracked(family: str, settings: RunSettings) -> dict[str, str]:
    """Return the keys of a run from which dvc.yaml takes its dependencies and outputs."""
    role = STUDENT if settings.needs() == TEACHER else TEACHER
    watch = settings.watch() or NO_FILE
    return {"code": folder_of(family), "needs": settings.needs(), "watch": watch, "role": role}
