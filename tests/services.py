"""Commands and servers that a test starts, on loopback, and always stops."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import psutil
import requests
from requests.adapters import HTTPAdapter, Retry

KEYS = {"AWS_ACCESS_KEY_ID": "dummy-access-key", "AWS_SECRET_ACCESS_KEY": "dummy-secret-key"}


def environment(home, **variables):
    """Return an environment that reaches none of the user's own servers, settings or credentials."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "AWS_"))}
    own.pop("MODSIFT_API_KEY", None)
    own.pop("MODSIFT_REGISTRY", None)
    own.pop("MODSIFT_ALERT_WEBHOOK", None)
    return own | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_SITE_CACHE_DIR": str(home / "dvc-site"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "DO_NOT_TRACK": "1",
        "PREFECT_HOME": str(home / "prefect"),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        **variables,
    }


def run(command, folder, variables, fails=False):
    """Return what a shell command printed; its errors too if it is meant to fail."""
    result = subprocess.run(
        command, shell=True, cwd=folder, env=variables, capture_output=True, text=True, timeout=600
    )
    assert bool(result.returncode) == fails, result.stdout + result.stderr
    return result.stdout + result.stderr * fails


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if result := condition():
                return result
        time.sleep(0.2)
    raise TimeoutError(condition)


def have_ended(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def kill(process):
    """kill -9 a process and all that it started."""
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@contextmanager
def background(command, folder, variables, log):
    with log.open("a") as file:
        process = psutil.Popen(shlex.split(command), cwd=folder, env=variables, stdout=file, stderr=file)
    try:
        yield process
    finally:
        kill(process)


class PostgreSQL:
    """A server in `folder`, with the user `team`."""

    PASSWORD = "sesame@4/2"

    def __init__(self, folder):
        found = shutil.which("postgres")
        assert found, "This test needs PostgreSQL on PATH. Run: make test-system"
        self._programs, self._folder, (self.port,) = Path(found).resolve().parent, folder, free_ports(1)
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        self._databases = count()
        Path(folder, "password").write_text(self.PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        self._call("initdb -U team --pwfile=password --auth=scram-sha-256 -E UTF8 --locale=C.UTF-8 --no-sync")

    def _call(self, command):
        program, *words = shlex.split(command)
        words = [self._programs / program, "-D", "data", *words]
        subprocess.run(words, cwd=self._folder, user=self._user, check=True, timeout=120)

    def start(self):
        self._call(f"""pg_ctl -l log -o "-h 127.0.0.1 -p {self.port} -k ''" start""")

    def kill(self):
        self._call("pg_ctl -m immediate stop")

    def processes(self):
        main = psutil.Process(int(Path(self._folder, "data/postmaster.pid").read_text().split()[0]))
        return [main, *main.children()]

    def connect(self):
        import psycopg

        login = {"user": "team", "password": self.PASSWORD, "dbname": "postgres"}
        return psycopg.connect(host="127.0.0.1", port=self.port, autocommit=True, **login)

    def new_database(self):
        with self.connect() as connection:
            connection.execute(f"create database {(name := f'queue_{next(self._databases)}')}")
        return f"postgresql://team@127.0.0.1:{self.port}/{name}"


class Seaweed:
    """An S3 server with the bucket `team`, which checks credentials."""

    def __init__(self, folder):
        self.folder, self._running = folder, ExitStack()
        key, secret = KEYS.values()
        user = {
            "name": "team",
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Admin"],
        }
        reader = {
            "name": "reader",
            "credentials": [{"accessKey": "dummy-reader-key", "secretKey": secret}],
            "actions": ["Read"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [user, reader]}))
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        self.ports = dict(zip(names, free_ports(len(names)), strict=True))
        (empty := folder / "empty").touch()
        self.variables = KEYS | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.ports['s3.port']}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(empty),
            "AWS_SHARED_CREDENTIALS_FILE": str(empty),
            "AWS_MAX_ATTEMPTS": "1",
        }

    def start(self):
        import boto3

        command = (
            f"weed server -s3 -dir={self.folder} -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none "
            "-master.telemetry=false -volume.max=32 -volume.minFreeSpace=0 "
            "-s3.config=s3.json -s3.port.iceberg=0 "
        ) + " ".join(f"-{name}={port}" for name, port in self.ports.items())
        self._running.enter_context(
            background(command, self.folder, environment(self.folder), self.folder / "log")
        )
        self.client = boto3.client("s3")
        until(self._ready)

    def _ready(self):
        from botocore.exceptions import BotoCoreError, ClientError

        with suppress(BotoCoreError, ClientError):
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="team")
            return self.put("ready", b"ready")

    def put(self, key, content):
        return self.client.put_object(Bucket="team", Key=key, Body=content)

    def kill(self):
        self._running.close()


