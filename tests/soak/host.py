"""A machine that runs `modsift schedule`, with a Prefect server and S3."""

import os
import re
import shutil
from contextlib import ExitStack, chdir, suppress

import psutil

from helpers import ADD_OPTIONS, write_rows
from modsift.workspace.editing import editing
from services import Api, Seaweed, background, environment, free_ports, run, until
from soak.disk import mounted

REGISTRY = "s3://team/registry"
UNFINISHED = ("PENDING", "RUNNING", "CANCELLING")
# An outage of seconds then outlasts every retry, as one of minutes does by default.
_HURRY = {"PREFECT_CLIENT_MAX_RETRIES": "2", "PREFECT_RUNNER_POLL_FREQUENCY": "2"}
_RETRIES = {"retries": 2, "retry_seconds": 2}


def command_of(process):
    """A process that has ended has none."""
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


class Host:
    """The workspace, Prefect's and DVC's databases and the temporary files share a small disk."""

    def __init__(self, base, stack):
        self.base, self.log, self._stack = base, base / "schedule.log", stack
        self.disk = stack.enter_context(mounted(base / "disk"))
        self.workspace, self.prefect = self.disk / "ws", stack.enter_context(ExitStack())
        for folder in (base / "s3", self.disk / "tmp"):
            folder.mkdir()
        self.s3, (self._port,) = Seaweed(base / "s3"), free_ports(1)
        stack.callback(self.s3.kill)
        self.api = Api(self._port)
        self.variables = environment(
            self.disk,
            TMPDIR=str(self.disk / "tmp"),
            MODSIFT_CACHE=str(self.disk / "cache"),
            PREFECT_API_URL=self.api.url,
            PREFECT_SERVER_UI_ENABLED="false",
            PYTHONUNBUFFERED="1",
            **_HURRY,
            **self.s3.variables,
        )
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(self.s3.variables)

    def run(self, command, folder=None):
        return run(command, folder or self.workspace, self.variables)

    def install(self, rows):
        self.run("modsift init ws", self.disk)
        self.export(rows)
        self.run(f"modsift dataset add d d.csv {' '.join(ADD_OPTIONS)}")
        self.run("dvc remote modify storage url s3://team/dvc")
        with chdir(self.workspace), editing() as params:
            params.update(registry={"location": REGISTRY}, retrain=_RETRIES)
        self.s3.start()
        self.start_prefect()
        # It is never due by the clock: `trigger` stands for that.
        self.schedule = self._stack.enter_context(
            background("modsift schedule --cron '0 0 29 2 *'", self.workspace, self.variables, self.log)
        )
        (self._deployment,) = until(lambda: self.api.post("deployments/filter"))

    def start_prefect(self):
        command = f"prefect server start --host 127.0.0.1 --port {self._port}"
        self.server = self.prefect.enter_context(
            background(command, self.workspace, self.variables, self.base / "prefect.log")
        )
        self.api.wait()

    def export(self, rows):
        write_rows(self.workspace / "d.csv", [["text", "label"], *rows])

    def trigger(self):
        return Run(self, self.log.stat().st_size, f"deployments/{self._deployment['id']}/create_flow_run")

    def strays(self):
        """Return the commands that run on the small disk, other than the server and the schedule."""
        owners, found = (self.server, self.schedule), []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TMPDIR") == self.variables["TMPDIR"] and process not in owners:
                    helper = re.search(r"watchdog\.py|resource_tracker", command := command_of(process))
                    if not (helper and process.ppid() == self.schedule.pid):
                        found.append(command)
        return found

    def keep_evidence(self):
        """The small disk goes with the test."""
        shutil.copytree(self.disk, self.base / "disk-copy", symlinks=True, ignore_dangling_symlinks=True)


class Run:
    """One scheduled retraining. It is followed by its process and its log, since Prefect may be down."""

    def __init__(self, host, offset, path):
        self._host, self._offset = host, offset
        self.id = host.api.post(path)["id"]
        self.process = until(self._started)

    def _started(self):
        assert self._host.schedule.poll() is None, "`modsift schedule` has ended"
        state = self.state()
        assert state["type"] in ("SCHEDULED", *UNFINISHED), f"the run never started: {state['message']}"
        children = self._host.schedule.children()
        return next((each for each in children if "multiprocessing-fork" in command_of(each)), None)

    def state(self):
        return self._host.api.post("flow_runs/filter", flow_runs={"id": {"any_": [self.id]}})[0]["state"]

    def is_over(self):
        return not command_of(self.process)

    def finished_steps(self):
        with self._host.log.open("rb") as file:
            file.seek(self._offset)
            return set(re.findall(r"Task run '(\w+)\S*' - Finished", file.read().decode(errors="replace")))
