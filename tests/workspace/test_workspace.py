"""`modsift.Workspace`, used from outside its folder."""

from pathlib import Path

import pandas as pd
import pytest

import modsift
from helpers import FIRST, OLD_EXPORT, PROBE, RULES, rule_posts, write_rows
from services import environment

COLUMNS = {"text": "text", "label": "label", "positive": ["rude"]}


@pytest.fixture
def ws(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT, ["not judged yet", ""]])
    return modsift.Workspace("ws")


def test_from_an_export_to_a_live_model(ws, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("os.environ", environment(tmp_path))
    assert "Added d, with linear." in ws.add_dataset("d", "d.csv", models=["linear"], **COLUMNS)
    with pytest.raises(modsift.ModsiftError, match=r"no evaluated model\. Run: modsift run"):
        ws.metrics("d")
    assert ws.run(quiet=True)[-1] == "report@d"
    assert capsys.readouterr().out == ""
    assert ws.metrics("d")["linear"].macro_f1 > 0.95
    assert ws.metrics("d", "validation")["linear"].rows != ws.metrics("d")["linear"].rows
    assert ws.load("d").predict(PROBE) == FIRST

    assert ws.submit("d").action == "promoted"
    assert ws.registry("d").index().live == 1
    ws.export_review("d", "sheet.csv")
    pd.read_csv("sheet.csv").assign(label="ok").to_csv("answers.csv", index=False)
    assert "Stored" in ws.import_review("d", "answers.csv")[-1]
    with pytest.raises(modsift.ModsiftError, match="ingest@d is stale"):
        ws.submit("d")
    assert Path.cwd() == tmp_path


@pytest.mark.parametrize("kind", [str, Path])
def test_a_path_is_a_string_or_a_path_and_relative_to_the_caller(ws, tmp_path, kind):
    Path("ws/rule.txt").write_text(RULES["pets"][0])
    Path("ws/words.txt").write_text("fool")
    Path("ws/encoder").mkdir()
    write_rows("ws/e.csv", [["text", "label"], *rule_posts("pets", 8, 0)])
    rule, encoder = kind("ws/rule.txt"), kind("ws/encoder")
    ws.add_dataset("d", [kind("d.csv")], policy=rule, **COLUMNS)
    ws.add_model("d", "lgc", "listed", word_list=kind("words.txt"))
    ws.add_check("other", kind("ws/comments.csv"), models=kind("ws/models/d/linear"), **COLUMNS)
    ws.add_task("d", rule, "pets", name="again")
    ws.add_start("s", encoder)
    ws.add_policy("pets", rule, kind("ws/e.csv"), encoder=encoder)
    params = modsift.Workspace(kind("ws")).params
    assert params.dataset("d").ingest.source == str(tmp_path / "d.csv")
    assert (params.checks["other"].ingest.source, params.checks["other"].models) == (
        "comments.csv",
        ["models/d/linear"],
    )
    assert {each.policy for each in (*params.tasks.values(), params.policies["pets"])} == {"rule.txt"}
    assert {each.encoder.name for each in (params.starts["s"], params.policies["pets"])} == {"encoder"}
    assert params.policies["pets"].examples == "e.csv"


def test_a_missing_folder_becomes_a_workspace_and_one_with_other_files_does_not(ws):
    assert list(modsift.Workspace("new", sample=True).params.datasets) == ["sample"]
    with pytest.raises(modsift.ModsiftError, match="modsift init"):
        modsift.Workspace(".").run()


def test_mistakes_are_named(ws):
    with pytest.raises(modsift.ModsiftError, match="did you mean 'positive'"):
        ws.add_dataset("d", "d.csv", text="text", label="label", postive=["rude"])
    with pytest.raises(modsift.ModsiftError, match="Save the table"):
        ws.add_dataset("d", pd.read_csv("d.csv"), **COLUMNS)
