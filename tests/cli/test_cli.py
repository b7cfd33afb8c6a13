import subprocess
from pathlib import Path

import pytest

import modsift
from helpers import ROOT, effective, read_csv, write_rows
from modsift.workspace.params import load_params

pytestmark = pytest.mark.usefixtures("workspace")

PARAMS = Path("params.yaml")
MINE = ("dataset", "add", "mine", "comments.csv", "--text", "text", "--label", "label")
MODEL = ROOT / "tests/stored/format-1/linear"


def test_add_then_remove_restores_the_file_with_its_comments(cli):
    PARAMS.write_text("# a note\n" + PARAMS.read_text())
    before = PARAMS.read_text()
    assert "400 rows: flagged 160, ok 240" in cli(*MINE, "--positive", "RUDE")
    assert [run.family for run in load_params().runs.values()] == ["frozen", "linear"]
    assert cli("dataset", "list") == "mine  (comments.csv)  frozen, linear\n"
    cli("dataset", "remove", "mine")
    assert PARAMS.read_text() == before


@pytest.mark.parametrize("option", [("--positive", "removed"), ("--negative", "kept")])
def test_add_shows_what_it_understood(cli, option):
    verdicts = ["Removed", "removed.", "kept", "kept", "KEPT ", "NA", "", "kept"] * 5
    rows = [[n, f"post {n}", verdict, "01/02/2026"] for n, verdict in enumerate(verdicts)]
    write_rows("in.csv", [["id", "text", "label", "day"], *rows])
    printed = cli(*MINE[:3], "in.csv", *MINE[4:], *option, "--id", "id", "--time", "day")
    assert "40 rows: flagged 10, ok 20, unlabelled 10\n" in printed
    assert "Balance: flagged 33.3%, ok 66.7%\n" in printed
    assert "--date-order" in printed


def test_a_catalog_corpus_shows_its_terms(cli):
    printed = cli("dataset", "add", "told-br", "--models", "lstm, LGC")
    assert all(part in printed for part in ("CC BY-SA 4.0", "Leite", "https://", "SHA-256: dd470ff5"))
    assert list(load_params().runs) == ["told-br-lstm", "told-br-lgc"]
    assert load_params().dataset("told-br").language == "pt"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("dataset", "add", "toldbr"), "no corpus 'toldbr'; it has davidson, told-br"),
        (("dataset", "add", "davidson"), "exists already"),
        (("dataset", "add", "hatecheck"), "for evaluation only"),
        (("dataset", "add", "mine", "gone*.csv", *MINE[4:]), "No file matches gone*.csv"),
        (("dataset", "add", "mine", "comm*.csv", *MINE[4:-1], "verdict"), "'text', 'label', 'language'"),
        ((*MINE, "--cutoff", "2"), "votes or scores are numbers"),
        ((*MINE, "--test-weeks", "2"), "needs a time column"),
        ((*MINE, "--test-weeks", "2", "--time", "language"), "'en' (line 2) is not a time"),
        ((*MINE, "--precision", "90"), "precision: Input should be less than or equal to 1"),
        ((*MINE, "--precision", "0.9", "--recall", "0.9"), "cannot promise both"),
        ((*MINE, "--harmless", "okay"), "did you mean 'ok'"),
        ((*MINE, "--id", "language"), "Most repeated ids are on different texts"),
        (("dataset", "add", "told-br", "--text", "t"), "need a FILE"),
        (("dataset", "add", "told-br", "--models", "lstn"), "did you mean 'lstm'"),
        (("dataset", "add", "policies", *MINE[3:]), "reserved"),
        (("dataset", "add", "a.b; ls", *MINE[3:]), "not a valid name"),
        (("dataset", "add", "mine", "gone.csv", *MINE[4:]), "gone.csv: No such file"),
        ((*MINE[:-1], "verdict"), "'text', 'label', 'language'"),
        ((*MINE[:-1], "text"), "400 different values"),
        ((*MINE, "--positive", "toxic"), "It holds 'ok' (240), 'rude' (160)"),
        ((*MINE, "--positive", "toxic", "--negative", "ok"), "It holds 'ok' (240), 'rude' (160)"),
        ((*MINE, "--positive", "ok", "--positive", "rude"), "at least two classes"),
        ((*MINE, "--label", "language"), "0 or 1"),
        ((*MINE, "--split", "language"), "is not a split"),
        ((*MINE, "--encoding", "klingon"), "no text encoding"),
        (("dataset", "remove", "davidsn"), "did you mean 'davidson'"),
        (("model", "add", "davidson", "lstm", "--set", "hiden=3"), "did you mean 'hidden'"),
        (("model", "add", "davidson", "lgc", "--set", "alpha=1"), "alpha: Input should be less than 1"),
        (("model", "add", "davidson", "lgc", "--set", "word_list=gone.txt"), "no file gone.txt"),
        (("model", "add", "davidson", "lgc", "--name", "majority"), "reserved"),
        (("model", "add", "davidson", "linear"), "another --name"),
        (("model", "remove", "davidson", "linear"), "only model"),
    ],
)
def test_a_failed_command_says_why_and_changes_nothing(cli, words, message):
    cli("dataset", "add", "davidson", "--models", "linear")
    before = PARAMS.read_bytes(), sorted(Path("data").rglob("*"))
    assert message in cli(*words, fails=True)
    assert (PARAMS.read_bytes(), sorted(Path("data").rglob("*"))) == before


