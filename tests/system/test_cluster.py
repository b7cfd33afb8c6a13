"""A Prefect server, two workers in separate workspaces, and S3, set up as docs/retraining.md says.

The tests share that installation, and each leaves it with the same live model or a better one.
"""

import json
import re
import sqlite3
import time
from contextlib import ExitStack, chdir, closing, contextmanager
from datetime import UTC, datetime

import pytest
import requests

import modsift
from helpers import FIRST, NEW_EXPORT, OLD_EXPORT, PROBE, SECOND, as_csv, shuffle_training_labels, write_rows
from modsift.registry.models import ModelRegistry
from modsift.workspace.editing import editing
from services import Api, background, environment, free_ports, kill, run, until

REGISTRY = "s3://team/registry"
ENDED = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
OPTIONS = "--text text --label label --positive rude"


class Cluster:
    def __init__(self, base, s3, stack):
        self.base, self.s3, self.stack = base, s3, stack
        self.cpu, self.gpu = base / "cpu", base / "gpu"
        (self.port,) = free_ports(1)
        self.api = Api(self.port)
        self.variables = environment(
            base,
            PREFECT_API_URL=self.api.url,
            PREFECT_WORKER_QUERY_SECONDS="1",
            PREFECT_WORKER_HEARTBEAT_SECONDS="2",
            PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS="2",
            **s3.variables,
        )

    def run(self, command, folder=None):
        return run(command, folder or self.cpu, self.variables)

    def start(self, name, command, folder):
        return self.stack.enter_context(
            background(command, folder, self.variables, self.base / f"{name}.log")
        )

    def worker(self, name):
        command = f"prefect worker start --pool modsift-{name} --type process --install-policy never"
        process = self.start(name, command, self.base / name)
        until(lambda: requests.get(f"{self.api.url}/work_pools/modsift-{name}", timeout=30).ok)
        return process

    @contextmanager
    def settings(self):
        with chdir(self.cpu), editing() as document:
            yield document

    def upload(self, rows):
        self.s3.put("exports/all.csv", as_csv(rows))

    def trigger(self):
        (deployment,) = self.api.post("deployments/filter", deployments={"name": {"any_": ["scheduled"]}})
        return self.api.post(f"deployments/{deployment['id']}/create_flow_run")["id"]

    def ended(self, id):
        return until(lambda: [each for each in self.api.runs("retrain", *ENDED) if each["id"] == id], 400)[0][
            "state"
        ]

    def tasks(self, id):
        """Return the tasks of a run that has ended, once the server has recorded them."""

        def read():
            found = self.api.post("task_runs/filter", flow_runs={"id": {"any_": [id]}})
            tasks = {each["name"]: each for each in found}
            return tasks if tasks.get("publish@forum", {}).get("state_type") == "COMPLETED" else None

        return until(read)

    def retrain(self, expected="COMPLETED"):
        state = self.ended(id := self.trigger())
        assert state["type"] == expected, state["message"]
        return state["message"], self.tasks(id)

    def live(self):
        return modsift.load("forum@live", registry=REGISTRY).predict(PROBE)

    def index(self):
        return ModelRegistry("forum", REGISTRY).index()


@pytest.fixture(scope="module")
def cluster(s3, tmp_path_factory):
    with ExitStack() as stack:
        site = Cluster(tmp_path_factory.mktemp("cluster"), s3, stack)
        site.run("modsift init cpu", site.base)
        site.start("server", f"prefect server start --host 127.0.0.1 --port {site.port}", site.cpu)
        site.upload(OLD_EXPORT)
        site.run("dvc remote modify storage url s3://team/dvc")
        site.run(f"modsift dataset add forum s3://team/exports/ {OPTIONS} --models lstm")
        with site.settings() as params:
            params["registry"] = {"location": REGISTRY}
            params["compute"] = {"checkpoint_seconds": 0}
            params["retrain"] = {
                "gpu_deployment": "train-stage/gpu",
                "worker_wait_seconds": 40,
                "retry_seconds": 2,
            }
        site.run("git -c user.name=test -c user.email=test@localhost commit -am forum && git clone . ../gpu")
        site.run("modsift link", site.gpu)
        site.api.wait()
        site.worker("cpu")
        site.gpu_worker = site.worker("gpu")
        site.run("prefect --no-prompt deploy --all")
        # One firing, soon; the next is a day away.
        soon = datetime.fromtimestamp(time.time() + 15, UTC)
        site.run(
            "prefect deployment schedule create retrain/scheduled --replace --accept-yes "
            f"--cron '{soon.minute} {soon.hour} * * * {soon.second}'"
        )
        (site.first,) = until(lambda: site.api.runs("retrain", *ENDED), 400)
        yield site


