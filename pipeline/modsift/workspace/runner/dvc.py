"""DVC's commands, in the forms that can run side by side in one workspace."""

import json
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from modsift.core.errors import PRIVATE, ModsiftError, NetworkError, needs_extra
from modsift.workspace.runner import process
from modsift.workspace.runner.events import CACHED_ONLY, ERRORS, EVENTS, Event, NotCachedError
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
    variables: Mapping[str, str] = field(default_factory=dict)
    """Defaults for the stages' environment."""
    watch: Callable[[Event], None] | None = None
    """Is given the stages' events in place of `log`, for a user who may see their data and progress bars."""
    _before: dict[str, object] = field(default_factory=dict)

    def __call__(self, *arguments: str, transfers: bool = False, **variables: str) -> str:
        """Return DVC's standard output. With `transfers`, a failure of DVC's own may be the network's."""
        lines, failures = list[str](), list[ModsiftError]()

        def read(line: str) -> None:
            event = Event.parse(line)
            if not event:
                lines.append(line)
            elif event.kind in ERRORS:
                where = f"{event.stage} failed. " if self.watch else ""  # a flow's task has its name
                failures.append(ERRORS[event.kind](where + process.redact(event.text)))
            elif self.watch:
                self.watch(event)
            else:
                self.log(process.redact(event.text) if event.kind == "log" else f"Ran in {event.text} s.")

        variables = {**self.variables, **variables, EVENTS: "1", **({} if self.watch else {PRIVATE: "1"})}
        terminal = bool(self.watch) and sys.stderr.isatty()
        status, errors = process.run(
            ["dvc", "--wait-for-lock", *arguments], read, self.folder, variables, terminal
        )
        for line in errors.splitlines():
            self.log(line)
        if failures:
            raise failures[0]
        if status:
            message = (
                "\n".join(errors.splitlines()[-10:]) or f"`dvc {arguments[0]}` ended with status {status}."
            )
            raise (NetworkError if transfers else ModsiftError)(message)
        return "\n".join(lines)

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
        """Return whether the stage's command must run. If the run cache has its result, that is restored."""
        try:
            Dvc(folder=self.folder, _before=self._before).repro(stage, **{CACHED_ONLY: "1"})
        except NotCachedError:
            return True
        return False

    def repro(self, stage: str, **variables: str) -> bool:
        """Bring one stage up to date, and return whether its entry in dvc.lock has changed."""
        before = self._before.setdefault(stage, self.locked()["stages"].get(stage))
        self("repro", "--single-item", stage, transfers=False, **variables)
        return self.locked()["stages"].get(stage) != before

    def locked(self) -> Lock:
        """Return dvc.lock, read while no other DVC process is writing it."""
        from dvc.repo import Repo

        with Repo(str(self.folder), _wait_for_lock=True) as repo, repo.lock:
            return read_lock(self.folder)
