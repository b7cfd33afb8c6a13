"""A process that kills whatever its parent leaves running, which a parent that is killed cannot do."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

POLL_SECONDS = 0.25


def start_watchdog() -> subprocess.Popen[bytes]:
    """It watches this process id, so it outlasts an exec."""
    return subprocess.Popen(
        [sys.executable, "-P", __file__, str(os.getpid())],  # -P, or the modules beside it would hide others
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to the parent's group
    )


def _watch(parent: int) -> None:
    # An orphan has no link to its parent, so the descendants are noted while the parent lives.
    known: set[psutil.Process] = set()
    while os.getppid() == parent:
        with suppress(psutil.Error):
            known = {each for each in known if each.is_running()}
            known.update(psutil.Process(parent).children(recursive=True))
        time.sleep(POLL_SECONDS)
    for each in list(known):
        with suppress(psutil.Error):
            known.update(each.children(recursive=True))
    for each in known - {psutil.Process()}:
        with suppress(psutil.Error):
            each.kill()  # psutil refuses if another process has taken the id


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