@pytest.mark.parametrize(
    ("added", "message"),
    [
        (
            "    validation: {max_setaside: 0.1}",
            "datasets.mine.validation: unknown key 'max_setaside'; did you mean 'max_set_aside'",
        ),
        (
            "    models: {lstm: {hiden: 64}}",
            "datasets.mine.models.lstm: unknown key 'hiden'; did you mean 'hidden'",
        ),
        ("    models: [linear, lstn]", "did you mean 'lstm'"),
        ("    models: [fast]", "would have none"),
        (
            "    models: {linear: {}, fast: {teachers: [gcn]}}",
            "names 'gcn', but the teachers could be linear",
        ),
        ("      shares: {test: 0.9}", "no rows for training"),
        ("runs: {}", "unknown key 'runs'"),
        ("version: [", "not valid YAML"),
    ],
)
def test_a_slip_in_params_stops_the_first_stage(cli, added, message):
    cli(*MINE, "--positive", "rude")
    PARAMS.write_text(PARAMS.read_text().partition("    models:")[0] + added)
    assert message in cli("configure", fails=True)
    assert message in cli("run", fails=True)


def test_params_of_a_later_release_are_refused(cli):
    PARAMS.write_text("version: 3")
    assert "upgrade modsift" in cli("run", fails=True)


def test_hatecheck_is_refused_by_any_road(cli):
    write_rows(
        "suite.csv", [["functionality", "test_case", "label_gold"], *[["f", "a", "x"], ["f", "b", "y"]] * 5]
    )
    assert "evaluation only" in cli(
        "dataset",
        "add",
        "d",
        "suite.csv",
        "--text",
        "test_case",
        "--label",
        "label_gold",
        "--positive",
        "x",
        fails=True,
    )
    cli("dataset", "add", "ethos")
    PARAMS.write_text(PARAMS.read_text().replace("catalog: ethos", "catalog: hatecheck"))
    assert "evaluation only" in cli("stage", "ingest", "ethos", fails=True)


@pytest.mark.parametrize("stored", ["format-1", "format-2", "format-3", "format-3/policies"])
def test_an_earlier_params_file_is_upgraded_and_loses_nothing(cli, stored):
    PARAMS.write_text(before := (ROOT / "tests/stored" / stored / "params.yaml").read_text())
    settings = effective(load_params())
    cli("init", ".")
    assert effective(load_params()) == settings
    assert "version: 2" in PARAMS.read_text()
    assert Path("params.yaml.1.bak").read_text() == before


