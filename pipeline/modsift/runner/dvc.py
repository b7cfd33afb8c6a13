"""DVC's commands, in the forms that can run side by side in one workspace."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from modsift.config.errors import NETWORK_STATUS, ModsiftError, NetworkError
from modsift.runner import process

CACHED_ONLY = "MODSIFT_CACHED_ONLY"
"""Makes a stage refuse to run, where its result must come from the run cache."""

_CHATTER = re.compile(
    r"\s*(> modsift|git add |dvc config core|To (track|enable)|Use `dvc push`|\w+ lock file)"
)


@dataclass(frozen=True)
class Dvc:
    log: process.Log = lambda _: None
    folder: Path = Path()
    variables: Mapping[str, str] = field(default_factory=dict)
    """Defaults for the stages' environment."""

    def __call__(self, *arguments: str, transfers: bool = False, **variables: str) -> str:
        """With `transfers`, the command talks to the remote. DVC's status does not say why that failed."""

        def log(line: str) -> None:
            if not _CHATTER.match(line):
                self.log(line)

        command = ["dvc", "--wait-for-lock", *arguments]
        status, output = process.run(command, log, self.folder, {**self.variables, **variables})
        if not status:
            return output
        # A stage's own message says more than the line that DVC adds after it.
        cause = re.search(
            r"^error: (.*?)(?=\nERROR: |\Z)|^ERROR: (.*?)(?=\nHaving any troubles|\Z)",
            output,
            re.MULTILINE | re.DOTALL,
        )
        message = (cause[1] or cause[2]) if cause else f"`dvc {arguments[0]}` ended with status {status}."
        if output.endswith(f"exited with {NETWORK_STATUS}") or (transfers and "exited with" not in output):
            raise NetworkError(message)
        raise ModsiftError(message)

    def graph(self) -> dict[str, list[str]]:
        """Return each stage, with the stages whose outputs it reads."""
        parents: dict[str, list[str]] = {}
        for source, target in re.findall(
            r'^"([^"]+)"(?: -> "([^"]+)")?;$', self("dag", "--dot"), re.MULTILINE
        ):
            parents.setdefault(source, [])
            if target:
                parents.setdefault(target, []).append(source)
        return parents

    def stale(self, *targets: str) -> set[str]:
        """Return the stages that are stale already. Those below them may become so."""
        return set(json.loads(self("status", "--json", *targets).splitlines()[-1]))

    def would_run(self, stage: str) -> bool:
        return "Running stage" in Dvc(folder=self.folder)("repro", "--dry", "--single-item", stage)

    def repro(self, stage: str) -> bool:
        """Bring one stage up to date, and return whether it was stale."""
        return "didn't change, skipping" not in self("repro", "--single-item", stage)

    def locked(self) -> dict[str, Any]:
        """Return dvc.lock, read while no other DVC process is writing it."""
        from dvc.repo import Repo

        path = self.folder / "dvc.lock"
        with Repo(str(self.folder), _wait_for_lock=True) as repo, repo.lock:
            return YAML(typ="safe").load(path) if path.is_file() else {"stages": {}}
