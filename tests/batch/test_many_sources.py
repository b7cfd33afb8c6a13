from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from helpers import ROOT, read_csv, write_rows


@contextmanager
def site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_urls_keep_their_order_and_local_files_come_together(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abcd":
        write_rows(f"{name}.csv", [["text", name], [f"photo {name}", 1]])
    with site(tmp_path) as url:
        sources = [f"{url}/d.csv", "c.csv", f"{url}/a.csv", "b.csv", f"{url}/d.csv"]
        words = ["predict", ROOT / "tests/stored/format-4/fast", *sources, "-o", "out.csv"]
        cli(*words)
        Path("a.csv").unlink()
        assert f"{url}/a.csv" in cli(*words, fails=True)
    rows = read_csv("out.csv")
    assert [(row["text"], row["a"]) for row in rows] == [(f"photo {x}", "1" * (x == "a")) for x in "dbca"]
