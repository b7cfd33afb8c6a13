"""Adds the empty files that a workspace of release 0.1.0 depends on, so that the source tree need not."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ReleasedPaths(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = Path(self.root, "pipeline/modsift")
        lines = (package / "compat/released_paths.txt").read_text(encoding="utf-8").splitlines()
        for name in (line for line in lines if not line.startswith("#")):
            # An editable install runs from the source tree, where git ignores these files.
            path = (package if version == "editable" else Path(self.root, "build/released")) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            if version != "editable":
                build_data["force_include"][str(path)] = f"modsift/{name}"
