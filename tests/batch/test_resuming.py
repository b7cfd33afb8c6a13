"""Several processes, and jobs that stop."""

import os
import subprocess
import sys
from multiprocessing import active_children
from pathlib import Path

import psutil
import pytest

import modsift
from helpers import OLD_EXPORT, ROOT, write_rows
from modsift.batch import predict, scoring
from modsift.batch.checkpoint import checkpointed
from modsift.batch.comments import Part
from modsift.batch.predict import score_files
from modsift.batch.scoring import results
from services import have_ended, until

STORED = ROOT / "tests/stored/format-4"
MODEL, PARTS, OUT = STORED / "fast", Path(".out.csv.parts"), Path("out.csv")
ROWS = [["id", "text"], *([n, f"{text} {n}"] for n, (text, _) in enumerate(OLD_EXPORT[:100]))]


@pytest.fixture(autouse=True)
def _ten_parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(predict, "CHUNK_ROWS", 10)
    write_rows("in.csv", ROWS)


@pytest.fixture
def scored(cli, monkeypatch):
    """Stop a job at a bad line after six parts, mend it, and list the texts that are scored from then on."""
    write_rows("in.csv", [*ROWS[:65], [1, 2, 3]])
    assert "line 66" in cli("predict", MODEL, "in.csv", "-o", OUT, fails=True)
    assert not OUT.exists()
    write_rows("in.csv", ROWS)
    texts = []
    monkeypatch.setattr(scoring, "results", lambda *job: texts.extend(job[1].texts) or results(*job))
    return texts


def afresh(cli, *words):
    cli("predict", *words, "in.csv", "-o", "fresh.csv")
    return Path("fresh.csv").read_bytes()


def test_a_job_resumes_after_its_finished_parts(cli, scored):
    assert "earlier run had scored 60 of them" in cli("predict", MODEL, "in.csv", "-o", OUT)
    assert scored == [text for _, text in ROWS[61:]]
    assert not PARTS.exists()
    assert OUT.read_bytes() == afresh(cli, MODEL)


@pytest.mark.parametrize("words", [[STORED / "fast-typos"], [MODEL, "--band"], [MODEL, "--text", "id"]])
def test_parts_of_another_model_or_other_options_are_not_used(cli, scored, words):
    assert "Resumed" not in cli("predict", *words, "in.csv", "-o", OUT)
    assert len(scored) == 100
    assert OUT.read_bytes() == afresh(cli, *words)


def test_a_damaged_part_is_scored_again_and_other_cells_are_read_anew(cli, scored):
    short, blank = sorted(PARTS.glob("*.arrow"))[:2]
    short.write_bytes(short.read_bytes()[:-1])
    blank.write_bytes(bytes(blank.stat().st_size))
    write_rows("in.csv", [ROWS[0], *([f"new-{id}", text] for id, text in ROWS[1:])])
    assert "had scored 40" in cli("predict", MODEL, "in.csv", "-o", OUT)
    assert len(scored) == 60
    assert OUT.read_bytes() == afresh(cli, MODEL)


def test_a_key_covers_all_that_a_model_reads():
    parts = [
        Part(texts, context, {"age": age})
        for texts in (["ab", "c"], ["a", "bc"], ["a", "bd"])
        for context in (["", "x"], ["x", ""])
        for age in (["1", "2"], ["1", "3"])
    ]
    with checkpointed(OUT, modsift.load(MODEL), False) as checkpoint:
        assert len(set(map(checkpoint.key, parts))) == len(parts)
        checkpoint.draft.touch()


def test_a_second_job_for_one_output_is_refused(cli):
    with checkpointed(OUT, modsift.load(MODEL), False) as checkpoint:
        checkpoint.draft.write_text("the first job's")
        assert "Another job" in cli("predict", MODEL, "in.csv", "-o", OUT, fails=True)
    assert OUT.read_text() == "the first job's"


def test_several_processes_write_the_same_as_one(cli):
    (folder := Path("more")).mkdir()
    write_rows(folder / "a.csv", [["text", "by"], ["> you fool\n\nnice", "=ann"], ["Спасибо", "bo"]])
    words = ["predict", STORED / "lstm", "in.csv", folder, "--band", "-o", OUT]
    printed, written = cli(*words), OUT.read_bytes()
    assert "Scored 102 rows" in printed
    assert (cli(*words, "--jobs", 2), OUT.read_bytes()) == (printed, written)


def test_a_worker_that_dies_is_named(monkeypatch):
    def chunks(comments, real=predict.parts_of):
        for chunk in real(comments):
            yield chunk
            for child in set(active_children()) - others:
                child.kill()

    others = set(active_children())
    monkeypatch.setattr(predict, "parts_of", chunks)
    with pytest.raises(modsift.ModsiftError, match="A scoring process died"):
        score_files(modsift.load(MODEL), "in.csv", OUT, jobs=2)
    assert not OUT.exists()


def test_kill_9_leaves_no_output_and_no_worker_and_loses_no_part(cli):
    code = f"""
import itertools, threading, modsift
from modsift.batch import predict
def stalled(comments, real=predict.parts_of):
    yield from itertools.islice(real(comments), 7)
    threading.Event().wait()
predict.CHUNK_ROWS, predict.parts_of = 10, stalled
predict.score_files(modsift.load({os.fspath(MODEL)!r}), "in.csv", "out.csv", jobs=2)
"""
    OUT.write_text("earlier")
    job = psutil.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL)
    try:
        until(lambda: len(list(PARTS.glob("*.arrow"))) == 7)
        workers = job.children()
    finally:
        job.kill()
        job.wait()
    assert len(workers) >= 2
    until(lambda: have_ended(*workers))
    assert OUT.read_text() == "earlier"
    assert "had scored 70" in cli("predict", MODEL, "in.csv", "-o", OUT)
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.csv"]
    assert OUT.read_bytes() == afresh(cli, MODEL)


def test_ray_names_its_extra_and_excludes_jobs(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "modsift.batch.cluster", raising=False)
    words = ["predict", MODEL, "in.csv", "-o", OUT, "--ray", "auto"]
    assert "modsift[ray]" in cli(*words, fails=True)
    assert "not both" in cli(*words, "--jobs", 2, fails=True)
