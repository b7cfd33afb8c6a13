"""`dataset add` accepts only what a run can train, and says what its split ignores."""

import json
import shlex
from pathlib import Path

import pytest

import modsift
from helpers import ADD_OPTIONS, ROOT, build, export, write_rows
from modsift.workspace.params import load_params
from modsift.workspace.runner.summary import metrics_caption, metrics_table

EXPORTS = ROOT / "tests/data/exports"
ROWS = export(200, ["fool"])
SPLITS = ["train"] * 3 + ["validation", "test"]
pytestmark = pytest.mark.usefixtures("workspace")


def add(cli, rows, *words, header=(), fails=False):
    write_rows("d.csv", [["text", "label", *header], *rows])
    return cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS, *words, fails=fails)


def beside(cell):
    """Return the rows with one more cell, which is made from a row's number and label."""
    return [[text, label, cell(n, label)] for n, (text, label) in enumerate(ROWS)]


def day(n):
    return f"2025-{1 + n // 28:02}-{1 + n % 28:02}"


REFUSED = {
    "too few rows": ([[*row, ""] for row in ROWS[:5]], "", "split has no labelled row. Add labelled rows."),
    "all copies": (
        [["nice", "ok", ""], ["fool", "rude", ""]] * 50,
        "",
        "Of the 100 labelled texts, 2 differ",
    ),
    "copies across groups": (
        [[*row, n] for n, row in enumerate([["nice", "ok"], ["fool", "rude"]] * 50)],
        "--group x",
        "no labelled row that is no copy of a training text",
    ),
    "a class in one held-out group": (
        beside(lambda n, label: "thread 7" if label == "rude" else n),
        "--group x",
        "with --group '' for none",
    ),
    "a class held out by the source": (
        beside(lambda n, label: "test" if label == "rude" else SPLITS[n % 5]),
        "--split x",
        "so add rows with that label, or correct the split column",
    ),
    "a class in the latest weeks alone": (
        beside(lambda n, label: "2026-01-01" if label == "rude" else day(n)),
        "--time x --test-weeks 4",
        "Lower --test-weeks",
    ),
    "many without text": ([[*row, ""] for row in ROWS + [["", "ok"]] * 20], "", "raise --max-set-aside"),
    "no word twice": (
        [[chr(0x4E00 + n), ["ok", "rude"][n % 2], SPLITS[n % 5]] for n in range(20)],
        "--split x",
        "No word is in 2 of the 12 training texts",
    ),
    "a feature of names": (beside(lambda n, _: f"name {n}"), "--feature x", "no value of a feature"),
    "a word among numbers": (
        beside(lambda n, _: n or "many"),
        "--feature x",
        "holds numbers, and 'many' is none",
    ),
}


@pytest.mark.parametrize(("rows", "flags", "message"), REFUSED.values(), ids=REFUSED)
def test_what_a_run_could_not_train_is_refused_and_nothing_is_written(cli, rows, flags, message):
    before = Path("params.yaml").read_text()
    assert message in add(cli, rows, *flags.split(), header=["x"], fails=True)
    assert Path("params.yaml").read_text() == before


def test_an_export_whose_flagged_rows_are_all_held_out_is_refused(cli):
    refusal = cli("dataset", "add", "d", EXPORTS / "no-flagged-train.xml", "--models", "linear", fails=True)
    assert "No training row has the label 'flagged'" in refusal
    assert not load_params().datasets


def test_a_corpus_of_one_class_is_added_only_beside_another(cli):
    assert "toxic-spans has one class" in cli("dataset", "add", "toxic-spans", fails=True)
    assert "Added both" in cli("dataset", "add", "both", "--with", "toxic-spans", "--with", "goemotions")


def test_a_corpus_may_bring_the_class_that_training_lacks_but_no_held_out_rows(cli):
    assert "split has no labelled row" in add(cli, ROWS[:5], "--with", "olid", fails=True)
    rows, flags, _ = REFUSED["a class held out by the source"]
    assert "No training row" in add(
        cli, rows, *flags.split(), "--with", "olid=abuse", header=["x"], fails=True
    )
    assert "Added d" in add(cli, rows, *flags.split(), "--with", "olid", header=["x"])


