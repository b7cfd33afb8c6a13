"""The flow that rescores a history, inside a retraining and alone, on a real Prefect server."""

import json
from pathlib import Path

import modsift
from helpers import NEW_EXPORT, OLD_EXPORT, PROBE, SECOND, read_csv, write_rows
from modsift.workspace.editing import editing
from services import Api, Receiver, background, environment, free_ports, run

HISTORY = [["id", "text"], *([n, text] for n, (text, _) in enumerate(NEW_EXPORT))]
SECRET = "whsec_" + "a" * 32


def test_a_promotion_outlasts_a_failed_rescoring_which_alerts_and_is_resumed(workspace, tmp_path, cli, train):
    train(OLD_EXPORT)
    write_rows("history.csv", HISTORY)
    with editing() as params:
        params["datasets"]["d"]["history"] = {"source": "history.csv", "id": "id"}
    cli("rescore", "d", "--no-prefect")
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT, *NEW_EXPORT])
    write_rows("history.csv", HISTORY[1:])  # with no header, the error would list a comment as a column

    (port,) = free_ports(1)
    api, server = Api(port), f"prefect server start --host 127.0.0.1 --port {port}"
    with background(server, workspace, environment(tmp_path), tmp_path / "log"), Receiver() as hook:
        variables = environment(
            tmp_path, PREFECT_API_URL=api.url, MODSIFT_ALERT_WEBHOOK=hook.url, MODSIFT_WEBHOOK_SECRET=SECRET
        )
        api.wait()
        run("modsift retrain", workspace, variables, fails=True)
        assert modsift.load("d@live").predict(PROBE) == SECOND
        assert "version 2 promoted" in api.artifacts()["summary-d"]
        assert "rescoring failed" in api.artifacts()["history-d"]
        assert "no column" in run("modsift rescore d", workspace, variables, fails=True)
        alerts = [json.loads(each.body) for each in hook.requests]
        assert [(each["type"], each["data"]["message"].partition(":")[0]) for each in alerts] == [
            ("alert.retraining_failed", "rescore@d")
        ] * 2

        write_rows("history.csv", HISTORY)
        run("modsift rescore d", workspace, variables)
        texts = [text for _, text in HISTORY[1:]]
        before, after = (modsift.load(f"d@{version}").predict(texts) for version in (1, 2))
        expected = [
            str(n) for n, pair in enumerate(zip(before, after, strict=True)) if pair == ("ok", "flagged")
        ]
        changes = read_csv("data/rescored/d/current/changes.csv")
        assert [row["id"] for row in changes if row["change"] == "newly flagged"] == expected != []
        assert f"Newly flagged\\: {len(expected)}\n" in api.artifacts()["history-d"]

        runs = api.runs("rescore", "COMPLETED", "FAILED")
        assert [bool(each["parent_task_run_id"]) for each in runs] == [True, False, False]
        received = [api.post(f"{kind}/filter") for kind in ("logs", "artifacts", "task_runs", "flow_runs")]
        assert "zebra" not in json.dumps([received, alerts])
    assert "rescored" not in run("git status --short --untracked-files=all", Path(), variables)
    assert "Also left to you: the scored history in data/rescored/d" in cli("erase", "d", "--gone", "--yes")
