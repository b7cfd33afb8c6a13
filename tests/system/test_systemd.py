"""The unit of integrations/systemd/. No service manager runs it here, so its sandbox is only verified."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from helpers import ROOT
from queues import bearer
from services import Server, environment, kill, until

FOLDER = ROOT / "integrations/systemd"


@pytest.fixture
def unit(tmp_path):
    """The unit, with this modsift and with the other paths under a folder."""
    text = (FOLDER / "modsift.service").read_text()
    text = text.replace("/opt/modsift/bin", str(Path(sys.executable).parent)).replace(
        "/var/", f"{tmp_path}/var/"
    )
    (tmp_path / "modsift.service").write_text(text)
    return tmp_path / "modsift.service"


def values(file, name):
    return re.findall(rf"(?m)^{name}=(.*)$", file.read_text())


def test_systemd_finds_no_fault_and_little_exposure(unit):
    assert shutil.which("systemd-analyze"), "This test needs systemd: apt-get install systemd"
    verified = subprocess.run(
        ["systemd-analyze", "verify", unit], capture_output=True, text=True, check=False
    )
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")  # an unknown key only warns
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=20", unit]
    rated = subprocess.run(command, capture_output=True, text=True, check=False)
    assert rated.returncode == 0, rated.stdout + rated.stderr


def test_its_command_serves_keeps_keys_from_the_journal_and_stops(unit, tmp_path):
    writable = [
        tmp_path / "var" / parent / values(unit, name)[0]
        for parent, name in (("lib", "StateDirectory"), ("cache", "CacheDirectory"))
    ]
    for folder in writable:
        folder.mkdir(parents=True)
    variables = dict(each.split("=", 1) for each in values(unit, "Environment"))
    assert {"HOME", "NUMBA_CACHE_DIR", "PREFECT_HOME"} <= variables.keys()
    assert all(any(map(Path(path).is_relative_to, writable)) for path in variables.values())
    (options,), (start,) = values(FOLDER / "modsift.env", "OPTIONS"), values(unit, "ExecStart")
    command = shlex.split(start.replace("$OPTIONS", options.replace("8000", "0")))
    assert values(unit, "StandardError") == ["journal"]
    assert values(unit, "StandardOutput") == [f"append:{tmp_path}/var/log/modsift-keys"]

    keys, journal = tmp_path / "keys", tmp_path / "journal"
    with keys.open("w") as output, journal.open("w") as errors:
        where = {"cwd": values(unit, "WorkingDirectory")[0], "env": environment(tmp_path, **variables)}
        process = psutil.Popen(command, stdout=output, stderr=errors, **where)
    try:
        until(lambda: "#key=" in keys.read_text() or process.poll() is not None)
        assert process.poll() is None, journal.read_text()
        key = re.search(r"#key=(\w+)", keys.read_text())[1]
        assert Server(keys).get("/v1/review/me", headers=bearer(key)).ok
        process.terminate()
        assert process.wait(int(values(unit, "TimeoutStopSec")[0])) in (0, -15)  # both are clean to systemd
    finally:
        kill(process)
    assert "msq_" not in journal.read_text()
