"""A fresh install of the serve extra scores with the built-in model, outside the checkout and offline."""

import re
import select
import shutil
import socket
import sys
from zipfile import ZipFile

import pytest
from ruamel.yaml import YAML

from helpers import ROOT, read_csv, write_rows
from services import Server, background, environment, perspective, run, serving

SIX = ["TOXICITY", "SEVERE_TOXICITY", "IDENTITY_ATTACK", "INSULT", "PROFANITY", "THREAT"]
RUDE, FINE = "You are a **stupid** idiot.", "Thank you for the clear guide."
LOAD = f"""
import importlib.util, sys, modsift
assert modsift.__file__.startswith(sys.prefix) and not importlib.util.find_spec("torch")
print(*modsift.load("builtin").actions([{FINE!r}]))
"""


def pip(venv, words):
    command = f"'{sys.executable}' -m pip --python bin/python install --no-compile {words}"
    run(command, venv, environment(venv, PYTHONPATH=""))


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    """The tests share its dependencies, and each installs the package again from its own source."""
    folder = tmp_path_factory.mktemp("venv")
    run(f"'{sys.executable}' -m venv --without-pip .", folder, environment(folder))
    pip(folder, f"-c '{ROOT}/constraints.txt' '{wheel}[serve]'")
    return folder


@pytest.fixture
def offline(venv, tmp_path):
    """The variables of a user with an empty home, whose proxy answers nobody, and must hear from nobody."""
    (home := tmp_path / "home").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {f"{kind}_proxy": url for kind in ("http", "https", "all")} | {"no_proxy": ""}
        yield {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            **dict.fromkeys(["HOME", "XDG_CACHE_HOME", "HF_HOME", "MODSIFT_CACHE"], str(home)),
            "PATH": str(venv / "bin"),
            "PYTHONPATH": "",
        }
        assert select.select([proxy], [], [], 0)[0] == []
    assert list(home.iterdir()) == []


@pytest.fixture
def git_url(tmp_path_factory):
    """What is committed, in a repository of its own: pip's clone of a shallow checkout never ends."""
    if not (ROOT / ".git").exists():
        pytest.skip("A source archive has no repository.")
    folder = tmp_path_factory.mktemp("repository")
    commit = "git init && git add -A && git -c user.name=test -c user.email=test@localhost commit -m all"
    run(f"git -C '{ROOT}' archive HEAD | tar -x && {commit}", folder, environment(folder))
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_it_serves_loads_and_predicts(source, request, venv, offline, tmp_path):
    pip(venv, f"--no-deps --force-reinstall '{request.getfixturevalue(source)}'")

    with serving(None, tmp_path, **offline) as server, perspective(server.url) as client:
        body = {"comment": {"text": RUDE}, "requestedAttributes": {name: {} for name in SIX}}
        scores = client.comments().analyze(body=body).execute()["attributeScores"]
    assert list(scores) == SIX
    assert scores["INSULT"]["summaryScore"]["value"] > 0.5

    (tmp_path / "load.py").write_text(LOAD)
    write_rows(tmp_path / "comments.csv", [["text"], [RUDE], [FINE]])
    command = "python load.py && modsift predict builtin comments.csv -o scored.csv"
    assert run(command, tmp_path, environment(tmp_path, **offline)).startswith("allow\n")
    assert ["insult" in row["prediction"] for row in read_csv(tmp_path / "scored.csv")] == [True, False]
    assert list(venv.rglob("*.nbi")) == [], "Numba compiled something, which a first start must not wait for."


def test_the_docker_context_has_all_that_the_wheel_needs(wheel, tmp_path):
    _, everything, *allowed = (ROOT / ".dockerignore").read_text().splitlines()
    assert everything == "*"
    for name in (each.removeprefix("!") for each in allowed):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    run("python -m build --no-isolation --wheel --outdir dist", tmp_path, environment(tmp_path))
    with ZipFile(wheel) as expected, ZipFile(tmp_path / "dist" / wheel.name) as built:
        assert set(built.namelist()) == set(expected.namelist())


def test_the_serving_images_packages_run_composes_command_without_torch(
    wheel, venv, offline, postgresql, tmp_path
):
    """No image is built. This comes last, since it adds to the venv."""
    stage = (ROOT / "Dockerfile").read_text().partition(" AS serve\n")[2].partition("\nFROM ")[0]
    packages = re.search(r"pip install .*constraints.txt (.+)", stage)[1]
    pip(venv, f"-c '{ROOT}/constraints.txt' {packages.replace('$(echo /dist/*.whl)', str(wheel))}")
    assert [path.name for path in venv.glob("lib/*/site-packages/*") if path.name in ("torch", "dvc")] == []

    service, url = (
        YAML(typ="safe").load(ROOT / "compose.yaml")["services"]["serve"],
        postgresql.new_database(),
    )
    assert service["build"]["target"] == "${SERVE_IMAGE:-serve}"
    command = service["command"].replace("0.0.0.0", "127.0.0.1").replace("${SERVE:-}", "--port 0 --workers 1")
    command = command.replace("postgresql://modsift@queue/modsift", url)
    secrets = {"MODSIFT_API_KEY": "open-sesame", "MODSIFT_DATABASE_PASSWORD": postgresql.PASSWORD}
    variables = environment(tmp_path, **offline, **secrets)
    with background(command, tmp_path, variables, tmp_path / "log"):
        reply = Server(tmp_path / "log").post("/v1/score?key=open-sesame", {"texts": [RUDE]})
        assert reply.json()["results"][0]["decision_id"]
        command = f"modsift backup --queue {url} -o /dev/stdout > b.zip"
        command += " && modsift restore b.zip new --queue sqlite:///queue.db"
        assert "1 item." in run(command, tmp_path, variables)
