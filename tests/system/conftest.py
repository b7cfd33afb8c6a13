import os
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from helpers import trained
from services import Seaweed, serving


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


@pytest.fixture
def world(database, tmp_path):
    """A server with a review queue."""
    trained("linear").save(tmp_path / "m")
    with serving("m", tmp_path, f"--queue {database.url} --api-key open-sesame") as server:
        yield SimpleNamespace(server=server, database=database)