def test_a_schedule_fires_trains_on_the_other_worker_publishes_and_promotes(cluster):
    assert cluster.first["state_type"] == "COMPLETED", cluster.first["state"]["message"]
    assert cluster.first["auto_scheduled"]
    stages = set(cluster.run("dvc stage list --name-only").split())
    assert stages | {"gate@forum", "push", "publish@forum"} <= set(cluster.tasks(cluster.first["id"]))

    (job,) = cluster.api.runs("train-stage", *ENDED)
    assert (job["work_pool_name"], job["state_type"]) == ("modsift-gpu", "COMPLETED")
    assert ["Training on 1" in (cluster.base / f"{name}.log").read_text() for name in ("cpu", "gpu")] == [
        False,
        True,
    ]
    assert set(json.loads(cluster.run("dvc status --json"))) == {"fetch@forum"}
    assert cluster.live() == FIRST

    artifacts = cluster.api.artifacts()
    assert [row["model"] for row in json.loads(artifacts["metrics-forum"])] == ["lstm", "majority"]
    assert {"removed", "reviewed"} <= json.loads(artifacts["metrics-forum"])[0].keys()
    assert "lowest" in artifacts["curves-forum"]
    assert "validation passed" in artifacts["validation-forum"]
    assert "version 1 promoted" in artifacts["summary-forum"]
    assert cluster.run("git rev-parse HEAD").strip() in artifacts["summary-forum"]
    assert (
        re.search(r"validated/forum`: `(\S+)`", artifacts["summary-forum"])[1]
        in (cluster.cpu / "dvc.lock").read_text()
    )


def test_a_run_with_no_change_trains_nothing_and_none_overlaps_it(cluster):
    def record():
        return (
            (cluster.cpu / "dvc.lock").read_text(),
            cluster.index(),
            len(cluster.api.runs("train-stage", *ENDED)),
        )

    before, first = record(), cluster.trigger()
    until(lambda: cluster.api.runs("retrain", "PENDING", "RUNNING"))
    assert list(cluster.base.glob("prefect/concurrency_leases/*-*.json")), "the lease must outlive the server"
    second = cluster.trigger()
    assert [cluster.ended(id)["type"] for id in (first, second)] == ["COMPLETED", "CANCELLED"]
    assert record() == before


def test_shuffled_labels_are_held(cluster):
    live = cluster.index().live
    cluster.upload(shuffle_training_labels(OLD_EXPORT + NEW_EXPORT))
    cluster.retrain()
    assert (cluster.index().live, cluster.index().decisions[-1].action) == (live, "held")
    assert "is not above the margin" in cluster.api.artifacts()["summary-forum"]


def test_a_worker_with_other_code_refuses(cluster):
    cluster.upload(OLD_EXPORT + NEW_EXPORT[1:])
    with (cluster.gpu / "dvc.yaml").open("a") as file:
        file.write("# changed\n")
    try:
        message, tasks = cluster.retrain("FAILED")
    finally:
        cluster.run("git checkout dvc.yaml", cluster.gpu)
    assert "The worker refuses train@forum-lstm" in message
    assert tasks["train@forum-lstm"]["run_count"] == 1


