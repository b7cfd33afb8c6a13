"""The name of the model that comes with the package, and where it lies."""

from pathlib import Path

from modsift.core.files import StrPath

BUILTIN = "builtin"
"""A folder of that name is ./builtin."""


def bundle_path(name: StrPath) -> Path:
    """Return the folder of the bundle that a user names."""
    return Path(__file__).parents[1] / "models" / "transformer" / BUILTIN if name == BUILTIN else Path(name)
