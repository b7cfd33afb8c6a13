"""Processes that run one stage after another, so that Python and the libraries start once."""

import json
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from modsift.workspace.runner.events import READY, Listener
from modsift.workspace.runner.process import Process


class Workers:
    """Each thread that calls `run` gets a process to itself."""

    def __init__(self, variables: Mapping[str, str], terminal: bool) -> None:
        self._variables, self._terminal = variables, terminal
        self._idle, self._busy = list[Process](), set[Process]()
        self._lock, self._is_closed = threading.Lock(), False

    def _take(self, command: Sequence[str] | None, folder: Path, variables: Mapping[str, str]) -> Process:
        with self._lock:
            if self._is_closed:
                raise InterruptedError("The run was stopped.")
            if not command and self._idle:
                process = self._idle.pop()
            else:
                variables = {**self._variables, **variables}
                process = Process(command or ["modsift", "stages"], folder, variables, self._terminal)
            self._busy.add(process)
            return process

    def _follow(self, process: Process, listener: Listener, name: str) -> None:
        for line in process.lines():
            if line == READY:
                listener.finish(name, 0, process.errors())
                with self._lock:
                    self._busy.discard(process)
                    self._idle.append(process)
                return
            listener.read(line)
        with self._lock:
            self._busy.discard(process)
        listener.finish(name, *process.end())

    def run(self, arguments: Sequence[str], listener: Listener, variables: Mapping[str, str]) -> None:
        """Do as `modsift ARGUMENTS` does."""
        process = self._take(None, Path(), listener.variables)
        process.send(json.dumps([arguments, variables]))
        self._follow(process, listener, f"modsift {' '.join(arguments)}")

    def run_other(
        self, command: Sequence[str], folder: Path, listener: Listener, variables: Mapping[str, str]
    ) -> None:
        """Run a command of the user's, in a process of its own."""
        process = self._take(command, folder, {**listener.variables, **variables})
        process.close_input()
        self._follow(process, listener, command[-1])

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._busy:
                process.kill()
            for process in self._idle:
                process.close_input()
            while self._idle:
                self._idle.pop().end()
