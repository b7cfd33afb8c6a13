"""Sources behind a URL or in a folder. tests/system has those on S3."""

import re
import shutil
import sqlite3
import threading
import zlib
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from helpers import ADD_OPTIONS, OLD_EXPORT, ROOT, write_rows
from modsift.core.errors import ModsiftError, NetworkError
from modsift.data.table import Table
from modsift.workspace.params import load_params
from modsift.workspace.stages.sources import fetch

pytestmark = pytest.mark.usefixtures("workspace")

EXPORTS = Path(__file__).with_name("exports")
CONTENT = b"text,label\n" + b"".join(b"nice %d,ok\nfool %d,rude\n" % (n, n) for n in range(25))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        tag = f'"{zlib.crc32(site.content)}"'
        self.send_response(status := 304 if self.headers["If-None-Match"] == tag else site.status)
        if site.tags:
            self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(site.content) + site.missing))
        self.end_headers()
        self.wfile.write(site.content * (status == 200))


@pytest.fixture
def site():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(content=CONTENT, status=200, tags=True, missing=0)
        server.url = f"http://127.0.0.1:{server.server_port}/export.csv"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def ingested(cli):
    cli("stage", "ingest", "d")
    return Table.load(Path("data/ingested/d")).frame


def files():
    return {path: path.read_bytes() for path in Path("data/sources").rglob("*") if path.is_file()}


@pytest.mark.parametrize("tags", [True, False])
def test_a_url_changes_the_stages_output_only_when_it_changes(cli, site, tags):
    site.tags = tags
    assert "50 rows" in cli("dataset", "add", "d", site.url, *ADD_OPTIONS)
    before = files()
    assert f"downloaded {0 if tags else 1} of 1" in cli("stage", "fetch", "d")
    assert files() == before
    site.content += b"lovely,ok\n"
    assert "downloaded 1 of 1" in cli("stage", "fetch", "d")
    assert len(ingested(cli)) == 51


@pytest.mark.parametrize(
    ("fault", "kind"),
    [({"status": 503}, NetworkError), ({"missing": 9}, NetworkError), ({"status": 404}, ModsiftError)],
)
def test_a_failed_download_keeps_the_last_and_says_whether_to_retry(cli, site, fault, kind):
    cli("dataset", "add", "d", site.url, *ADD_OPTIONS)
    before = files()
    vars(site).update(fault, content=b"other")
    with pytest.raises(ModsiftError, match="Cannot download") as error:
        fetch(load_params(), "d")
    assert error.type is kind
    assert files() == before


@pytest.mark.parametrize(
    "url",
    [
        "http://me:sesame@127.0.0.1:9/a.csv",
        "http://127.0.0.1:9/a.csv?X-Amz-Signature=sesame",
        "http://127.0.0.1:9/a.csv?token=sesame",
    ],
)
def test_a_url_with_a_credential_is_refused_and_not_repeated(cli, url):
    message = cli("dataset", "add", "d", url, *ADD_OPTIONS, fails=True)
    assert "holds a credential" in message
    assert "sesame" not in message + Path("params.yaml").read_text()


def test_a_folders_files_may_order_their_columns_differently(cli):
    Path("exports/may").mkdir(parents=True)
    Path("exports/april.csv").write_bytes(CONTENT)
    Path("exports/_SUCCESS").touch()
    write_rows("exports/may/1.csv", [["Label", "Text"], ["rude", "clown"]])
    cli("dataset", "add", "d", "exports", *ADD_OPTIONS)
    last = ingested(cli).iloc[-1]
    assert (last["file"], last["line"], last["text"], list(last["labels"])) == (
        "may/1.csv",
        2,
        "clown",
        ["flagged"],
    )


def test_a_glob_finds_later_exports_and_merges_them(cli):
    rows = [[n, *row] for n, row in enumerate(OLD_EXPORT[:40])]
    write_rows("export-9.csv", [["id", "text", "label"], *rows])
    cli("dataset", "add", "d", "export-*", "--id", "id", *ADD_OPTIONS)
    Path("export-10.jsonl").write_text(
        '{"id": 3.0, "text": "edited", "label": "RUDE"}\n{"id": 99, "text": "new"}'
    )
    cli("stage", "fetch", "d")
    frame = ingested(cli).set_index("id")
    assert len(frame) == 41
    assert (frame.at["3", "text"], list(frame.at["3", "labels"]), frame.at["99", "labels"]) == (
        "edited",
        ["flagged"],
        None,
    )


def test_files_that_the_shell_expanded(cli):
    for name in ("a.csv", "b.csv"):
        Path(name).write_bytes(CONTENT)
    assert "2 files: a.csv, b.csv\n100 rows" in cli("dataset", "add", "d", "a.csv", "b.csv", *ADD_OPTIONS)
    cli("stage", "fetch", "d")
    assert len(ingested(cli)) == 100


def test_an_id_that_a_spreadsheet_rounded_is_refused(cli):
    write_rows("a.csv", [["id", "text", "label"], *(["1.23457E+17", *row] for row in OLD_EXPORT[:40])])
    assert "lost its digits" in cli("dataset", "add", "d", "a.csv", "--id", "id", *ADD_OPTIONS, fails=True)


def test_the_documented_function_is_a_source(cli):
    Path("forum.py").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/data.md").read_text(), re.DOTALL)[1]
    )
    command = (
        "dataset",
        "add",
        "d",
        "forum.py:rows",
        "--text",
        "body",
        "--label",
        "removed",
        "--positive",
        "1",
    )
    assert re.search(r"forum.py, line \d+: OperationalError: 'no such table", cli(*command, fails=True))
    with closing(sqlite3.connect("forum.db", isolation_level=None)) as database:
        database.execute("create table comments (id, body, removed)")
        database.executemany(
            "insert into comments values (?, ?, ?)", [(n, f"post {n}", n % 2) for n in range(50)]
        )
        assert "50 rows: flagged 25, ok 25" in cli(*command)
        database.execute("insert into comments values (50, '007', null)")
    cli("stage", "fetch", "d")
    assert ingested(cli).iloc[-1][["text", "labels"]].tolist() == ["007", None]


def test_a_query_is_run_again_by_each_fetch(cli):
    shutil.copy(EXPORTS / "forum.sqlite3", "forum.db")
    query = "select text, label from comments where text not like '%:x%'"
    assert "needs a query" in cli("dataset", "add", "d", "sqlite:///forum.db", fails=True)
    assert "no such table" in cli(
        "dataset", "add", "d", "sqlite:///forum.db", "--query", "select * from t", fails=True
    )
    assert "60 rows" in cli("dataset", "add", "d", "sqlite:///forum.db", "--query", query)
    with closing(sqlite3.connect("forum.db", isolation_level=None)) as database:
        database.execute("insert into comments values (61, 'new', 'fine')")
    cli("stage", "fetch", "d")
    assert len(ingested(cli)) == 61


def test_a_check_takes_any_source_and_takes_it_away(cli, site):
    cli("dataset", "add", "d", "comments.csv", "--models", "linear")
    assert "50 labelled rows, of which 25" in cli("check", "add", "c", site.url, "--positive", "rude")
    assert "downloaded 0 of 1" in cli("stage", "fetch", "check-c")
    assert "30 labelled rows, of which 13" in cli("check", "add", "blog", EXPORTS / "wordpress.xml")
    cli("check", "remove", "c")
    assert load_params().sources == {}
