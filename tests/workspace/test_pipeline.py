"""Real DVC runs, on a wheel that is installed outside the checkout."""

import os
import pty
import subprocess
import termios
from contextlib import suppress

import pytest
from sklearn.metrics import f1_score

import modsift
from helpers import ROOT, read_csv
from modsift.data.table import Table
from modsift.models.families import DEFAULT_FAMILIES
from modsift.workspace.code import package_code
from services import Workspace, stage_lines, stages_run, trained_models


def test_a_first_run_has_a_line_for_each_stage_and_ends_with_the_results(built, ws):
    printed = (built / "first-run.txt").read_text()
    lines, stages = stage_lines(printed), set(ws.run("dvc stage list --name-only").split()) - {"link"}
    assert lines.keys() == stages
    assert all(lines.values())
    progress, _, results = printed.partition("\n\n")
    assert len([line for line in progress.splitlines() if not line.startswith(" ")]) == len(stages)
    assert all(f"{ws.metrics()[model]['macro_f1']:.3f}" in results for model in DEFAULT_FAMILIES)
    assert results.rstrip().endswith("reports/sample/report.html")


def test_the_models_beat_the_majority_and_a_second_run_does_nothing(ws):
    metrics = ws.metrics()
    assert list(metrics) == [*DEFAULT_FAMILIES, "majority"]
    assert all(
        metrics[family]["macro_f1"] > metrics["majority"]["macro_f1"] + 0.2 for family in DEFAULT_FAMILIES
    )
    assert ws.repro() == set()
    assert ws.run("modsift run").startswith("No stage had to run.")
    columns = ws.run("dvc metrics show").splitlines()[0].split()[1:]
    assert "val.lstm.macro_f1" in columns
    assert [name.split(".")[0] for name in columns] == ["val"] * 2 * len(DEFAULT_FAMILIES) + ["winner"] * 2
    ws.run("dvc plots show")
    curves = 2 * len(["lstm", "gcn", "fast"])
    page = (ws.folder / "dvc_plots/index.html").read_text()
    assert page.count("vegaEmbed(") == 3 * len(DEFAULT_FAMILIES) + curves
    assert ws.run("git status --short") == ""
    assert str(ws.folder.parents[1]) not in (ws.folder / "dvc.lock").read_text()


def test_the_reported_metric_is_what_predict_gives(ws):
    ws.run("modsift predict models/sample/lstm data/sample/comments.csv --text text -o scored.csv")
    test = set(Table.load(ws.folder / "data/validated/sample").labelled("test").frame["text"])
    rows = [row for row in read_csv(ws.folder / "scored.csv") if row["text"] in test]
    expected = f1_score(
        [row["label"] == "rude" for row in rows],
        [row["prediction"] == "flagged" for row in rows],
        average="macro",
    )
    assert ws.metrics()["lstm"]["macro_f1"] == pytest.approx(expected, abs=1e-6)


def test_new_aims_written_by_hand_train_nothing_and_the_old_ones_come_from_the_cache(ws):
    def thresholds():
        return [modsift.load(ws.folder / "models/sample" / each).rule.thresholds for each in DEFAULT_FAMILIES]

    later = {f"{stage}@sample-{each}" for stage in ("calibrate", "evaluate") for each in DEFAULT_FAMILIES}
    later.add("report@sample")
    before, aims = thresholds(), "    decisions: {recall: 0.3, band: {precision: 0.7}}\n"
    ws.edit("    models:", aims + "    models:")
    assert "is older than params.yaml" in ws.run(
        "modsift stage calibrate sample-lstm", fails=True, DVC_STAGE="1"
    )
    assert ws.repro() == later
    assert all(new["flagged"] > old["flagged"] for new, old in zip(thresholds(), before, strict=True))

    ws.edit(aims, "")
    assert ws.run("modsift run").count(" cached\n") == len(later)
    assert thresholds() == before


def test_a_model_removed_by_hand_leaves_the_metrics(ws):
    ws.edit("      gcn: {}\n      lgc:", "      lgc:")
    ws.edit("      fast: {}\n", "")
    assert "run the same command again" in ws.run("dvc repro", fails=True)
    assert trained_models(ws.repro()) == {"ensemble"}
    assert list(ws.metrics()) == ["linear", "lstm", "lgc", "ensemble", "majority"]


def test_a_fresh_clone_pulls_the_models_and_trains_nothing(ws, tmp_path):
    clone = tmp_path / "clone"
    ws.run("dvc push && git clone . ../clone")
    ws.run("dvc remote modify --local storage url ../ws/storage && dvc pull", clone)
    assert modsift.load(clone / "models/sample/fast").predict(["hello"]) == ["ok"]
    assert stages_run(ws.run("dvc repro", clone)) <= {"link"}
    assert ws.run("git status --short", clone) == ""


def test_a_check_reruns_only_the_report(ws):
    (ws.folder / "other.csv").write_text("text,label\n" + "you fool,rude\nnice photo,ok\n" * 2)
    options = "--text text --label label --positive rude --model models/sample/lstm"
    ws.run(f"modsift check add other other.csv {options}")
    assert ws.modsift_run() == {"check@sample-lstm-other", "report@sample"}
    assert 'data-check="other"' in (ws.folder / "reports/sample/report.html").read_text()


def test_a_failed_run_names_the_stage_and_the_cause(ws):
    (source := ws.folder / "data/sample/comments.csv").write_text("body,label\nhello,ok\n")
    printed = ws.run("modsift run", fails=True)
    assert printed.startswith("error: ingest@sample failed. data/sample/comments.csv")
    assert "'text'" in printed
    assert len(printed.splitlines()) == 1

    source.unlink()
    assert "comments.csv" in ws.run("modsift run", fails=True)


def test_a_terminal_shows_progress_bars(ws):
    ws.edit("      linear: {}", "      linear: {seed: 1}")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command, shown = ["modsift", "run", "train@sample-linear"], b""
    with subprocess.Popen(
        command, cwd=ws.folder, env=ws.environment, stdout=terminal, stderr=terminal
    ) as run:
        os.close(terminal)
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert run.returncode == 0
    assert shown.index(b"linear:   0%") < shown.index(b"sample/linear: trained with")
    assert b"Running stage" not in shown


def test_a_wheel_has_the_code_of_its_checkout(built):
    """Otherwise a worker that was installed from one would refuse a caller that runs the other."""
    assert package_code(Workspace(built).package) == package_code(ROOT / "pipeline/modsift")
