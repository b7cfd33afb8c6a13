"""DVC's commands, each in a process of its own, in the forms that can run side by side."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from modsift.core.errors import ModsiftError, NetworkError, needs_extra
from modsift.workspace.runner import process
from modsift.workspace.runner.events import CACHED_ONLY, Listener, NotCachedError
from modsift.workspace.runner.owed import OWED

Lock = dict[str, Any]
"""The content of dvc.lock."""


def read_lock(folder: Path = Path()) -> Lock:
    path = folder / "dvc.lock"
    return (path.is_file() and YAML(typ="safe").load(path)) or {"stages": {}}


@dataclass(frozen=True)
class Dvc:
    log: process.Log = lambda _: None
    folder: Path = Path()

    def __call__(self, *arguments: str, transfers: bool = False, **variables: str) -> str:
        """Return DVC's standard output. With `transfers`, a failure of DVC's own may be the network's."""
        listener, command = Listener(self.log), ["dvc", "--wait-for-lock", *arguments]
        ended = process.run(command, listener.read, self.folder, variables | listener.variables)
        listener.finish(f"dvc {arguments[0]}", *ended, NetworkError if transfers else ModsiftError)
        return "\n".join(listener.output)

    def repair(self) -> None:
        """Undo what a full disk or a kill did to DVC's own files."""
        with needs_extra("train", "Running the pipeline"):
            from modsift.workspace.runner.repair import repair
        repair(self.folder)

    def push(self, *arguments: str) -> None:
        if (self.folder / OWED).exists():
            # A push to a folder that is not mounted would make one, which could then confirm the erasure.
            raise ModsiftError(f"Nothing is pushed until the erasure in {OWED} is complete.")
        self("push", *arguments, transfers=True)

    def stale(self, *targets: str) -> set[str]:
        """Return the stages that are stale already. Those below them may become so."""
        return set(json.loads(self("status", "--json", *targets).splitlines()[-1]))

    def would_run(self, stage: str) -> bool:
        """Return whether the stage's command must run. If the run cache has its result, that is restored."""
        try:
            Dvc(folder=self.folder).repro(stage, **{CACHED_ONLY: "1"})
        except NotCachedError:
            return True
        return False

    def repro(self, stage: str, **variables: str) -> None:
        self("repro", "--single-item", stage, transfers=False, **variables)

    def locked(self) -> Lock:
        """Return dvc.lock, read while no other DVC process is writing it."""
        from dvc.repo import Repo

        with Repo(str(self.folder), _wait_for_lock=True) as repo, repo.lock:
            return read_lock(self.folder)
