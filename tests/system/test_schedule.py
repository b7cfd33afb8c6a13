"""`modsift schedule`, with no server to set up."""

import shutil
from contextlib import chdir

import psutil

import modsift
from helpers import FIRST, OLD_EXPORT, PROBE, ROOT, write_rows
from services import Api, background, environment, free_ports, run, until


def test_one_command_retrains_on_a_schedule_until_it_is_stopped(workspace, tmp_path):
    variables = environment(tmp_path, PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS="2")
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    run(
        "modsift dataset add d d.csv --text text --label label --positive rude --models linear",
        workspace,
        variables,
    )
    assert "error: --cron" in run("modsift schedule --cron daily", workspace, variables, fails=True)

    (port,) = free_ports(1)
    command = f"modsift schedule --port {port} --cron '* * * * *'"
    with background(command, workspace, variables, tmp_path / "log") as process:
        (api := Api(port)).wait()
        assert until(lambda: api.runs("retrain", "COMPLETED", "FAILED"))[0]["state_type"] == "COMPLETED"
        assert modsift.load("d@live").predict(PROBE) == FIRST
        started = process.children(recursive=True)
        process.terminate()
        assert psutil.wait_procs([process, *started], timeout=60)[1] == []


def test_each_workspace_has_a_deployment_of_its_own_and_keeps_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from flows.schedule import deployment_name

    def name_in(folder):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        with chdir(tmp_path / folder):
            return deployment_name()

    first = name_in("forum-1")
    shutil.copytree(tmp_path / "forum-1", tmp_path / "copy/forum-1")
    assert len({first, name_in("forum_1"), name_in("copy/forum-1")}) == 3
    assert name_in("forum-1") == first
    shutil.rmtree(tmp_path / "forum-1")  # as on another machine, at the same path
    assert name_in("forum-1") != first