def test_the_trials_of_a_search_train_on_the_other_worker(cluster):
    printed = cluster.run("modsift tune forum lstm --trials 2 2>&1")
    assert ("Trial 2/2" in printed, "Training on 1" in printed) == (True, False)
    trials = json.loads((cluster.cpu / ".modsift/studies/forum-lstm.json").read_text())["trials"]
    assert [(each["state"], bool(each["losses"])) for each in trials] == [("done", True)] * 2
    jobs = [each for each in cluster.api.runs("train-stage", *ENDED) if each["parameters"]["job"]["trial"]]
    assert [each["work_pool_name"] for each in jobs] == ["modsift-gpu"] * 2
    assert all(re.fullmatch("[0-9a-f]{32}", each["state"]["message"]) for each in jobs)


def test_a_dead_worker_fails_the_run_and_its_successor_resumes_and_promotes(cluster):
    cluster.upload(OLD_EXPORT + NEW_EXPORT)
    with cluster.settings() as params:
        params["datasets"]["forum"]["models"] = {"lstm": {"epochs": 40, "patience": 0}}
        params["retrain"]["worker_wait_seconds"] = 20
    id = cluster.trigger()
    until(lambda: list(cluster.gpu.glob(".modsift/jobs/*/.modsift/checkpoints/*/*.ckpt")))
    kill(cluster.gpu_worker)
    assert "The worker stopped responding" in cluster.ended(id)["message"]
    assert cluster.live() == FIRST

    message, _ = cluster.retrain("FAILED")
    assert "No live worker took the stage (waited 20 s" in message

    with cluster.settings() as params:
        params["retrain"]["worker_wait_seconds"] = 40
    cluster.gpu_worker = cluster.worker("gpu")
    cluster.retrain()
    assert "resuming from the checkpoint" in (cluster.base / "gpu.log").read_text()
    assert cluster.live() == SECOND
    assert "a notable shift" in cluster.api.artifacts()["summary-forum"]


def test_a_network_fault_is_retried(cluster):
    with cluster.settings() as params:
        params["retrain"]["retries"] = 6
    log = cluster.base / "cpu.log"
    start = len(log.read_text())
    cluster.s3.kill()
    id = cluster.trigger()
    until(lambda: "Retry 1/6" in log.read_text()[start:])
    cluster.s3.start()
    assert cluster.ended(id)["type"] == "COMPLETED"
    assert cluster.tasks(id)["fetch@forum"]["run_count"] > 1


def test_a_broken_file_stops_at_validation_and_no_other_dataset(cluster):
    live = cluster.index().live
    # Text and label have changed places, so the "unknown labels" are comments.
    cluster.upload(OLD_EXPORT + [row[::-1] for row in NEW_EXPORT])
    write_rows(cluster.cpu / "other.csv", [["text", "label"], *OLD_EXPORT])
    cluster.run(f"modsift dataset add other other.csv {OPTIONS} --models linear")
    message, tasks = cluster.retrain("FAILED")
    assert message.startswith("validate@forum: ")
    assert tasks["validate@forum"]["run_count"] == 1
    below = [tasks[f"preprocess@{name}"] for name in ("forum", "other")]
    assert [(each["state_name"], each["run_count"]) for each in below] == [("NotReady", 0), ("Completed", 1)]
    assert "validation failed" in cluster.api.artifacts()["validation-forum"]
    assert (cluster.index().live, ModelRegistry("other", REGISTRY).index().live) == (live, 1)


def test_prefect_holds_no_comment_and_no_credential(cluster):
    with closing(sqlite3.connect(cluster.base / "prefect/prefect.db")) as database:
        stored = "\n".join(database.iterdump())
    assert "Training on 1" in stored
    for path in [*cluster.base.glob("*.log"), cluster.cpu / "params.yaml"]:
        stored += path.read_text()
    # Prefect names runs at random, and may pick 'fascinating-zebra'.
    assert re.findall(".{0,80}(?:(?<![a-z]-)zebra|dummy-access-key|dummy-secret-key).{0,80}", stored) == []
