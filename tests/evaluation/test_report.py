"""What the report and the model card say. tests/system/test_report_page.py opens the page in a browser."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, f1_score

import modsift
from helpers import ADD_OPTIONS, HOSTILE, HOSTILE_LABEL, build, read_csv, report_rows, toy, write_rows
from modsift.data.table import Table
from modsift.evaluation.identity import TERMS, mentions, rate

pytestmark = pytest.mark.usefixtures("workspace")

OPTIONS = ("--text", "text", "--label", "label", "--split", "split", "--models", "linear")


def load(name):
    return json.loads(Path("reports/d", name).read_text(encoding="utf-8"))


def test_the_details_are_what_the_model_does(cli):
    printed = cli(
        "dataset", "add", "d", write_rows("d.csv", report_rows()), *OPTIONS, "--licence", "CC0 [or](not)"
    )
    assert "The harmless class is 'ok'" in printed
    assert "reports/d/report.html" in build(cli)
    details, model = load("runs/linear/details.json"), modsift.load("models/d/linear")
    test = [row for row in report_rows() if row[2] == "test"]
    expected = confusion_matrix(
        [row[1] for row in test], model.predict(row[0] for row in test), labels=model.labels
    )
    assert details["confusion"][0]["counts"] == expected.tolist()

    errors = {"".join(text for text, _ in each["spans"]): each for each in details["errors"]}
    assert set(errors) == {f"you fool {text}" for text in [*HOSTILE, "and women"]}
    assert {max(each["spans"], key=lambda span: span[1])[0] for each in errors.values()} == {"fool"}
    assert details["identity"]["Women"]["false_alarms"].items() >= {"count": 1, "rows": 2}.items()

    page, card = Path("reports/d/report.html").read_text(), Path("models/d/linear/MODEL_CARD.md").read_text()
    assert not any(markup in page for markup in [*HOSTILE[:2], HOSTILE_LABEL])
    assert model.card == card
    assert "Licence of the data: CC0 \\[or\\]\\(not\\)" in card
    assert f"| {load('runs/linear/figures.json')['validation']['macro_f1']:.3f} (" in card
    assert "zebra" not in card and HOSTILE_LABEL not in card

    cli(
        "predict",
        "models/d/linear",
        write_rows("new.csv", [["text"], ["zebra idiot fool"], ["a new photo"]]),
        "--band",
        "-o",
        "out.csv",
    )
    assert [row["action"] for row in read_csv("out.csv")] == ["review", "allow"]


def test_with_a_prevalence_the_figures_are_for_that_traffic(cli):
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS, "--prevalence", "0.02")
    assert "weighted to decisions.prevalence" in build(cli)
    test, model = Table.load(Path("data/validated/d")).labelled("test"), modsift.load("models/d/linear")
    truth, chosen = test.targets()[:, 1], np.array(model.predict(test.frame["text"])) == "flagged"
    weights = np.where(truth, 0.02 / truth.mean(), 0.98 / (1 - truth.mean()))
    metrics = load("metrics.json")
    assert metrics["linear"]["macro_f1"] == pytest.approx(
        f1_score(truth, chosen, average="macro", sample_weight=weights), abs=1e-6
    )
    assert metrics["majority"]["accuracy"] == pytest.approx(0.98)
    assert "2% harmful" in Path("reports/d/report.html").read_text()


def test_a_threshold_that_is_moved_by_hand_does_not_move_the_headline(cli):
    cli("dataset", "add", "d", "comments.csv", *ADD_OPTIONS)
    cli("model", "add", "d", "linear", "--name", "other", "--set", "features=bow")
    verdict, before = build(cli).splitlines()[0], load("metrics.json")
    winner = verdict.split()[1]
    cli("model", "thresholds", "d", winner, "--flag", "0.9999", "--remove", "never")
    printed, after = build(cli), load("metrics.json")[winner]
    assert printed.startswith(f"{verdict} The thresholds of {winner} were set by hand")
    assert after["macro_f1"] < after["aimed_macro_f1"] - 0.2
    assert after["aimed_macro_f1"] == before[winner]["macro_f1"]
    assert re.search(
        rf"{winner} \* +{after['aimed_macro_f1']:.3f} .*\n +set by hand +{after['macro_f1']:.3f} ", printed
    )
    assert f"{winner} as it is served" in Path("reports/d/report.html").read_text()
    assert modsift.load("models/d/best").rule.thresholds == {"flagged": 0.9999}


def test_votes_with_gaps_from_file_to_page(cli):
    texts, targets = toy("multilabel", 600, 0)
    rows = [
        [f"{text} {n}", 1 + 2 * rude, "" if n % 2 else 2 * spam]
        for n, (text, (rude, spam)) in enumerate(zip(texts, targets, strict=True))
    ]
    options = ("--text", "text", "--label", "rude", "--label", "spam", "--cutoff", "2", "--models", "linear")
    assert "teach nothing: spam 300" in cli(
        "dataset", "add", "d", write_rows("d.csv", [["text", "rude", "spam"], *rows]), *options
    )
    build(cli)
    assert load("metrics.json")["linear"]["macro_f1"] > 0.95
    rude, spam = (np.sum(each["counts"]) for each in load("runs/linear/details.json")["confusion"])
    assert 0.3 * rude < spam < 0.7 * rude == 0.7 * load("runs/linear/figures.json")["test"]["rows"]


def test_identity_terms_are_whole_words_in_any_case_and_accent():
    found = mentions(["MUÇULMANOS e #mulheres", "a mandate in Romania"])
    assert [[name for name, hit in zip(TERMS, row, strict=True) if hit] for row in found] == [
        ["Women", "Religion"],
        [],
    ]


def test_rates_have_wilsons_interval():
    assert rate(np.arange(20) < 3).interval == pytest.approx((0.0524, 0.3604), abs=1e-4)


def test_the_keyword_baseline_reads_texts_as_the_model_does(cli):
    rows = [
        [text.replace("idiot", "1d10t") if split == "test" else text, label, split]
        for text, label, split in report_rows()[:601]
    ]
    cli("dataset", "add", "d", write_rows("d.csv", rows), *OPTIONS)
    Path("words.txt").write_text("idiot\nfool\nclown\n")
    cli("model", "add", "d", "lgc", "--set", "word_list=words.txt")
    build(cli)
    assert any("1d10t" in row[0] for row in rows)
    assert load("metrics.json")["lgc"]["keywords_macro_f1"] == 1
