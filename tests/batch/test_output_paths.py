"""What an output path may be, and what it never replaces."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import modsift
from helpers import ADD_OPTIONS, OLD_EXPORT, ROOT, build, read_csv, write_rows
from modsift.batch.outputs import distinct
from modsift.core.errors import ModsiftError
from services import environment, run

STORED = ROOT / "tests/stored/format-5/linear"


@pytest.fixture(autouse=True)
def _input(workspace):
    write_rows("in.csv", [["text"], ["you fool"], ["a photo"]])


@contextmanager
def fifo(name):
    """Yield what a reader of a new FIFO gets."""
    os.mkfifo(name)
    with ThreadPoolExecutor(1) as pool:
        with open(name, "r+b", buffering=0):  # noqa: PTH123 (so the reader ends, whatever the command does)
            reader = Path(name).open("rb")  # noqa: SIM115 (closed below)
            received = pool.submit(reader.read)
            yield received
        received.result(60)
        reader.close()
    assert Path(name).is_fifo()


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ""])
def test_a_fifo_gets_what_a_file_would(cli, suffix):
    cli("predict", STORED, "in.csv", "-o", f"file{suffix}")
    before = files()
    with fifo(f"pipe{suffix}") as received:
        cli("predict", STORED, "in.csv", "-o", f"pipe{suffix}")
    assert received.result() == Path(f"file{suffix}").read_bytes()
    assert files() == before


def test_a_fifo_gets_nothing_from_a_job_that_fails(cli):
    Path("in.csv").write_text("id,text\n1,a photo\n2\n")
    with fifo("pipe.csv") as received:
        assert "line 3" in cli("predict", STORED, "in.csv", "-o", "pipe.csv", fails=True)
    assert received.result() == b""


def test_standard_output_gets_the_rows_alone_and_keeps_what_it_had(cli, workspace, tmp_path):
    cli("predict", STORED, "in.csv", "-o", "file.csv")
    Path("log").write_text("earlier\n")
    run(f"modsift predict '{STORED}' in.csv -o /dev/stdout >> log", workspace, environment(tmp_path))
    assert Path("log").read_bytes() == b"earlier\n" + Path("file.csv").read_bytes()


def test_a_pipe_gets_what_a_file_would(cli):
    cli("predict", STORED, "in.csv", "-o", "file.csv")
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe:
        with os.fdopen(writing, "wb"):
            cli("predict", STORED, "in.csv", "-o", f"/dev/fd/{writing}")
        assert pipe.read() == Path("file.csv").read_bytes()


def test_no_file_of_the_workspace_the_model_or_the_input_is_replaced(cli, workspace, monkeypatch):
    Path("exports").mkdir()
    write_rows("exports/d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "exports/*.csv", *ADD_OPTIONS)
    cli("stage", "ingest", "d")
    shutil.copytree(STORED, "m")
    Path("forum.py").write_text("def rows():\n    yield {'text': 'hi'}")
    Path("link.csv").symlink_to("params.yaml")
    before = files()
    own = ["params.yaml", "dvc.yaml", ".gitignore", "flows/once.py", "link.csv", "forum.py"]
    own += ["exports/d.csv", "data/ingested/d/rows.parquet", *Path("m").iterdir()]
    for path in own:
        assert str(path) in cli("predict", "m", "forum.py:rows", "-o", path, fails=True)
    monkeypatch.chdir(workspace.parent)
    assert "workspace" in cli("predict", STORED, "ws/in.csv", "-o", "ws/exports/d.csv", fails=True)
    monkeypatch.chdir(workspace)
    assert files() == before


def test_a_review_sheet_goes_through_a_fifo(cli):
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT[:200], ["a new clown", ""]])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    build(cli)
    with fifo("sheet.csv") as received:
        cli("review", "d", "-o", "sheet.csv")
    assert b"a new clown" in received.result()


@pytest.mark.parametrize("name", ["scored.csv", "scored.txt", "scored", "reports/scored.csv", "data/a.tsv"])
def test_earlier_scores_are_replaced(cli, name):
    cli("predict", STORED, "in.csv", "-o", name)
    write_rows("in.csv", [["text"], ["hello"]])
    cli("predict", STORED, "in.csv", "-o", name)
    assert len(read_csv(name)) == 1


@pytest.mark.parametrize("url", ["gs://b/o.csv", "s3://b/o.csv", "https://b.example/o.csv", "file:///o.csv"])
def test_a_url_is_no_local_folder(cli, url):
    before = set(Path().iterdir())
    for command in (
        ["predict", STORED, "in.csv", "-o"],
        ["export", STORED, "-o"],
        ["import", STORED, "-o"],
        ["review", "d", "-o"],
        ["init"],
        ["demo"],
    ):
        assert "Name a local file" in cli(*command, url, fails=True)
    for write in (modsift.load(STORED).save, modsift.Workspace):
        with pytest.raises(ModsiftError, match="Name a local file"):
            write(url)
    assert set(Path().iterdir()) == before


def test_thousands_of_blank_column_names_are_numbered():
    assert distinct([""] * 20_000) == ["", *(f"_{number}" for number in range(2, 20_001))]


@given(st.lists(st.sampled_from(["", "_2", "a", "a_2", "a_3", "a_2_2"])))
def test_numbered_names_differ_and_the_first_of_each_stays(header):
    names = distinct(header)
    assert len(set(names)) == len(header)
    assert all(names[header.index(name)] == name for name in header)
