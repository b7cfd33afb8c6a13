"""The server with several workers, and with clients that are idle, slow or hostile."""

import json
import resource
import select
import shutil
import signal
import socket
import time
from contextlib import ExitStack, suppress

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from helpers import trained
from modsift.serve.connections import HEAD_SECONDS
from services import Server, background, environment, have_ended, perspective, run, serving, until

SCORE, SHORT = "/v1/score", {"texts": ["you fool"]}
HEAD = b"POST /v1/score HTTP/1.1\r\nHost: x\r\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It may open only 1,024 files, as is usual."""
    trained("fast").save((folder := tmp_path_factory.mktemp("served")) / "m")
    command = "sh -c 'ulimit -n 1024 && exec modsift serve m --port 0'"
    with background(command, folder, environment(folder), log := folder / "server.log") as process:
        yield Server(log, process)


@pytest.fixture
def connect(server):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    with ExitStack() as stack:

        def opened(sent=b""):
            client = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 60)
            with suppress(ConnectionError):
                stack.enter_context(client).sendall(sent)
            return client

        yield opened


def rest(client):
    """Return all that the server sends before it closes the connection."""
    received = b""
    with suppress(ConnectionError):
        while chunk := client.recv(1 << 16):
            received += chunk
    return received


def peak_megabytes(server):
    with open(f"/proc/{server.process.pid}/status") as file:  # noqa: PTH123
        return next(int(line.split()[1]) for line in file if line.startswith("VmHWM")) / 1000


def test_silent_connections_are_closed_and_push_out_no_real_client(server, connect):
    body = {"comment": {"text": "you fool"}, "requestedAttributes": {"TOXICITY": {}}}
    with perspective(server.url) as client:
        first = client.comments().analyze(body=body).execute()
        (kept,) = (each.sock for each in client._http.connections.values())
        silent = [connect(HEAD * (n % 2)) for n in range(1030)]
        silent += [
            connect(b"GET /health HTTP/1.1\r\n\r\n"),
            connect(HEAD + b"Content-Length: 99000000\r\n\r\n["),
        ]
        assert silent[-2].recv(1 << 16).startswith(b"HTTP/1.1 200")
        silent[-2].sendall(HEAD)
        assert server.health()["status"] == "ok"
        time.sleep(HEAD_SECONDS)
        assert [b" 413 " in rest(each) for each in silent] == [False] * 1031 + [True]
        assert client.comments().analyze(body=body).execute() == first
        assert [each.sock for each in client._http.connections.values()] == [kept]


def test_idle_connections_make_way_for_new_ones(server, connect):
    idle = []
    for _ in range(1030):
        idle.append(connect(b"HEAD /health HTTP/1.1\r\n\r\n"))
        assert idle[-1].recv(1 << 16).startswith(b"HTTP/1.1 200")
    assert (server.post(SCORE, SHORT).ok, rest(idle[0])) == (True, b"")


def test_an_endless_header_is_refused(connect):
    assert rest(connect(HEAD + b"Note: " + b"a" * 70_000)).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize(
    ("path", "field"),
    [(SCORE, "texts"), ("/v1/moderations", "input"), ("/v1alpha1/comments:analyze", "languages")],
)
def test_a_body_of_many_values_is_refused_with_little_memory(server, path, field):
    before = peak_megabytes(server)
    for values, status in [
        ({field: [1] * 490_000}, 413),
        ({field: [1] * 30_000}, 400),
        ({field: [[]] * 490_000}, 413),
        (dict.fromkeys(range(100_000), 1), 413),
    ]:
        assert server.post(path, data=json.dumps(values, separators=(",", ":"))).status_code == status
    assert peak_megabytes(server) - before < 50


def test_bodies_in_transit_have_a_bound_and_stalled_ones_lose_their_place(server, connect):
    before, request = (
        peak_megabytes(server),
        HEAD + b'Content-Length: 1000000\r\n\r\n{"texts": ["' + b"a" * 990_000,
    )
    stalled = [connect(request) for _ in range(300)]
    assert server.post(SCORE, SHORT).ok
    until(lambda: server.post(SCORE, {"texts": ["a photo " * 125] * 1000}).ok, 20)
    poll = select.poll()
    for each in stalled:
        poll.register(each, select.POLLIN)
    assert len(poll.poll(0)) > 260
    assert peak_megabytes(server) - before < 120


@pytest.mark.parametrize("character", ["a", "é", "😀"])
def test_a_full_batch_of_long_texts_is_scored(server, character):
    texts = [f"{n:03} fool ".ljust(1000, character) for n in range(1000)]
    results = server.post(SCORE, {"texts": texts}).json()["results"]
    assert [each["scores"]["ok"] for each in results] == pytest.approx(
        trained("fast").predict_proba(texts)[:, 0]
    )
    assert server.post(SCORE, {"texts": ["a" * 1_000_001]}).status_code == 413


def workers(server):
    return [each for each in server.process.children() if "--multiprocessing-fork" in each.cmdline()]


def metric(server, name):
    families = text_string_to_metric_families(server.get("/metrics").text)
    return [each.value for family in families for each in family.samples if each.name == name]


def answers(server, field):
    return {server.health()[field] for _ in range(4)}


def test_workers_share_the_port_the_metrics_and_each_new_model(tmp_path):
    trained("fast").save(tmp_path / "m")
    with serving("m", tmp_path, "--workers 2 --queue sqlite:///queue.db") as server:
        assert answers(server, "worker") == {0, 1}
        assert all(server.post(SCORE, SHORT).json()["queued"] for _ in range(9))
        assert [metric(server, "modsift_texts_total") for _ in range(2)] == [[9], [9]]

        shutil.rmtree(tmp_path / "m")
        until(lambda: metric(server, "modsift_reload_failing") == [1], 60)
        workers(server)[0].kill()
        until(
            lambda: (
                "Replacing worker" in (log := server.log.read_text())
                and "bundle" in log.split("Replacing")[-1]
            ),
            60,
        )
        assert (len(answers(server, "worker")), metric(server, "modsift_workers")) == (1, [1])
        trained("linear").save(tmp_path / "m")
        until(lambda: answers(server, "worker") == {0, 1} and answers(server, "family") == {"linear"}, 60)
        assert (metric(server, "modsift_texts_total"), metric(server, "modsift_workers")) == ([9], [2])

        (stalled := workers(server)[0]).send_signal(signal.SIGSTOP)
        time.sleep(3)
        assert len(answers(server, "worker")) == 1
        until(lambda: have_ended(stalled) and answers(server, "worker") == {0, 1}, 90)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_server(tmp_path, how):
    trained("fast").save(tmp_path / "m")
    (scratch := tmp_path / "scratch").mkdir()
    with serving("m", tmp_path, "--workers 2", TMPDIR=str(scratch)) as server:
        children = server.process.children()
        server.process.send_signal(how)
        until(lambda: have_ended(*children), 60)
        assert server.process.wait(60) == (0 if how == signal.SIGTERM else -how)
        with pytest.raises(requests.ConnectionError):
            server.health()
    assert (list(scratch.glob("modsift-*")), "Traceback" in server.log.read_text()) == ([], False)


def test_workers_that_cannot_start_give_one_error(tmp_path):
    printed = run("modsift serve absent --workers 2 --port 0", tmp_path, environment(tmp_path), fails=True)
    assert (printed.startswith("error: "), "absent" in printed, len(printed.splitlines())) == (True, True, 1)
