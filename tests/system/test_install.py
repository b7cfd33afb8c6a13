"""A fresh install of the serve extra scores with the built-in model, outside the checkout and offline."""

import select
import socket
import sys

import pytest

from helpers import ROOT, read_csv, write_rows
from services import environment, perspective, run, serving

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
