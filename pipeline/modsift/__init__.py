"""Moderation models trained on a community's own comments."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from modsift.config.errors import ModsiftError
from modsift.version import __version__

if TYPE_CHECKING:
    from modsift.models.bundle import Model

__all__ = ["ModsiftError", "__version__", "load"]


def load(path: str | os.PathLike[str]) -> Model:
    """Open the bundle in the folder `path`."""
    from modsift.models.bundle import Model

    return Model.load(path)
