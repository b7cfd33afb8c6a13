"""The identity of the code that runs."""

import hashlib
from pathlib import Path

from modsift.config.files import sha256

PACKAGE = Path(__file__).resolve().parents[1]
_CODE = (".py", ".txt", ".html", ".css", ".js")


def code_hash(package: Path = PACKAGE) -> str:
    """Return a hash that a checkout shares with a wheel built from it, which adds only the template."""
    names = sorted(path.relative_to(package) for path in package.rglob("*") if path.suffix in _CODE)
    listing = [
        f"{name.as_posix()} {sha256(package / name)}" for name in names if "template" not in name.parts
    ]
    return hashlib.sha256("\n".join(listing).encode()).hexdigest()
