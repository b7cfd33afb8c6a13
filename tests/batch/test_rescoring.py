"""A history that is scored with each version that goes live."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import modsift
from helpers import HOSTILE_LABEL, ROOT, SPACES, read_csv, write_rows
from modsift.batch import predict, scoring
from modsift.batch.comments import Part
from modsift.batch.history import report
from modsift.batch.history.folder import Count, Outcome, change
from modsift.batch.history.rescoring import row_keys
from modsift.batch.scoring import results
from modsift.bundle.band import Band
from modsift.bundle.rule import DecisionRule
from modsift.core.errors import ModsiftError, NetworkError
from modsift.core.files import read_json, write_json
from modsift.core.settings import PARAMS, write_yaml
from modsift.data.space import LabelSpace
from modsift.registry.models import ModelRegistry
from modsift.workspace.history import history_of, rescore_privately, scored_histories
from modsift.workspace.outputs import is_output
from modsift.workspace.params import load_params
from modsift.workspace.plan import plan, stage_settings
from modsift.workspace.promotion import made_live, submit_bundle
from services import free_ports

MODEL = modsift.load(ROOT / "tests/stored/format-4/fast")
TEXTS = ["a photo", "coupon", "a clown photo today", "you fool"]
"""They score about 0.03, 0.42, 0.86 and 0.99."""
ROWS = [[str(n), text + " " * n, "=1+1"] for n, text in enumerate(TEXTS * 5)]
LENIENT, STRICT = (0.6, 0.95), (0.2, 0.7)
FOLDER = Path("data/rescored/d")
CURRENT = FOLDER / "current"


def configure(**history):
    ingest = {"source": "d.csv", "columns": {"text": "text", "label": ["label"]}, "classes": ["a", "b"]}
    history = {"source": "history", "id": "id", "output_format": "csv"} | history
    write_yaml(
        PARAMS,
        {"version": 2, "datasets": {"d": {"ingest": ingest, "models": ["linear"], "history": history}}},
    )


def export(rows, name="1.csv", header=("id", "text", "note")):
    write_rows(Path("history", name), [header, *rows])


def promote(cuts, labels=("ok", "flagged"), band=True):
    """Make live a version that flags from the first score, and removes from the second."""
    changes = {
        "space": LabelSpace(task="binary", labels=list(labels)),
        "thresholds": {labels[1]: cuts[0]},
        "band": Band(review=[cuts[0]], remove=[cuts[1]]) if band else None,
    }
    replace(MODEL, manifest=MODEL.manifest.model_copy(update=changes)).save("bundle")
    made_live("d", submit_bundle("d", Path("bundle")), "a test")


def changes():
    return [
        (row["id"], row["change"], row["previous_action"], row.get("action"))
        for row in read_csv(CURRENT / "changes.csv")
    ]


def stricter(rows):
    """Return what changes from the lenient version to the strict one."""
    moves = {TEXTS[1]: ("newly flagged", "allow", "review"), TEXTS[2]: ("action", "review", "remove")}
    return [(id, *moves[text.strip()]) for id, text, _ in rows if text.strip() in moves]


def history():
    return history_of(load_params(), "d")


def page():
    return report.page(history().summary(), history().scores)


@pytest.fixture(autouse=True)
def _history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(predict, "CHUNK_ROWS", 4)
    Path("history").mkdir()
    export(ROWS)
    configure()


@pytest.fixture
def rescore(cli):
    return lambda *flags, **options: cli("rescore", "d", "--no-prefect", *flags, **options)


@pytest.fixture
def _promoted(rescore):
    """The lenient version has scored the history, and the strict one has gone live since."""
    promote(LENIENT)
    rescore()
    promote(STRICT)


promoted = pytest.mark.usefixtures("_promoted")


def test_the_first_version_writes_what_predict_does(rescore, cli):
    assert not history().is_due()
    assert "no d@live" in rescore(fails=True)
    promote(LENIENT)
    assert rescore().splitlines()[1:] == [
        "Flagged: 10",
        "Actions: 10 allow, 5 review, 5 remove",
        "There are no earlier scores to compare with.",
    ]
    cli("predict", "d@live", "history", "--band", "--version-column", "-o", "out.csv")
    assert (CURRENT / "scores.csv").read_bytes() == Path("out.csv").read_bytes()
    assert (changes(), scored_histories(load_params())) == ([], [FOLDER])


@promoted
def test_a_promotion_and_a_rollback_list_the_rows_that_changed(rescore):
    assert "Newly flagged: 5\nNo longer flagged: 0" in rescore()
    assert changes() == stricter(ROWS)
    assert read_csv(CURRENT / "changes.csv")[0]["note"] == "'=1+1"
    assert "| allow | 5 | 5 | 0 |\n| review | 0 | 0 | 5 |\n| remove | 0 | 0 | 5 |" in page()
    assert "| flagged | 10 | 0 |\n| ok | 5 | 5 |" in page()
    for kept in (page().encode(), (CURRENT / "index.db").read_bytes()):
        assert b"photo" not in kept

    ModelRegistry("d").roll_back("a test")
    assert "Changed since d@2: 10 of 20 rows" in rescore()
    assert changes()[:2] == [
        ("1", "no longer flagged", "review", "allow"),
        ("2", "action", "remove", "review"),
    ]
    assert sorted(path.name for path in FOLDER.iterdir() if path.is_dir()) == ["current", "previous"]
    assert read_csv(FOLDER / "previous/scores.csv")[0]["model_version"] == "d@2"


@pytest.mark.parametrize("id", ["id", None])
def test_rows_that_moved_are_paired_and_new_or_edited_ones_are_not(rescore, id):
    configure(id=id)
    promote(LENIENT)
    rescore()
    promote(STRICT)
    export([["0", TEXTS[3], "x"], ["new", TEXTS[1], "x"]], "0.csv", ("id", "text", "link"))
    export([row[::-1] for row in ROWS[:1:-1]], header=("note", "text", "id"))
    assert "New or edited, and so not compared: 2, of which 2 are flagged" in rescore()
    assert changes() == stricter(ROWS[:1:-1])


@promoted
def test_with_an_id_other_cells_may_change_and_a_row_may_repeat(rescore):
    export(rows := [[f"{id}.0", text, "liked"] for id, text, _ in ROWS * 2])
    assert "not compared" not in rescore()
    assert changes() == stricter(rows)


@promoted
def test_an_unchanged_version_reads_nothing_and_can_score_again(rescore):
    rescore()
    configure(jobs=2)
    shutil.move("history", "away")
    assert "already" in rescore()
    shutil.move("away", "history")
    configure()
    export(ROWS[4:])
    printed = rescore("--again")
    assert "Changed since d@1: 8 of 16 rows" in printed
    assert "4 rows fewer" in printed
    configure(output_format="jsonl")
    assert history().is_due()
    rescore()
    assert [path.name for path in CURRENT.glob("scores.*")] == ["scores.jsonl"]
    history().scores.unlink()
    assert (history().rescore(), changes()) == (True, stricter(ROWS[4:]))


@promoted
@pytest.mark.parametrize("again", [False, True])
def test_a_truncated_history_replaces_nothing_until_the_user_says_that_it_shrank(rescore, cli, again):
    def files():
        return {path: path.read_bytes() for path in FOLDER.glob("[!.]*/*")}

    if again:
        rescore()
    before = files()
    export(ROWS[:4])
    assert "has 4 rows, and had 20" in rescore(*["--again"] * again, fails=True)
    assert files() == before
    assert "16 rows fewer" in cli("rescore", "d", "--shrunk")
    assert len(read_csv(CURRENT / "scores.csv")) == 4
    assert "fewer" not in rescore("--again")


@promoted
def test_a_failure_leaves_the_last_scores_and_the_next_run_resumes(rescore, monkeypatch):
    before, scored = {path: path.read_bytes() for path in CURRENT.iterdir()}, []
    export([*ROWS[:13], ["too few cells"]])
    assert "line 15" in rescore(fails=True)
    assert {path: path.read_bytes() for path in CURRENT.iterdir()} == before
    assert list(FOLDER.glob(".unfinished*/**/*.csv")) == []
    export(ROWS)
    monkeypatch.setattr(scoring, "results", lambda *job: scored.extend(job[1].texts) or results(*job))
    assert history().is_due()
    rescore()
    assert (scored, changes()) == ([text for _, text, _ in ROWS[12:]], stricter(ROWS))
    assert list(FOLDER.glob(".unfinished*")) == []


@promoted
def test_a_kill_between_the_two_renames_loses_no_comparison(rescore):
    CURRENT.rename(FOLDER / "previous")
    rescore()
    assert changes() == stricter(ROWS)


@promoted
def test_renamed_labels_and_a_lost_band_are_no_change(rescore):
    promote(STRICT, ("fine", HOSTILE_LABEL), band=False)
    assert "different labels" in rescore()
    assert changes() == [(id, "newly flagged", "allow", None) for id, text, _ in ROWS if TEXTS[1] in text]
    assert ("<b>" in page().replace("\\<", ""), "\\<b\\>" in page(), "## Actions" in page()) == (
        False,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("task", "before", "after", "expected"),
    [
        ("multilabel", "", "spam", "newly flagged"),
        ("multilabel", "rude", "rude|spam", "label"),
        ("multilabel", "spam|rude", "rude|spam", None),
        ("multiclass", "rude", "spam", "label"),
    ],
)
def test_what_counts_as_a_change_with_several_labels(task, before, after, expected):
    rule = DecisionRule(SPACES[task])
    assert change(Outcome.of(rule, before, ""), Outcome.of(rule, after, ""), True) == expected


@promoted
def test_the_matrix_of_many_labels_stays_small():
    outcomes = [Outcome("|".join("abcdefghijkl"[:n]), "", n > 0) for n in range(12)]
    counts = [Count(before=each, after=each, change=None, rows=1) for each in outcomes]
    shown = report.page(history().summary().model_copy(update={"counts": counts}), Path("scores.csv"))
    assert ("| *none* | 1 |" in shown, "| a\\|b |" in shown) == (True, True)
    assert shown.endswith(f"| *others* |{' 0 |' * 8} 4 |")


@promoted
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"id": "key"}, "no column 'key'"),
        ({"source": []}, "history.source"),
        ({"source": ["history", "https://me:secret@127.0.0.1/a.csv"]}, "holds a credential"),
        ({"source": "empty.csv"}, "has no rows"),
        ({"source": "**/*.csv"}, "would be read as history"),
        ({"output": "history/scored"}, "would be read as history"),
        ({"output": "mine"}, "would replace mine/current"),
        ({"output": "s3://team/scored"}, "local folder"),
        ({"jobs": 2, "ray": "auto"}, "not both"),
    ],
)
def test_a_mistake_in_the_settings_is_named(rescore, settings, message):
    write_rows("empty.csv", [["id", "text"]])
    Path("mine/current").mkdir(parents=True)
    configure(**settings)
    assert message in rescore(fails=True)
    assert read_json(CURRENT / "summary.json")["version"]["number"] == 1


@promoted
def test_a_folder_that_cannot_be_used_is_named(rescore):
    with history().folder.locked():
        assert "Another rescoring" in rescore(fails=True)
    (CURRENT / "index.db").write_text("cut short")
    assert f"Delete {CURRENT}" in rescore(fails=True)
    summary = read_json(CURRENT / "summary.json")
    for edit, message in [({"dataset": "e"}, "history of e"), ({"format_version": 2}, "Upgrade modsift")]:
        write_json(CURRENT / "summary.json", summary | edit)
        assert message in rescore(fails=True)


@promoted
def test_a_glob_of_training_data_leaves_out_the_scores(rescore):
    rescore()
    assert [path for path in Path().glob("**/*.csv") if not is_output(path)] == [Path("history/1.csv")]


def test_a_row_has_the_key_that_release_0_2_0_stored():
    texts = ["olá 🙂", "olá 🙂"]
    part = Part(texts, columns=[["7.0", ""], texts, ["a", "a"]], extra=["7.0", ""])
    assert [key.hex() for key in row_keys(part, ["id", "Text", "By"])] == [
        "5dbd0f2163e5c3fc7e0fbfad03f95feb",
        "4832990b16847c5c67d85518d612c4b3",
    ]


def test_no_stage_reads_the_settings():
    before = load_params()
    configure(source="elsewhere", text="body")
    after = load_params()
    assert (plan(after), stage_settings(after)) == (plan(before), stage_settings(before))


def test_a_flow_gets_an_error_without_cells_and_knows_a_network_fault():
    promote(LENIENT)
    export([], header=("id", "a private remark"))
    with pytest.raises(ModsiftError, match=r"no column 'text'.*'…', '…'"):
        rescore_privately("d", False)
    configure(source=f"http://127.0.0.1:{free_ports(1)[0]}/history.csv")
    with pytest.raises(NetworkError):
        rescore_privately("d", False)
