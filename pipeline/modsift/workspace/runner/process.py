"""Running a command whose output goes to a log."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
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


def run(
    command: Sequence[str], log: Log, folder: Path, variables: Mapping[str, str], terminal: bool = False
) -> tuple[int, str]:
    """Pass each line of standard output to `log` as it comes, and return the status and standard error.

    With `terminal`, standard error stays the user's, so that progress bars show.
    """
    import psutil

    with (
        TemporaryFile("w+", encoding="utf-8", errors="replace") as errors,
        subprocess.Popen(
            command,
            cwd=folder,
            env={**variables} | environment() | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if terminal else errors,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in filter(None, map(str.rstrip, process.stdout or ())):
                log(line)
        except BaseException:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                each.kill()
            raise
        process.wait()
        errors.seek(0)
        return process.returncode, redact(errors.read().strip())
