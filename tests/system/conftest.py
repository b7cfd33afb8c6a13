import json
import os
import shutil
from contextlib import ExitStack, suppress

import boto3
import pytest
from botocore.exceptions import BotoCoreError, ClientError
from playwright.sync_api import sync_playwright

from services import background, environment, free_ports, until

KEYS = {"AWS_ACCESS_KEY_ID": "dummy-access-key", "AWS_SECRET_ACCESS_KEY": "dummy-secret-key"}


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
        with suppress(BotoCoreError, ClientError):
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="team")
            return self.put("ready", b"ready")

    def put(self, key, content):
        return self.client.put_object(Bucket="team", Key=key, Body=content)

    def kill(self):
        self._running.close()


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    assert shutil.which("weed"), "These tests need SeaweedFS's `weed` on PATH. Run: make test-system"
    server = Seaweed(tmp_path_factory.mktemp("s3"))
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in server.variables.items():
            patch.setenv(name, value)
        stack.callback(server.kill)
        server.start()
        yield server


@pytest.fixture
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "These tests need Chromium or Chrome on PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()
