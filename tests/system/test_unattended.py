"""Faults after which a workspace must go on with no manual step."""

import shlex
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
import requests
from standardwebhooks import Webhook

from helpers import ADD_OPTIONS, NEW_EXPORT, OLD_EXPORT, write_rows
from modsift.workspace.editing import editing
from services import (
    Api,
    Receiver,
    background,
    environment,
    free_ports,
    have_ended,
    kill,
    run,
    stage_lines,
    until,
)

SECRET = "whsec_" + "a" * 32
FULL_DISK = """
import resource
from contextlib import suppress
from dvc.fs import localfs
from dvc.rwlock import rwlock
from dvc.utils.serialize import modify_yaml
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
with suppress(OSError), modify_yaml("dvc.lock"):
    pass
with suppress(OSError), rwlock(".dvc/tmp", localfs, "dvc status", ["/a"], [], False):
    pass
"""


CALLER = """
import signal
from flows import dispatch
from modsift.workspace.params import RetrainSettings
from modsift.workspace.runner.jobs import Job
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
dispatch.log = lambda: print
job = Job(stage="slow", code="", params={}, inputs={})
dispatch.run_on_worker(job, RetrainSettings(gpu_deployment="train-stage/gpu"))
"""


TWO_LOST_RUNS = """
import os
from contextlib import suppress
from uuid import UUID
from httpx import ConnectError
from flows import ending
def down(run, state):
    raise ConnectError("refused")
for number, ending.end_run in enumerate([down, down, lambda run, state: print(run.int)]):
    os.environ["PREFECT__FLOW_RUN_ID"] = str(UUID(int=number))
    with suppress(ConnectError), ending.sole_run():
        pass
"""


@pytest.fixture
def slow_stage(workspace):
    """Add a stage that lasts until it is stopped, and return a function that waits for its process."""
    stages, pid = Path("dvc.yaml"), Path("slow.pid")
    stage = "stages:\n  slow:\n    cmd: echo $$ > pid && mv pid slow.pid && exec sleep 600\n"
    stages.write_text(stages.read_text().replace("stages:\n", stage, 1))

    def started():
        until(pid.exists)
        process = psutil.Process(int(pid.read_text()))
        pid.unlink()
        return process

    return started


def command_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


@pytest.fixture
def dataset(workspace, cli):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder, (port,) = tmp_path_factory.mktemp("prefect"), free_ports(1)
    command = f"prefect server start --host 127.0.0.1 --port {port}"
    with background(command, folder, environment(folder), folder / "log") as process:
        (api := Api(port)).wait()
        api.process = process
        yield api


@pytest.fixture
def hook():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def variables(tmp_path, hook):
    return environment(tmp_path, MODSIFT_ALERT_WEBHOOK=hook.url, MODSIFT_WEBHOOK_SECRET=SECRET)


def alerts(hook):
    found = [Webhook(SECRET).verify(each.body, each.headers) for each in hook.requests]
    return [(each["type"].removeprefix("alert.retraining_"), each["data"]["message"]) for each in found]


def test_a_run_after_a_full_disk_mends_dvcs_files_and_repeats_no_work(dataset, workspace, tmp_path):
    def shell(command, fails=False):
        return run(command, workspace, environment(tmp_path), fails)

    shell("modsift run ingest@d")
    before = Path("dvc.lock").read_text()
    shell(f"python -c {shlex.quote(FULL_DISK)}")
    assert "dvc.lock" in shell("dvc status", fails=True)
    printed = shell("modsift run ingest@d 2>&1")
    assert ("rwlock was damaged" in printed, "dvc.lock was damaged" in printed) == (True, True)
    assert (stage_lines(printed)["ingest@d"], Path("dvc.lock").read_text()) == ("", before)


def test_a_held_version_and_a_failure_reach_the_webhook(dataset, workspace, api, hook, variables):
    variables["PREFECT_API_URL"] = api.url
    with editing() as params:
        params["datasets"]["d"]["gate"] = {"margin": 0.9}
    run("modsift retrain", workspace, variables)
    # Text and label have changed places, so the "unknown labels" are comments.
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT, *(row[::-1] for row in NEW_EXPORT)])
    run("modsift retrain", workspace, variables, fails=True)
    held, failed = alerts(hook)
    assert (held[0], held[1].partition(":")[0]) == ("held", "d@1 held")
    assert (failed[0], failed[1].partition(":")[0]) == ("failed", "validate@d")
    assert "zebra" not in failed[1]


