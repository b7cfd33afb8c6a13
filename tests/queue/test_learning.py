"""Decisions as a dataset's rows."""

from pathlib import Path

import pytest

import modsift
from helpers import (
    ADD_OPTIONS,
    FIRST,
    NEW_EXPORT,
    OLD_EXPORT,
    PROBE,
    SECOND,
    SPACES,
    build,
    read_csv,
    write_rows,
)
from modsift.data.decided import Decided, add_decided
from modsift.data.split import SplitShares
from modsift.data.store import RowStore
from modsift.data.table import Table
from modsift.queue.arrivals import Comment
from modsift.queue.store.items import Filter, find_items
from modsift.queue.store.moderating import Moderation
from modsift.workspace.editing import editing
from modsift.workspace.params import load_params
from queues import put, take, version

pytestmark = pytest.mark.usefixtures("workspace")


def decide(database, rows, harm=0.5, **options):
    ids = put(database, [(Comment(text, text.split()[-1]), harm) for text, _ in rows], **options)
    for action, label in (("remove", "rude"), ("allow", "ok")):
        Moderation(database).decide(
            "one", [id for id, row in zip(ids, rows, strict=True) if row[1] == label], action
        )
    return ids


def ingested(cli):
    printed = cli("stage", "collect", "d") + cli("stage", "ingest", "d")
    return Table.load(Path("data/ingested/d")).frame.set_index("text"), printed


def test_decisions_beside_an_export_train_and_only_the_audit_sample_is_held_out(cli, database):
    cli(
        "dataset",
        "add",
        "d",
        write_rows("d.csv", [["text", "label"], *OLD_EXPORT]),
        *ADD_OPTIONS,
        "--from-queue",
        database.url,
    )
    before, _ = ingested(cli)
    chosen, sampled = NEW_EXPORT[:60], NEW_EXPORT[60:120]
    ids = decide(database, chosen)
    decide(database, sampled, audit_rate=1)
    put(database, {"still waiting": 0.5})
    Moderation(database).decide("two", ids[:1], "remove" if chosen[0][1] == "ok" else "allow", revise=True)
    rows, printed = ingested(cli)
    assert rows.loc[before.index, "split"].equals(before["split"])
    assert set(rows.loc[[text for text, _ in chosen], "split"]) == {"train"}
    assert set(rows.loc[[text for text, _ in sampled], "split"]) == {"validation", "gate", "test"}
    assert len(rows) == 720
    assert "60 decisions train" in printed
    build(cli)
    assert modsift.load("models/d/linear").predict(PROBE) == SECOND != FIRST
    assert "Moderators disagree on 1 comments" in Path("reports/d/report.html").read_text()


@pytest.mark.parametrize(("queue_first", "ratios"), [(False, (5, 2)), (True, (1, 20))])
def test_the_sample_is_weighted_by_its_rate_and_by_how_much_of_it_is_decided(
    cli, database, monkeypatch, queue_first, ratios
):
    """Where the queue is the main source, a held comment is sure to be read, and stands for itself."""
    monkeypatch.setattr("random.random", lambda: 0)
    decide(database, OLD_EXPORT[:50])
    groups = {"often": (0.5, 0.1), "seldom": (0.5, 0.02), "half decided": (0.1, 0.1)}
    for k, (harm, rate) in enumerate(groups.values(), start=1):
        decide(database, OLD_EXPORT[50 * k : 50 * k + 50], harm, audit_rate=rate)
    put(database, {f"undecided {n}": 0.1 for n in range(50)}, audit_rate=0.1)
    assert "The labels are ok, flagged" in cli(
        "dataset", "add", "d", "--from-queue", database.url, "--models", "linear"
    )
    with editing() as document:
        document["datasets"]["d"]["ingest"]["queue_first"] = queue_first
    weights = ingested(cli)[0]["weight"]
    often, seldom, half = (weights[OLD_EXPORT[50 * k][0]] for k in (1, 2, 3))
    assert (seldom / often, half / often, weights.mean()) == pytest.approx((*ratios, 1))
    build(cli)
    assert modsift.load("models/d/linear").predict(PROBE) == FIRST


@pytest.mark.parametrize(
    ("task", "harmful", "labels", "expected", "missing"),
    [
        ("binary", True, None, ["flagged"], None),
        ("binary", False, [], ["ok"], None),
        ("multiclass", True, ["spam"], ["spam"], None),
        ("multiclass", False, [], ["ok"], None),
        ("multiclass", True, None, None, None),
        ("multilabel", True, ["spam"], ["spam"], ["rude"]),
        ("multilabel", False, [], [], None),
        ("multilabel", True, None, None, None),
    ],
)
def test_a_decision_under_other_labels_says_no_more_than_it_knows(task, harmful, labels, expected, missing):
    decided = Decided("1", "text", None, None, "", harmful, labels, ["spam", "threat"], None, False)
    _, warnings = add_decided(
        rows := RowStore(), [decided], SPACES[task], None if task == "multilabel" else 0, SplitShares()
    )
    assert [(row.labels, row.missing) for row in rows] == [(expected, missing)] * (expected is not None)
    assert len(warnings) == (expected is None)


