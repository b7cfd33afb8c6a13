"""Running a command whose output goes to a log."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

Log = Callable[[str], None]

_SECRET_NAME = re.compile(r"ACCESS_KEY|API_KEY|AUTH_STRING|SECRET|TOKEN$|PASSWORD|WEBHOOK")


def redact(line: str) -> str:
    """Hide the login in any URL, and the credentials in this process's environment."""
    for name, value in os.environ.items():
        if len(value) >= 6 and _SECRET_NAME.search(name):
            line = line.replace(value, "***")
    return re.sub(r"(?<=://)[^/\s]+@", "***@", line)


def environment() -> dict[str, str]:
    """Return the environment in which `dvc` and `modsift` are this Python's, activated or not."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
    return os.environ | {"PATH": path, "DO_NOT_TRACK": "1"}


def kill_descendants(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for each in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                each.kill()


class Process:
    """With `terminal`, its standard error stays the user's, so that progress bars show."""

    def __init__(
        self, command: Sequence[str], folder: Path, variables: Mapping[str, str], terminal: bool = False
    ) -> None:
        self._errors, self._errors_read = TemporaryFile("a+b"), 0  # noqa: SIM115 (`end` closes it)
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env={**variables} | environment() | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if terminal else self._errors,
            encoding="utf-8",
            errors="replace",
        )

    def send(self, line: str) -> None:
        with suppress(BrokenPipeError):  # it has ended, and `end` says how
            print(line, file=self._process.stdin, flush=True)

    def close_input(self) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def lines(self) -> Iterator[str]:
        """Yield standard output as it comes."""
        return filter(None, map(str.rstrip, self._process.stdout or ()))

    def errors(self) -> str:
        """Return the standard error that has come since the last call."""
        self._errors.seek(self._errors_read)
        new = self._errors.read()
        self._errors_read += len(new)
        return redact(new.decode("utf-8", "replace").strip())

    def end(self) -> tuple[int, str]:
        """Wait, and return the status and the rest of standard error."""
        self.close_input()
        with self._errors, self._process:
            return self._process.wait(), self.errors()

    def kill(self) -> None:
        kill_descendants(self._process.pid)
        self._process.kill()


def run(command: Sequence[str], log: Log, folder: Path, variables: Mapping[str, str]) -> tuple[int, str]:
    """Pass each line of standard output to `log` as it comes, and return the status and standard error."""
    process = Process(command, folder, variables)
    process.close_input()
    try:
        for line in process.lines():
            log(line)
    except BaseException:
        process.kill()
        process.end()
        raise
    return process.end()
