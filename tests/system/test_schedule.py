"""`modsift schedule`, with no server to set up."""

import psutil

import modsift
from helpers import FIRST, OLD_EXPORT, PROBE, write_rows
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
