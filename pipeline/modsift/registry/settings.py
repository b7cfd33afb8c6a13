"""Settings of the registry and its gate."""

import os
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt

from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath
from modsift.core.settings import PARAMS, Seed, Settings, Share, read_yaml
from modsift.core.urls import check_location

LOCATION = "MODSIFT_REGISTRY"
DEFAULT_FLOOR = 0.2


class RegistrySettings(Settings):
    location: Annotated[str, AfterValidator(check_location)] = "registry"


class GateSettings(Settings):
    margin: float = Field(0, ge=0, lt=1)
    confidence: float = Field(0.95, ge=0.5, lt=1)
    min_rows: PositiveInt = 30
    min_precision: Share | dict[str, Share] = DEFAULT_FLOOR
    min_recall: Share | dict[str, Share] = DEFAULT_FLOOR
    bootstrap_samples: PositiveInt = 2000
    seed: Seed = 0


def registry_location(given: StrPath | None = None) -> str:
    """Return the location that is given, or else that of $MODSIFT_REGISTRY or of the current workspace."""
    location = given or os.environ.get(LOCATION)
    if location:
        return RegistrySettings.parse({"location": os.fspath(location)}, "The registry").location
    if not PARAMS.is_file():
        raise ModsiftError(
            f"Which registry? Run this in a workspace, or set {LOCATION} to its folder or URL."
        )
    return RegistrySettings.parse(read_yaml(PARAMS).get("registry", {}), f"{PARAMS}: registry").location
