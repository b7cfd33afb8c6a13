"""Adds the placeholders that a workspace of release 0.1.0 depends on. Git ignores them."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_PLACEHOLDER = "# The dvc.yaml of release 0.1.0 depends on this path. DVC warns of a file that is empty.\n"


class ReleasedPaths(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = Path(self.root, "pipeline/modsift")
        lines = (package / "compat/released_paths.txt").read_text(encoding="utf-8").splitlines()
        for name in (line for line in lines if not line.startswith("#")):
            # A checkout of that release may have left the folder, with a __pycache__ in it.
            path = package / name / "placeholder" if (package / name).is_dir() else package / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_PLACEHOLDER, encoding="utf-8")
            build_data["artifacts"].append(f"/{path.relative_to(self.root).as_posix()}")
