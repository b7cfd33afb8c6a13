"""A process that kills whatever its parent leaves running, which a parent that is killed cannot do.

An orphan has no link to its parent. So the watchdog knows one by a mark that it has inherited in its
environment, or else, since a program may clear that, by having seen it while the parent lived.
"""

import os
import subprocess
import sys
import time
from collections.abc import MutableMapping
from contextlib import suppress
from uuid import uuid4

import psutil

POLL_SECONDS = 0.25


def start_watchdog(variables: MutableMapping[str, str] = os.environ) -> subprocess.Popen[bytes]:
    """Watch this process id, even across an exec, and mark the `variables` that its children will have."""
    mark = f"MODSIFT_WATCHED_{uuid4().hex}"
    watchdog = subprocess.Popen(
        # -P, or the modules beside this file would hide others
        [sys.executable, "-P", __file__, str(os.getpid()), mark],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to the parent's group
    )
    variables[mark] = "1"
    return watchdog


def _marked(mark: str) -> set[psutil.Process]:
    return {each for each in psutil.process_iter(["environ"]) if mark in (each.info["environ"] or ())}


def _kill(processes: set[psutil.Process]) -> None:
    found = set(processes)
    for each in processes:
        with suppress(psutil.Error):
            found.update(each.children(recursive=True))
    for each in found - {psutil.Process()}:
        with suppress(psutil.Error):
            each.kill()  # psutil refuses if another process has taken the id


def _watch(parent: int, mark: str) -> None:
    seen: set[psutil.Process] = set()
    while os.getppid() == parent:
        with suppress(psutil.Error):
            seen = {each for each in seen if each.is_running()}
            seen.update(psutil.Process(parent).children(recursive=True))
        time.sleep(POLL_SECONDS)
    _kill(seen)
    # One may start another while it is being found.
    killed: set[psutil.Process] = set()
    while left := _marked(mark) - killed:
        _kill(left)
        killed |= left
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), sys.argv[2])
