"""`dvc repro` in this process, for stages that run side by side.

DVC still decides what is stale, restores what its run cache has, and writes dvc.lock. It is not safe for
threads, so one thread at a time is inside it. A thread leaves it while its stage's command runs.
"""

import logging
import re
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.reproduce import collect_stages, get_active_graph, plan_repro
from dvc.stage import run as dvc_run
from scmrepo.exceptions import SCMError

from modsift.core.errors import ModsiftError
from modsift.workspace.runner.events import Listener
from modsift.workspace.runner.parsing import parsing_once
from modsift.workspace.runner.process import redact
from modsift.workspace.runner.workers import Workers

_OURS = re.compile(r"modsift (link|configure|stage \w+ [\w-]+)")
# Each stage has every core, as under `dvc repro`, since the number of threads can change a model's last
# digits. Threads that spin while they wait would then take the cores from the stage beside them.
_SHARING = {"GOMP_SPINCOUNT": "2000", "OPENBLAS_THREAD_TIMEOUT": "16"}
_WRITING_SHARE = 0.03
"""DVC writes all of dvc.lock to add one stage, so that may take only this share of a run's time."""


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (DvcException, SCMError) as error:
        causes = [str(each) for each in (error, error.__cause__) if each]
        raise ModsiftError(redact(": ".join(causes))) from None


class Repro:
    def __init__(self, repo: Repo, targets: Sequence[str], workers: Workers) -> None:
        self._repo, self._workers, self._turn = repo, workers, threading.Lock()
        with _explained(), repo.lock:
            graph = get_active_graph(repo.index.graph)
            wanted = collect_stages(repo, targets) if targets else _own_stages(repo)
            self._stages = {each.addressing: each for each in plan_repro(graph, wanted)}
        self.graph = {
            name: [parent.addressing for parent in graph.successors(stage)]
            for name, stage in self._stages.items()
        }
        """Each stage, in the order of `dvc repro`, with those whose outputs it reads."""
        self._listeners, self._unfinished = dict[str, Listener](), set[str]()
        self._unrecorded, self._record_at = list[Any](), 0.0

    def _run_command(self, stage: Any, **_: object) -> None:
        """DVC calls this once it has let go of the repository's lock."""
        listener = self._listeners[stage.addressing]
        variables = {"DVC_ROOT": self._repo.root_dir, "DVC_STAGE": stage.addressing}
        listener.has_run = True
        self._turn.release()
        try:
            for command in dvc_run._enforce_cmd_list(stage.cmd):
                if _OURS.fullmatch(command) and Path(stage.wdir).samefile("."):
                    self._workers.run(command.split()[1:], listener, variables)
                else:
                    words = dvc_run._make_cmd(dvc_run.get_executable(), command)
                    self._workers.run_other(words, Path(stage.wdir), listener, variables)
        finally:
            self._turn.acquire()

    def is_stale(self, name: str) -> bool:
        with self._turn, _explained(), self._repo.lock:
            return name in self._unfinished or bool(self._stages[name].changed())

    def stage(self, name: str, listener: Listener) -> bool:
        """Bring a stage up to date once its parents are, and return whether it was stale."""
        stage = self._stages[name]
        with self._turn, _explained(), self._repo.lock:
            self._listeners[name] = listener
            # A try that failed has left the new hashes of its inputs in `stage`.
            is_retry = name in self._unfinished
            self._unfinished.add(name)
            if was_stale := bool(stage.reproduce(force=is_retry)):
                self._unrecorded.append(stage)
            self._unfinished.remove(name)
        if time.monotonic() > self._record_at:
            self.record()
        return was_stale

    def record(self) -> None:
        """Bring dvc.lock up to date. If a run is killed before that, the run cache has the results."""
        with self._turn, _explained(), self._repo.lock:
            start = time.monotonic()
            for _, (first, *others) in groupby(self._unrecorded, lambda stage: stage.path):
                first.dvcfile.dump_stages([first, *others], update_pipeline=False)
            if self._unrecorded:
                self._unrecorded, self._record_at = [], start + (time.monotonic() - start) / _WRITING_SHARE

    def stop(self) -> None:
        """End the workers, and any command that still runs."""
        self._workers.close()


def _own_stages(repo: Repo) -> list[Any]:
    """Return those of the workspace's dvc.yaml, from the index, which has read that file already."""
    own = Path("dvc.yaml").resolve()
    return [stage for stage in repo.index.stages if Path(stage.path).resolve() == own]


def _is_news(record: logging.LogRecord) -> bool:
    """A family that has no curve leaves its folder empty, and DVC would warn of that."""
    return not re.fullmatch(r"'reports/[\w-]+/curves/[\w-]+' is empty\.", record.getMessage())


@contextmanager
def reproducing(targets: Sequence[str] = (), shows_progress: bool = False) -> Iterator[Repro]:
    """Yield the stages that the targets need, by default all. Whatever still runs at the end is killed."""
    logger, workers = logging.getLogger("dvc"), Workers(_SHARING, shows_progress and sys.stderr.isatty())
    with _explained():
        repo = Repo(_wait_for_lock=True)
    level = logger.level
    logger.setLevel(logging.WARNING)
    logger.getChild("output").addFilter(_is_news)
    try:
        with parsing_once():
            repro = Repro(repo, targets, workers)
            with repo.scm_context(quiet=True), patch.object(dvc_run, "cmd_run", repro._run_command):
                try:
                    yield repro
                finally:
                    repro.stop()
                    repro.record()
    finally:
        logger.setLevel(level)
        repo.close()