def test_a_killed_retraining_leaves_no_process_and_the_next_one_ends_it(
    dataset, slow_stage, workspace, tmp_path, hook, variables
):
    Path("d.csv").unlink()  # or its stages would only take time
    with background("modsift retrain", workspace, variables, tmp_path / "log") as process:
        started = [slow_stage(), *process.children(recursive=True)]
        assert any("uvicorn" in command_of(each) for each in started)
        process.kill()
        until(lambda: have_ended(*started), 60)

    (port,) = free_ports(1)
    command, api = f"modsift schedule --port {port} --cron '0 0 29 2 *'", Api(port)
    variables["PREFECT_RUNNER_POLL_FREQUENCY"] = "1"
    with background(command, workspace, variables, log := tmp_path / "schedule.log") as process:
        api.wait()
        (deployment,) = until(lambda: api.post("deployments/filter"))
        (killed,) = api.runs("retrain", "RUNNING")
        api.post(f"deployments/{deployment['id']}/create_flow_run")
        started = [slow_stage(), *process.children(recursive=True)]
        assert [each["id"] for each in api.runs("retrain", "CRASHED")] == [killed["id"]]
        assert [message.partition(":")[0] for _, message in alerts(hook)] == [
            "The previous retraining never ended"
        ]

        process.terminate()
        until(lambda: "The retraining was stopped." in log.read_text() or have_ended(process), 60)
        for server in (each for each in started if "server" in command_of(each)):
            server.kill()  # a service manager stops it too
        assert process.wait(60) == 0
        until(lambda: have_ended(*started), 60)
    assert "Traceback" not in log.read_text().partition("Stopping.")[2]


def test_a_run_that_loses_the_server_at_its_start_is_ended_too(workspace, variables):
    assert run(f"python -c {shlex.quote(TWO_LOST_RUNS)}", workspace, variables).split() == ["0", "1"]


def test_a_schedule_outlasts_its_server_and_ends_the_runs_that_died(
    dataset, slow_stage, workspace, tmp_path, variables
):
    Path("d.csv").unlink()
    (port,) = free_ports(1)
    command, api = f"modsift schedule --port {port} --cron '0 0 29 2 *'", Api(port)
    variables |= {"PREFECT_RUNNER_POLL_FREQUENCY": "1", "PREFECT_CLIENT_MAX_RETRIES": "1"}
    with background(command, workspace, variables, log := tmp_path / "log") as process:

        def child(word):
            return next(each for each in process.children() if word in command_of(each))

        until(lambda: "To retrain now" in log.read_text())
        assert "running in this workspace already" in run(command, workspace, variables, fails=True)
        kill(child("server"))
        until(lambda: "The schedule is working again." in log.read_text())
        assert "Traceback" not in log.read_text()

        # What an outage can leave: a run that no process has, or a slot that no run has.
        (deployment,) = api.post("deployments/filter")
        trigger = f"deployments/{deployment['id']}/create_flow_run"
        lost = api.post(trigger, state={"type": "PENDING"})["id"]
        assert [each["id"] for each in until(lambda: api.runs("retrain", "CRASHED"))] == [lost]
        slot = f"{api.url}/v2/concurrency_limits/{deployment['global_concurrency_limit']['id']}"
        # Prefect can answer 503 while it is busy, and expects its clients to try again.
        until(lambda: requests.patch(slot, json={"active_slots": 1}, timeout=60).ok)
        until(lambda: requests.get(slot, timeout=60).json()["active_slots"] == 0)

        def running_tasks(id):
            running = {"state": {"type": {"any_": ["RUNNING"]}}}
            found = api.post("task_runs/filter", flow_runs={"id": {"any_": [id]}}, task_runs=running)
            return [each["name"] for each in found]

        killed = api.post(trigger)["id"]
        slow_stage()
        until(lambda: "slow" in running_tasks(killed))
        child("--multiprocessing-fork").kill()
        api.post(trigger)
        until(lambda: not running_tasks(killed))


def test_a_worker_stops_with_its_caller_and_an_outage_is_a_network_fault(
    slow_stage, workspace, tmp_path, api, variables
):
    """It ends the server, so it comes last."""
    variables |= {"PREFECT_API_URL": api.url, "PREFECT_WORKER_QUERY_SECONDS": "1"}
    flow, call = Path("flows/worker.py"), "work(Dvc(log()), job)"
    assert call in flow.read_text()
    flow.write_text(flow.read_text().replace(call, "Dvc().repro(job.stage)"))
    with ExitStack() as stack:

        def start(name, command, **more):
            return stack.enter_context(background(command, workspace, variables | more, tmp_path / name))

        start("worker", "prefect worker start --pool modsift-gpu --type process --install-policy never")
        until(lambda: api.post("work_pools/filter"))
        run("prefect --no-prompt deploy --name gpu", workspace, variables)
        first = start("first", command := f"python -u -c {shlex.quote(CALLER)}")
        stage = slow_stage()
        second = start("second", command, PREFECT_CLIENT_MAX_RETRIES="2")
        until(lambda: "AwaitingConcurrencySlot" in str(api.runs("train-stage", "SCHEDULED")))

        first.send_signal(signal.SIGINT)
        until(lambda: have_ended(stage) and api.runs("train-stage", "CANCELLED", "CRASHED"), 120)
        kill(api.process)
        second.wait(120)
    assert (
        "NetworkError: Cannot reach the Prefect server" in (tmp_path / "second").read_text().splitlines()[-1]
    )
