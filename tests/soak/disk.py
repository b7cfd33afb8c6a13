"""A small file system that only this process and its children see."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from threading import Event, Thread

_INSIDE = "MODSIFT_SOAK_NAMESPACE"
UNSHARE = ["unshare", "--map-root-user", "--mount"]
MEGABYTES = 256


def enter_namespace():
    """Start again in a mount namespace, so that no root is needed and no mount outlives the test."""
    if os.environ.pop(_INSIDE, None) == str(os.getpid()):
        return
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        sys.exit(f"error: the soak test needs Linux, where `{' '.join(UNSHARE)}` is allowed.")
    os.execvpe(
        "unshare", [*UNSHARE, sys.executable, *sys.orig_argv[1:]], os.environ | {_INSIDE: str(os.getpid())}
    )


@contextmanager
def mounted(folder):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={MEGABYTES}m", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(folder):
    """Take all the space, and any that is freed, as a runaway log does."""
    assert folder.is_mount() and shutil.disk_usage(folder).total == MEGABYTES << 20, "not the small disk"
    filler, stop = folder / "filler", Event()

    def fill():
        with filler.open("ab", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))

    def keep_full():
        while not stop.wait(0.05):
            fill()

    fill()
    (thread := Thread(target=keep_full)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        filler.unlink()
