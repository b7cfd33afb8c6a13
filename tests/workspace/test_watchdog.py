"""What a killed process leaves running is killed too, and nothing else is."""

import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from services import have_ended, until

PARENT = """
import os, subprocess, time
from modsift.workspace.runner.watchdog import start_watchdog
def start(*command, env=None):
    print(subprocess.Popen([*command, "sleep", "600"], env=env, stdout=subprocess.DEVNULL).pid, flush=True)
"""


@pytest.fixture
def left_by():
    """Run code in a process that then gets kill -9, and return those that it printed and that still run."""
    left = []

    def run(code):
        command = [sys.executable, "-c", f"{PARENT}{code}\nos.kill(os.getpid(), 9)"]
        ended = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        assert (ended.returncode, bool(ended.stdout)) == (-9, True)
        for pid in ended.stdout.split():
            with suppress(psutil.NoSuchProcess):
                left.append(psutil.Process(int(pid)))
        return left

    yield run
    for each in left:
        with suppress(psutil.NoSuchProcess):
            each.kill()


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("start()", id="before the watchdog has looked"),
        pytest.param("time.sleep(1); start()", id="between two looks"),
        pytest.param("start('env', '-i'); time.sleep(5)", id="with no environment"),
    ],
)
def test_a_child_is_killed(left_by, code):
    left = left_by(f"start_watchdog(); {code}")
    until(lambda: have_ended(*left), 30)


def test_what_another_process_has_started_is_spared(left_by):
    with psutil.Popen(["sleep", "600"]) as stranger:
        left = left_by("watchdog = start_watchdog(); print(watchdog.pid, flush=True); start()")
        until(lambda: have_ended(*left), 30)
        is_spared = not have_ended(stranger)
        stranger.kill()
    assert is_spared
