"""`builtin` stands wherever a model's folder or name does."""

import json
from pathlib import Path

import numpy as np
import pytest

import modsift
from helpers import ADD_OPTIONS, build, export, read_csv, trained, write_rows
from languages import READ, UNREAD
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.data.catalog.corpora import CORPORA
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit
from modsift.workspace.stages import models as stages

TEXTS = ["You are a stupid idiot.", READ["en"]]
pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture(scope="module")
def builtin():
    return modsift.load(BUILTIN)


def add(cli, rows):
    write_rows("d.csv", [["text", "label"], *rows])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS[:-1], "linear")


def test_its_files_stay_within_their_room():
    sizes = [path.stat().st_size for path in bundle_path(BUILTIN).iterdir()]
    assert sum(sizes) <= 50_000_000
    assert max(sizes) <= 40_000_000


def test_it_reads_the_languages_of_its_encoder_and_no_others(builtin):
    verdicts = builtin.judge([*READ.values(), *UNREAD.values()])
    assert verdicts.unreadable.tolist() == [False] * len(READ) + [True] * len(UNREAD)
    assert set(verdicts[len(READ) :].actions()) == {"review"}
    assert not builtin.unread([row["text"] for row in read_csv("comments.csv")]).any()


def test_predict_and_export_take_it_and_a_folder_of_that_name_stays_apart(cli, builtin):
    write_rows("new.csv", [["text"], *([text] for text in TEXTS)])
    cli("export", BUILTIN, "-o", "copy")
    np.testing.assert_array_equal(modsift.load("copy").predict_proba(TEXTS), builtin.predict_proba(TEXTS))
    trained("linear").save(BUILTIN)
    with pytest.warns(UserWarning, match=r"write \./builtin"):
        assert "version is builtin-" in cli("predict", BUILTIN, "new.csv", "-o", "scored.csv")
    assert ["insult" in row["prediction"] for row in read_csv("scored.csv")] == [True, False]
    assert {modsift.load(each).manifest.family for each in ("./builtin", Path(BUILTIN))} == {"linear"}

    write_rows("held.csv", [["text", "label"], *export(20, ["idiot"])])
    cli("check", "add", "held", "held.csv", *ADD_OPTIONS[:-2], "--model", BUILTIN, "--model", "./builtin")
    checks = load_params().check_runs
    for key in checks:
        cli("stage", "check", key)
    flagged = {each.bundle: json.loads(Path(each.output).read_text())["flagged"] for each in checks.values()}
    assert flagged == {BUILTIN: builtin.labels, "./builtin": ["flagged"]}


def test_a_check_says_when_the_built_in_model_knows_the_corpus(cli, monkeypatch):
    write_rows("held.csv", [["text", "label"], *export(20, ["idiot"])])
    cli("check", "add", "held", "held.csv", *ADD_OPTIONS[:-2], "--model", BUILTIN)
    rows = stages.read_check_set(load_params().checks["held"].ingest)
    monkeypatch.setattr(stages, "read_check_set", lambda _: rows)
    assert "davidson" in CORPORA["general"].parts
    for name, is_known in {"davidson-classes": True, "olid": False}.items():
        cli("check", "add", name, "--model", BUILTIN)
        assert ("trained on other rows" in cli("stage", "check", f"bundle-{name}")) == is_known
    assert "builtin on davidson-classes: The built-in model trained" in " ".join(cli("report").split())


def test_it_is_live_until_a_communitys_own_model_beats_it(cli):
    assert "d@1 promoted" in cli("registry", "submit", "d", "--model", BUILTIN)
    assert modsift.load("d@live").manifest.family == "compact"
    add(cli, export(600, ["coupon", "discount"]))
    build(cli)
    decision = submit(load_params(), "d", None)
    assert (decision.action, decision.against) == ("promoted", 1), decision.reason


def test_it_teaches_a_student_the_datasets_labels_and_chooses_rows_to_review(cli):
    rows = export(160, ["idiot", "moron"])
    add(cli, [*rows[:120], *([text, ""] for text, _ in rows[120:])])
    for stage in ("ingest", "validate", "preprocess"):
        cli("stage", stage, "d")
    assert "5 rows that builtin is unsure of" in cli("review", "d", "--model", BUILTIN, "--rows", 5)

    cli("model", "add", "d", "fast", "--set", "teachers=[builtin]", "--set", "variants=0")
    assert "another model" in cli("model", "remove", "d", BUILTIN, fails=True)
    build(cli)
    student, teacher = (modsift.load(f"models/d/{name}") for name in ("fast", BUILTIN))
    assert student.manifest.training["teachers"] == [BUILTIN]
    assert BUILTIN in student.started_from
    assert student.labels == teacher.labels == ["ok", "flagged"]
    assert teacher.predict(TEXTS) == ["flagged", "ok"]
    assert teacher.unread([READ["it"], UNREAD["sw"]]).tolist() == [False, True]

    cli("model", "remove", "d", "fast")
    assert list(load_params().runs) == ["d-linear"]
    assert not Path("reports/d/runs", BUILTIN).exists()


@pytest.mark.usefixtures("by_default")
def test_frozen_reads_the_same_languages_and_its_own_communitys_too():
    def frozen(words):
        rows = [[f"{text} {words}", label] for text, label in export(40, ["idiot"])]
        write_rows("d.csv", [["text", "label"], *rows])
        return modsift.train("d.csv", positive=["rude"], model="frozen")

    english, welsh = frozen(READ["en"]), frozen(UNREAD["cy"])
    assert english.unread([*READ.values(), *UNREAD.values()]).tolist() == [False] * len(READ) + [True] * len(
        UNREAD
    )
    assert welsh.unread([UNREAD["cy"], UNREAD["sw"]]).tolist() == [False, True]
    assert [each.repertoire.lacks("cy") for each in (english, welsh)] == [True, False]


def test_it_is_a_member_in_python_too():
    write_rows("d.csv", [["text", "label"], *export(100, ["idiot"])])
    settings = {"members": ["linear", BUILTIN], "min_weight": 0}
    model = modsift.train("d.csv", positive=["rude"], model="ensemble", settings=settings)
    assert list(model.manifest.training["weights"]) == ["linear", BUILTIN]