class Receiver:
    """A site that takes POST requests, and answers each with `status`."""

    def __init__(self):
        self.status, self.reply, self.requests, receiver = 204, b"", [], self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = self.rfile.read(int(self.headers["Content-Length"])), receiver.status
                receiver.requests.append(
                    SimpleNamespace(path=self.path, headers=dict(self.headers), body=body, status=status)
                )
                self.send_response(status)
                self.end_headers()
                self.wfile.write(receiver.reply)

            do_PUT = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Api:
    """A Prefect server's REST API."""

    def __init__(self, port):
        self.url, self._session = f"http://127.0.0.1:{port}/api", requests.Session()
        # The server answers 503 while its SQLite file is locked.
        busy = Retry(10, backoff_factor=0.1, status_forcelist=[503], allowed_methods=None)
        self._session.mount("http://", HTTPAdapter(max_retries=busy))

    def wait(self):
        until(lambda: requests.get(f"{self.url}/health", timeout=30).ok)

    def post(self, path, **body):
        response = self._session.post(f"{self.url}/{path}", json=body, timeout=60)
        response.raise_for_status()
        return response.json()

    def runs(self, flow, *states):
        return self.post(
            "flow_runs/filter",
            flows={"name": {"any_": [flow]}},
            flow_runs={"state": {"type": {"any_": states}}},
            sort="EXPECTED_START_TIME_ASC",
        )

    def artifacts(self):
        return {each["key"]: each["data"] for each in self.post("artifacts/latest/filter")}


def stages_run(printed):
    """Return the stages whose commands DVC says it ran, without the one that every change reruns."""
    return set(re.findall(r"^Running stage '(.+)':", printed, re.MULTILINE)) - {"configure"}


def trained_models(stages):
    return {stage.removeprefix("train@sample-") for stage in stages if stage.startswith("train@")}


def stage_lines(printed):
    """Return what `modsift run` says of each stage."""
    return dict(re.findall(r"^([\w@-]+) +(?:[\d.]+ s  |cached|done)(.*)$", printed, re.MULTILINE))


class Workspace:
    """One that `modsift init` made from a wheel, installed outside the checkout."""

    def __init__(self, base):
        self.folder, self.package = base / "ws", base / "site/modsift"
        self.environment = environment(base, PYTHONPATH=str(base / "site"))

    def run(self, command, folder=None, fails=False, **variables):
        return run(command, folder or self.folder, self.environment | variables, fails)

    def repro(self):
        return stages_run(self.run("dvc repro"))

    def modsift_run(self, *targets):
        """Return the stages that `modsift run` has a line for, without the one that every change reruns."""
        return stage_lines(self.run(" ".join(["modsift run", *targets]))).keys() - {"configure"}

    def edit(self, old, new):
        """Change params.yaml by hand."""
        text = (self.folder / "params.yaml").read_text()
        assert old in text
        (self.folder / "params.yaml").write_text(text.replace(old, new))

    def stale(self):
        return set(json.loads(self.run("dvc status --json")))

    def metrics(self, dataset="sample"):
        return json.loads((self.folder / f"reports/{dataset}/metrics.json").read_text())


class Server:
    """A running `modsift serve`."""

    def __init__(self, log, process=None, key=None):
        self.log, self.process, self._key = log, process, key
        self.url = until(lambda: re.search(r"http://\S+|error: .*", log.read_text()), 60)[0]
        assert self.url.startswith("http://127.0.0.1:"), self.url

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=60, **options)

    def post(self, path, body=None, **options):
        return requests.post(self.url + path, json=body, timeout=60, **options)

    def health(self, prefix=""):
        return self.get(f"{prefix}/health", params={"key": self._key}).json()

    def metrics(self):
        reply = self.get("/metrics", params={"key": self._key})
        reply.raise_for_status()
        return reply.text


@contextmanager
def serving(model, folder, options="", **variables):
    named = f"'{model}'" if model else ""
    command, log = f"modsift serve {named} --port 0 --reload-seconds 0.05 {options}", folder / "server.log"
    log.unlink(missing_ok=True)
    key = re.search(r"--api-key (\S+)", options)
    with background(command, folder, environment(folder, **variables), log) as process:
        yield Server(log, process, key[1] if key else variables.get("MODSIFT_API_KEY"))


def perspective(url, key="any"):
    """Return Google's own client."""
    from googleapiclient import discovery

    document = f"{url}/$discovery/rest?version=v1alpha1"
    return discovery.build(
        "commentanalyzer", "v1alpha1", developerKey=key, discoveryServiceUrl=document, static_discovery=False
    )