def test_a_queue_alone_takes_the_live_models_labels_once_each_has_examples(cli, database):
    model = version("multiclass", ["fine", "rude", "spam"])
    decide(database, OLD_EXPORT[:60], model=model, audit_rate=1)
    ids = put(database, {f"text {n}": 0.5 for n in range(10)}, model)
    Moderation(database).decide("one", ids[:5], "remove", ["rude"])
    Moderation(database).decide("one", ids[5:6], "remove", ["spam"])
    printed = cli("dataset", "add", "early", "--from-queue", database.url)
    assert (
        "The labels are ok, rude, flagged.\nUntil 5 decisions name it, each of these is flagged: spam"
        in printed
    )
    Moderation(database).decide("one", ids[6:], "remove", ["spam"])
    cli("dataset", "add", "d", "--from-queue", database.url)
    dataset = load_params().dataset("d")
    assert (dataset.ingest.classes, dataset.decisions.harmless) == (["fine", "rude", "spam"], "fine")


def test_a_queue_that_cannot_make_a_dataset_says_why(cli, database):
    before = Path("params.yaml").read_text()
    decide(database, [row for row in OLD_EXPORT[:50] if row[1] == "ok"], community="news")
    for words, message in [
        (["--from-queue", database.url], "has comments of news, and none of d"),
        (
            ["--from-queue", database.url, "--community", "news"],
            "No row has the label 'flagged'",
        ),
        (["--from-queue", database.url, "--text", "body"], "no column or label options"),
        (["--from-queue", "sqlite:///absent.db"], "There is no queue at"),
        (["--community", "news"], "needs --from-queue"),
    ]:
        assert message in cli("dataset", "add", "d", *words, fails=True)
    assert Path("params.yaml").read_text() == before
    assert not Path("absent.db").exists()


def test_a_datasets_rows_are_labelled_on_the_page_in_the_order_of_the_sheet(cli, database):
    rows = [["text", "label"], *OLD_EXPORT, *([text, ""] for text, _ in NEW_EXPORT)]
    cli("dataset", "add", "d", write_rows("d.csv", rows), *ADD_OPTIONS)
    build(cli)
    cli("review", "d", "--rows", "30", "--suspects", "0", "-o", "sheet.csv")
    assert "Queued 30 rows" in cli("review", "d", "--rows", "30", "--suspects", "0", "--queue", database.url)
    put(database, {"live traffic": 0.4})
    moderation, truth, seen = Moderation(database), dict(NEW_EXPORT), []
    while item := take(database, "one"):
        seen.append(item.text)
        moderation.decide("one", [item.decision_id], "remove" if truth.get(item.text) == "rude" else "allow")
    assert seen == [
        "live traffic",
        *(
            row["text"]
            for row in read_csv(
                "sheet.csv",
            )
        ),
    ]
    cli("review", "d", "--rows", "5", "--suspects", "0", "--queue", database.url)
    assert len({each.text for each in find_items(database, "waiting", Filter(), 50)} - set(seen)) == 5
    table, _ = ingested(cli)
    assert len(table) == 1201
    assert [list(table.loc[text, "labels"]) == ["flagged"] for text in seen[1:]] == [
        truth[text] == "rude" for text in seen[1:]
    ]


def test_sheets_that_contradict_each_other_are_reported(cli):
    rows = [["text", "label"], *OLD_EXPORT, *([text, ""] for text, _ in NEW_EXPORT[:20])]
    cli("dataset", "add", "d", write_rows("d.csv", rows), *ADD_OPTIONS)
    cli("stage", "ingest", "d")
    keys = Table.load(Path("data/ingested/d")).unlabelled().frame["key"].tolist()
    printed = [
        cli(
            "review",
            "d",
            "--import",
            write_rows(f"{k}.csv", [["key", "label"], *zip(keys, labels, strict=False)]),
        )
        for k, labels in enumerate([["ok"] * 10, ["flagged"] * 7 + ["ok"] * 13])
    ]
    assert "disagree" not in printed[0]
    assert "disagree on 7 of the 10 texts" in printed[1]
    cli("stage", "ingest", "d")
    assert "disagree on 7" in Table.load(Path("data/ingested/d")).about["warnings"]


def test_erasing_reaches_the_queue_from_a_dataset_and_without_one(cli, database):
    cli("dataset", "add", "d", write_rows("d.csv", [["text", "label"], *OLD_EXPORT]), *ADD_OPTIONS)
    assert "learns from the queue too" in cli("dataset", "add", "d", "--from-queue", database.url)
    decide(database, NEW_EXPORT[:1])
    ingested(cli)
    put(database, {Comment("never decided", "n1"): 0.5, Comment("by a fan", author="fan"): 0.5, "stays": 0.5})
    assert "The queue has 2 such comments" in cli("erase", "d", "--id", "1x0", "--id", "n1", "--yes")
    assert not Path("data/decided/d").exists()
    assert "nothing of 'nobody'" in cli(
        "erase", "--queue", database.url, "--group", "nobody", "--yes", fails=True
    )
    cli("erase", "--queue", database.url, "--group", "fan", "--yes")
    assert [each.text for each in find_items(database, "all", Filter(), 50)] == ["stays"]
