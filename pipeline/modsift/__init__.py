"""Moderation models trained on a community's own comments."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from modsift.config.errors import ModsiftError
from modsift.version import __version__

if TYPE_CHECKING:
    from modsift.models.bundle import Model

__all__ = ["ModsiftError", "__version__", "load"]


def load(path: str | os.PathLike[str], *, registry: str | os.PathLike[str] | None = None) -> Model:
    """Open the bundle in the folder `path`, or the reference `<dataset>@live` or `<dataset>@<version>`.

    A reference is looked up in `registry`, or else in $MODSIFT_REGISTRY, or else in the current workspace's.
    """
    from modsift.registry.shelf import load_model

    return load_model(path, registry)
