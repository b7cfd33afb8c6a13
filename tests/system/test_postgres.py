"""A query on a real PostgreSQL server, on loopback."""

import os
import socket
from pathlib import Path
from urllib.parse import quote

import pytest

import modsift
from helpers import OLD_EXPORT, ROOT, read_csv
from modsift.core.errors import NetworkError
from modsift.core.rows import query_rows
from modsift.core.urls import PASSWORD
from modsift.data.table import Table
from services import PostgreSQL, environment, run

SECRET = PostgreSQL.PASSWORD
QUERY = (
    "select id, body as text, removed as label, created from comments where body not like '%:x%' order by id"
)


@pytest.fixture(scope="module")
def server(postgresql):
    """Return the address of a server whose table `comments` has the rows of OLD_EXPORT."""
    with postgresql.connect() as database:
        database.execute(
            "create table comments (id bigserial, body text, removed boolean, "
            " created timestamptz default now())"
        )
        database.cursor().executemany(
            "insert into comments (body, removed) values (%s, %s)",
            [(text, label == "rude") for text, label in OLD_EXPORT],
        )
    return f"127.0.0.1:{postgresql.port}/postgres"


@pytest.fixture(autouse=True)
def _no_password_of_the_users(monkeypatch, workspace):
    for name in [PASSWORD, *(name for name in os.environ if name.startswith("PG"))]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PGPASSFILE", str(workspace / "absent"))


def test_a_query_is_a_source_and_its_password_is_stored_nowhere(cli, server, workspace):
    url = f"postgresql://team:{SECRET}@{server}"
    printed = cli(
        "dataset",
        "add",
        "d",
        url,
        "--query",
        QUERY,
        "--positive",
        "true",
        "--id",
        "id",
        "--time",
        "created",
        "--models",
        "linear",
    )
    assert f"{len(OLD_EXPORT):,} rows" in printed
    assert PASSWORD in cli("stage", "fetch", "d", fails=True)
    printed += run("dvc repro ingest@d 2>&1", workspace, environment(workspace.parent, **{PASSWORD: SECRET}))
    assert Table.load(Path("data/ingested/d")).texts() == [text for text, _ in OLD_EXPORT]
    assert f"postgresql://team@{server}" in Path("params.yaml").read_text()
    files = [Path(folder, name) for folder, _, names in os.walk(workspace) for name in names]
    assert [path for path in files if b"sesame" in path.read_bytes()] == []
    assert "sesame" not in printed


def test_python_and_predict_read_a_query_too(cli, server):
    url = f"postgres://team:{quote(SECRET, safe='')}@{server}"
    modsift.train(url, query=QUERY, positive=True, model="linear").save("trained")
    assert not any(b"sesame" in path.read_bytes() for path in Path("trained").iterdir())
    cli("predict", ROOT / "tests/stored/format-3/linear", url, "--query", QUERY, "-o", "out.csv")
    assert len(read_csv("out.csv")) == len(OLD_EXPORT)


@pytest.mark.parametrize(
    ("password", "query", "message"),
    [
        ("sesame", QUERY, "password authentication failed"),
        (SECRET, "select * from posts", 'relation "posts" does not exist'),
        (SECRET, "select nextval('comments_id_seq')", "read-only transaction"),
        (SECRET, "select id, body as id from comments", "two columns one name"),
    ],
)
def test_errors_name_the_cause_and_not_the_password(cli, server, password, query, message):
    error = cli("dataset", "add", "d", f"postgresql://team:{password}@{server}", "--query", query, fails=True)
    assert message in error
    assert "sesame" not in error


def test_a_server_that_is_down_is_worth_a_retry():
    with socket.socket() as closed, pytest.raises(NetworkError, match="Cannot connect"):
        closed.bind(("127.0.0.1", 0))
        list(query_rows(f"postgresql://team@127.0.0.1:{closed.getsockname()[1]}/forum", QUERY))