def test_outside_a_workspace(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "modsift init" in cli("dataset", "list", fails=True)


def test_init_overwrites_nothing(cli, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "params.yaml").write_text("mine")
    assert "exists already" in cli("init", other, fails=True)
    assert [path.name for path in other.iterdir()] == ["params.yaml"]

    Path("dvc.yaml").write_text(edited := Path("dvc.yaml").read_text() + "# edited\n")
    cli("init", ".")
    assert Path("dvc.yaml.1.bak").read_text() == edited
    assert Path("dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()


def test_init_inside_a_repository_makes_no_commit(cli):
    cli("init", "inner")
    assert not Path("inner/.git").exists()
    assert subprocess.check_output(["git", "rev-list", "--count", "HEAD"]).strip() == b"1"


def test_a_stage_refuses_to_run_while_dvc_tracks_other_code(cli, tmp_path):
    cli(*MINE)
    Path("pipeline/modsift").unlink()
    Path("pipeline/modsift").symlink_to(tmp_path / "old environment")
    assert "modsift upgrade" in cli("stage", "ingest", "mine", fails=True)
    cli("upgrade")
    assert cli("stage", "ingest", "mine") == "mine: 400 rows\n"


def test_predict_keeps_columns_and_order(cli):
    texts = ["you fool", "", 'nice,\n"photo"', "NA"]
    write_rows("in.csv", [["id", "Body"], *([f"00{n}", text] for n, text in enumerate(texts))])
    cli("predict", MODEL, "in.csv", "--text", "body", "-o", "out/scored.csv")
    rows, model = read_csv("out/scored.csv"), modsift.load(MODEL)
    assert list(rows[0]) == ["id", "Body", "prediction", "score_ok", "score_flagged"]
    assert [(row["id"], row["Body"]) for row in rows] == [(f"00{n}", text) for n, text in enumerate(texts)]
    assert [row["prediction"] for row in rows] == model.predict(texts)
    assert [float(row["score_flagged"]) for row in rows] == pytest.approx(
        model.predict_proba(texts)[:, 1], abs=1e-6
    )


def test_predict_joins_files_with_different_columns(cli):
    write_rows("in-9.csv", [["id", "text"], ["1", "you fool"]])
    Path("in-10.jsonl").write_text('{"Text": "a new photo", "by": "ann"}')
    cli("predict", MODEL, "in-*", "-o", "out.csv")
    assert [list(row.values())[:4] for row in read_csv("out.csv")] == [
        ["1", "you fool", "", "flagged"],
        ["", "a new photo", "ann", "ok"],
    ]


@pytest.mark.parametrize(("options", "expected"), [((), "'=1+1"), (("--verbatim",), "=1+1")])
def test_predict_and_formulas(cli, options, expected):
    cli("predict", MODEL, write_rows("in.csv", [["text"], ["=1+1"]]), "-o", "out.tsv", *options)
    assert read_csv("out.tsv", delimiter="\t")[0]["text"] == expected


@pytest.mark.parametrize(
    ("model", "content", "output", "message"),
    [
        (MODEL, "id,text\n" + "1,fine\n" * 5000 + "2,not,fine\n", "out.csv", "line 5002"),
        (MODEL, "text,prediction\na,b\n", "out.csv", "'prediction' already"),
        (MODEL, "text\na\n", "in.csv", "is the input"),
        (MODEL, "text\na\n", "out.xlsx", "Cannot write CSV"),
        ("models/none", "text\na\n", "out.csv", "is not a model"),
    ],
    ids=range(5),
)
def test_a_failed_predict_loses_nothing(cli, model, content, output, message):
    Path("in.csv").write_text(content)
    Path("out.csv").write_text("earlier")
    before = sorted(Path().iterdir())
    assert message in cli("predict", model, "in.csv", "-o", output, fails=True)
    assert (Path("in.csv").read_text(), Path("out.csv").read_text()) == (content, "earlier")
    assert sorted(Path().iterdir()) == before


def test_predict_keeps_the_order_across_chunks_of_any_size(cli, monkeypatch):
    monkeypatch.setattr("modsift.batch.predict.CHUNK_ROWS", 7)
    monkeypatch.setattr("modsift.batch.predict.CHUNK_CHARACTERS", 300)
    texts = [f"{'you fool' if n % 3 else 'a new photo'}{' today' * (n % 11) ** 2}" for n in range(100)]
    cli("predict", MODEL, write_rows("in.csv", [["id", "text"], *enumerate(texts)]), "-o", "out.csv")
    assert [(int(row["id"]), row["prediction"]) for row in read_csv("out.csv")] == list(
        enumerate(modsift.load(MODEL).predict(texts))
    )


def test_export_overwrites_nothing(cli):
    assert "exists already" in cli("export", MODEL, "-o", "data", fails=True)
    assert "is not a model" in cli("export", "gone", "-o", "copy", fails=True)
    assert not Path("copy").exists()