@pytest.mark.parametrize(
    ("case", "fix"),
    [("many without text", "--max-set-aside 0.1"), ("a class in one held-out group", "--group ''")],
)
def test_the_fix_that_a_refusal_names_lets_the_run_validate(cli, case, fix):
    add(cli, REFUSED[case][0], *shlex.split(fix), header=["x"])
    cli("stage", "ingest", "d")
    assert "Labelled rows" in cli("stage", "validate", "d")


def test_ignored_columns_are_named_wherever_the_figures_are(cli):
    rows = [[*row, day(n), n % 40, f"reader {n % 30}"] for n, row in enumerate(ROWS)]
    added = add(cli, rows, header=["Posted on", "threadId", "author"])
    warning = (
        "The split ignores the time column 'Posted on', the thread column 'threadId' and the author column "
        "'author', so the models may do worse on later comments, new threads or new authors than their "
        "figures say. To measure that, add the dataset with --time 'Posted on' --test-weeks 4, "
        "--group threadId or --group author."
    )
    assert warning in added and warning in build(cli) and warning in cli("report")
    assert warning.replace("'", "&#39;") in Path("reports/d/report.html").read_text()
    assert warning in metrics_caption("d")


@pytest.mark.parametrize(
    ("column", "cell", "flags", "role"),
    [
        ("fecha", day, "", "time"),
        ("created_utc", lambda n: 1_700_000_000 + n, "", "time"),
        ("date", day, "--time date", "time"),
        ("date", day, "--time date --test-weeks 4", None),
        ("reference", lambda n: 1_700_000_000 + n, "", None),
        ("account_created", day, "", None),
        ("time_spent", lambda n: n, "", None),
        ("post_id", lambda n: n % 50, "", "thread"),
        ("post_id", lambda n: n, "", None),
        ("Thread", lambda n: n % 50, "--group thread", None),
        ("username", lambda n: n % 50, "", "author"),
        ("username", lambda _: "me", "", None),
        ("user_karma", lambda n: n % 50, "", None),
    ],
)
def test_a_column_is_named_only_if_the_split_could_use_it_and_does_not(cli, column, cell, flags, role):
    printed = add(cli, beside(lambda n, _: cell(n)), *flags.split(), header=[column])
    assert (f"ignores the {role} column '{column}'," in printed) if role else ("ignores" not in printed)


def test_the_columns_of_an_export_and_of_nested_json_are_found(cli):
    assert "--time comment_date_gmt --test-weeks 4" in cli("dataset", "add", "a", EXPORTS / "wordpress.xml")
    rows = [{"text": text, "label": label, "user": {"id": n % 9}} for n, (text, label) in enumerate(ROWS)]
    Path("d.json").write_text(json.dumps({"comments": rows}))
    assert "--group user.id." in cli("dataset", "add", "d", "d.json", *ADD_OPTIONS)


def test_a_test_split_with_no_flagged_row_gives_no_macro_f1_anywhere(cli):
    cli("dataset", "add", "d", EXPORTS / "one-class.xml", "--models", "linear")
    printed, sentence = build(cli), "No test row is flagged, so those rows give no macro-F1."
    for shown in (printed, Path("reports/d/report.html").read_text(), metrics_caption("d")):
        assert sentence in shown
    assert [line.split()[:3] for line in printed.splitlines() if "1.000" in line] == [
        ["linear", "*", "n/a"],
        ["majority", "n/a", "1.000"],
    ]
    assert [row["macro_f1"] for row in metrics_table("d")] == ["n/a", "n/a"]
    assert json.loads(Path("reports/d/metrics.json").read_text())["linear"]["macro_f1"] is None


@pytest.mark.parametrize(
    ("absent", "sentence"),
    [
        ("ok", "row is harmful, so they cannot show how much traffic goes to people."),
        ("rude", "row is harmful, so they cannot show how much harm is missed."),
    ],
)
def test_a_validation_split_of_one_class_says_what_it_cannot_show(cli, absent, sentence):
    moved = (absent, "validation")
    rows = beside(lambda n, label: "train" if (label, SPLITS[n % 5]) == moved else SPLITS[n % 5])
    add(cli, rows, "--split", "x", header=["x"])
    printed, card = build(cli), modsift.load("models/d/linear").card
    for shown in (printed, card, Path("reports/d/report.html").read_text()):
        assert sentence in shown
        assert "e+02%" not in shown and "The model sends" not in shown
    assert "| n/a | 1.000 (" in card and "The threshold for 'flagged' is a guess" in card
