"""`modsift predict --ray` on a real cluster of two nodes."""

import json
import runpy
import socket
from collections import Counter
from contextlib import ExitStack
from ipaddress import ip_address
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from helpers import OLD_EXPORT, ROOT, write_rows
from modsift.batch.predict import CHUNK_ROWS
from services import background, environment, run, until

local_cluster = runpy.run_path(str(ROOT / "benchmarks/ray_cluster.py"))["local_cluster"]
MODEL, PARTS = ROOT / "tests/stored/format-4/lstm", 12

# Every Python process of a node starts with this. It shuts the node out of the job's files, logs what the
# node does, and holds an actor at its third part for as long as the test keeps a file for that node.
HOOK = """
import json, os, sys, time
node, base, parts = os.environ["NODE"], os.environ["BASE"], []

def log(event):
    with open(f"{base}/events", "a") as file:
        print(json.dumps([node, os.getpid(), event]), file=file)

def hook(event, arguments):
    if event == "open" and str(arguments[0]).startswith((f"{base}/job", os.environ["MODEL"])):
        raise PermissionError(arguments[0])
    if event == "pickle.find_class" and arguments == ("modsift.bundle.model", "Model"):
        if os.path.exists(f"{base}/broken"):
            raise ModuleNotFoundError("No module named 'onnxruntime'")
        log("model")
    if event == "pickle.find_class" and arguments[1] == "Part":
        log("part")
        parts.append(1)
        while len(parts) == 3 and os.path.exists(f"{base}/hold-{node}"):
            time.sleep(0.1)

sys.addaudithook(hook)
"""


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    base = tmp_path_factory.mktemp("ray")
    (base / "sitecustomize.py").write_text(HOOK)
    (job := base / "job").mkdir()
    rows = ([n, f"{OLD_EXPORT[n % 600][0]} {n}"] for n in range(PARTS * CHUNK_ROWS - 1))
    write_rows(job / "in.csv", [["id", "text"], *rows, ["=1+1", "Спасибо"]])
    path = ":".join(filter(None, [str(base), environment(base).get("PYTHONPATH")]))
    shared = {"PYTHONPATH": path, "BASE": str(base), "MODEL": str(MODEL)}
    command = f"modsift predict '{MODEL}' in.csv --band -o out.csv"
    printed, expected = run(command, job, environment(base)), (job / "out.csv").read_bytes()
    before = psutil.Process().children(recursive=True)
    with local_cluster(shared | {"NODE": "head"}, shared | {"NODE": "worker"}) as cluster:
        command += f" --ray {cluster.address}"
        yield SimpleNamespace(
            cluster=cluster, base=base, command=command, printed=printed, expected=expected, before=before
        )


@pytest.fixture(autouse=True)
def _job(ray, monkeypatch):
    monkeypatch.chdir(ray.base / "job")
    (ray.base / "events").write_text("")
    Path("out.csv").unlink(missing_ok=True)


def events(ray, kind):
    """Return how often each process of each node did this."""
    logged = map(json.loads, (ray.base / "events").read_text().split("\n")[:-1])
    return Counter((node, process) for node, process, event in logged if event == kind)


def start_and_hold(ray, stack):
    """Start the job, and return it once each node has finished two parts and is in the middle of a third."""
    for node in ("head", "worker"):
        (hold := ray.base / f"hold-{node}").touch()
        stack.callback(hold.unlink, missing_ok=True)
    (log := ray.base / "log").write_text("")
    job = stack.enter_context(background(ray.command, ".", environment(ray.base), log))
    until(lambda: job.poll() is not None or list(events(ray, "part").values()) == [3, 3])
    assert job.poll() is None, log.read_text()
    return job


def test_the_cluster_listens_on_loopback_only(ray):
    own = set(psutil.Process().children(recursive=True)).difference(ray.before)
    listening = [
        ip_address(each.laddr.ip.removeprefix("::ffff:"))
        for each in psutil.net_connections("tcp")
        if each.status == psutil.CONN_LISTEN and each.pid in {process.pid for process in own}
    ]
    assert listening
    assert [each for each in listening if not each.is_loopback] == []


@pytest.mark.parametrize(
    ("address", "message"), [("ray://127.0.0.1:{}", "HOST:PORT"), ("127.0.0.1:{}", "Cannot join")]
)
def test_a_wrong_address_is_refused(ray, address, message):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = address.format(closed.getsockname()[1])
        printed = run(
            ray.command.replace(ray.cluster.address, address), ".", environment(ray.base), fails=True
        )
    assert message in printed
    assert "Traceback" not in printed


def test_a_node_that_cannot_load_the_model_is_reported_without_a_traceback(ray):
    (broken := ray.base / "broken").touch()
    try:
        printed = run(ray.command, ".", environment(ray.base), fails=True)
    finally:
        broken.unlink()
    assert "No module named 'onnxruntime'" in printed
    assert "Traceback" not in printed
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_a_killed_job_resumes_and_each_actor_loads_the_model_once(ray):
    with ExitStack() as stack:
        start_and_hold(ray, stack)
        until(lambda: len(list(Path(".out.csv.parts").glob("*.arrow"))) == 4)
    assert not Path("out.csv").exists()
    killed = events(ray, "model").keys()
    printed = run(ray.command, ".", environment(ray.base))
    assert (
        printed.replace(f"Resumed: an earlier run had scored {4 * CHUNK_ROWS:,} of them.\n", "")
        == ray.printed
    )
    assert Path("out.csv").read_bytes() == ray.expected
    assert sum(count for actor, count in events(ray, "part").items() if actor not in killed) == PARTS - 4
    assert set(events(ray, "model").values()) == {1}


def test_the_job_outlives_a_node(ray):
    """This comes last, since the cluster has one node afterwards."""
    with ExitStack() as stack:
        job = start_and_hold(ray, stack)
        (worker,) = ray.cluster.worker_nodes
        ray.cluster.remove_node(worker, allow_graceful=False)
        (ray.base / "hold-head").unlink()
        assert job.wait(240) == 0, (ray.base / "log").read_text()
    assert Path("out.csv").read_bytes() == ray.expected
    assert sum(count for (node, _), count in events(ray, "part").items() if node == "head") >= PARTS - 2
