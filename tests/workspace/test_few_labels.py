"""A small dataset in a workspace: its defaults, its best model, its prior and what it borrows."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import modsift
from helpers import ADD_OPTIONS, RULES, SPACES, build, export, small_encoder, toy_data, trained, write_rows
from modsift.bundle.rule import ALLOW, DecisionRule
from modsift.data.catalog.corpora import CORPORA
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION, SplitShares, assign, text_key
from modsift.data.table import Table
from modsift.evaluation.metrics import EvaluateSettings, measure
from modsift.evaluation.predictions import Predictions
from modsift.evaluation.run import RunMetrics, best_model
from modsift.models.families import default_models
from modsift.workspace.layout import BUILTIN_MANIFEST, NO_FILE, Layout
from modsift.workspace.params import Params, load_params
from modsift.workspace.plan import plan, stage_settings
from modsift.workspace.promotion import submit, submit_bundle

COLUMNS = ADD_OPTIONS[:-2]
pytestmark = pytest.mark.usefixtures("workspace")


def add(cli, name, rows, *words, fails=False):
    write_rows(f"{name}.csv", [["text", "label"], *rows])
    return cli("dataset", "add", name, f"{name}.csv", *COLUMNS, *words, fails=fails)


def test_the_defaults_follow_the_number_of_labels(cli):
    add(cli, "few", export(100, ["fool"]))
    add(cli, "d", export(100, ["fool"]), "--models", "frozen,Papers")
    params = load_params()
    assert list(params.datasets["few"].models) == ["frozen", "linear"]
    assert list(params.datasets["d"].models) == ["frozen", "linear", "lstm", "gcn", "lgc", "ensemble", "fast"]
    # It has trained on the rows that tune and test the others.
    assert "frozen" not in [each.model for each in params.others(params.run("d-ensemble"))]
    assert ["frozen" in default_models(labels) for labels in (5000, 50_000)] == [True, False]
    assert trained("lgc").labels_read == len(toy_data().train.docs)


def test_best_is_a_bundle_and_the_report_and_the_gate_use_no_row_that_its_model_saw(cli, workspace):
    rows = [[f"{text} word{k}x{k}", label] for k, (text, label) in enumerate(export(400, ["fool"]))]
    labels = np.random.default_rng(0).permutation([label for _, label in rows])
    add(
        cli, "d", [[text, label] for (text, _), label in zip(rows, labels, strict=True)], "--models", "frozen"
    )
    build(cli)
    run = RunMetrics(**json.loads((workspace / "reports/d/runs/frozen/figures.json").read_text()))
    assert run.cross_validated.rows == run.labels_read == 400
    assert max(run.test.auroc, run.validation.auroc, run.cross_validated.auroc) < 0.72
    assert submit(load_params(), "d", None).action == "held"
    assert "What more labels would bring" in (workspace / "reports/d/report.html").read_text()
    best, frozen = (modsift.load(f"models/d/{name}") for name in ("best", "frozen"))
    assert best.manifest == frozen.manifest


def test_the_run_the_report_and_the_card_count_the_misses_on_every_cross_validated_row(cli, workspace):
    rows = [[text, label if k % 10 else "rude"] for k, (text, label) in enumerate(export(300, ["fool"]))]
    add(cli, "d", rows, "--models", "frozen")
    printed, model = build(cli), modsift.load("models/d/frozen")
    stored, harmful = model.out_of_fold, {text_key(text) for text, label in rows if label == "rude"}
    actions = model.rule.severity(stored.scores, stored.held)[[key in harmful for key in stored.keys]]
    assert len(actions) == len(harmful) and 0 < (actions == ALLOW).mean() < 1

    sentence = re.search(r"Of the held-out traffic.*?of them\)", printed)[0]
    assert f"{(actions == ALLOW).mean():.1%} are missed" in sentence and f"from {len(harmful)} of" in sentence
    page = (workspace / "reports/d/report.html").read_text()
    assert sentence in model.card and sentence in page and "counts the 300 comments of its cross" in page
    assert "is stated. A removal" in page
    sliders = json.loads((workspace / "reports/d/runs/frozen/details.json").read_text())["sliders"]
    assert sum(sliders["counts"]) == 300


def splits():
    return Table.load(Layout("d").data("validated")).frame["split"].value_counts()


def test_where_harm_is_rare_a_cross_validated_first_model_passes_on_more_than_its_gate_rows(cli):
    rows = export(600, ["fool"])
    rude = [row for row in rows if row[1] == "rude" and assign(text_key(row[0]), None, SplitShares()) != GATE]
    add(cli, "d", [*rude[:12], *(row for row in rows if row[1] == "ok")], "--models", "frozen")
    build(cli)
    decision = submit(load_params(), "d", None)
    assert decision.action == "promoted" and "rows, out of fold" in decision.reason
    assert decision.comparison.rows == splits().drop(TEST).sum()


def test_gate_rows_that_the_source_holds_out_judge_a_cross_validated_model_alone(cli):
    names = [TRAIN, TRAIN, VALIDATION, GATE, TEST]
    rows = [[*row, names[k % 5]] for k, row in enumerate(export(300, ["fool"]))]
    write_rows("d.csv", [["text", "label", "split"], *rows])
    cli("dataset", "add", "d", "d.csv", *COLUMNS, "--split", "split", "--models", "frozen")
    build(cli)
    decision = submit(load_params(), "d", None)
    assert decision.comparison.rows == 60 and "on the gate split" in decision.reason


@pytest.mark.parametrize("first", ["frozen", "linear"])
def test_a_cross_validated_candidate_meets_the_live_model_on_rows_that_both_answer_unseen(cli, first):
    add(cli, "d", export(300, ["fool"]), "--models", first)
    build(cli)
    assert submit(load_params(), "d", None).action == "promoted"
    fitted = splits()[[TRAIN, VALIDATION]].sum() if first == "linear" else 0

    cli("dataset", "remove", "d")
    add(cli, "d", [*export(300, ["fool"]), *export(300, ["game"], seed=1)], "--models", "frozen")
    build(cli)
    assert submit(load_params(), "d", None).comparison.rows == splits().drop(TEST).sum() - fitted


@pytest.mark.parametrize("from_outside", [False, True])
def test_the_gate_rows_alone_judge_against_a_live_model_that_was_fitted_on_the_others(cli, from_outside):
    add(cli, "d", export(500, ["fool"]), "--models", "linear")
    build(cli)
    first = submit_bundle("d", Path("models/d/linear")) if from_outside else submit(load_params(), "d", None)
    assert first.action == "promoted"

    cli("dataset", "remove", "d")
    add(cli, "d", export(500, ["fool"]), "--models", "frozen")
    build(cli)
    decision = submit(load_params(), "d", None)
    assert decision.comparison.rows == splits()[GATE] and "out of fold" not in decision.reason


def test_a_lucky_model_on_few_rows_is_not_the_best():
    def metrics(rows, right):
        y_true = np.eye(2, dtype=bool)[np.arange(rows) % 2]
        y_pred = np.where(np.arange(rows)[:, None] < right, y_true, ~y_true)
        return measure(
            Predictions(DecisionRule(SPACES["binary"]), y_true, y_true | True, y_pred * 1.0, y_pred),
            EvaluateSettings(),
        )

    def run(validation, crossed=None):
        return RunMetrics(
            labels_read=0,
            test=validation,
            validation=validation,
            majority=validation,
            cross_validated=crossed,
        )

    assert metrics(5, 5).intervals["macro_f1"][0] < 0.6
    assert (
        best_model({"lucky": run(metrics(20, 20)), "frozen": run(metrics(20, 12), metrics(200, 140))})
        == "frozen"
    )
    assert (
        best_model({"better": run(metrics(200, 190)), "frozen": run(metrics(200, 150), metrics(2000, 1500))})
        == "better"
    )


def test_a_model_may_be_called_best(cli):
    add(cli, "d", export(100, ["fool"]), "--models", "linear")
    cli("model", "add", "d", "linear", "--name", "best")
    assert plan(load_params())["datasets"]["d"]["best"] == "models/d/best_"


def test_a_run_depends_on_the_models_that_it_reads(cli, by_default):
    add(cli, "d", export(100, ["fool"]), "--models", "frozen")
    cli("dataset", "add", "general")
    general, builtin, tiny = "models/general/transformer", BUILTIN_MANIFEST.as_posix(), small_encoder()
    for name, settings in {
        "general": [f"encoder={general}"],
        "tiny": [f"encoder={tiny}"],
        "alone": [f"encoder={tiny}", "prior=null"],
        "taught": [f"prior={general}"],
    }.items():
        cli("model", "add", "d", "frozen", "--name", name, *(f"--set={each}" for each in settings))
    params = load_params()
    reads = {key: {run["reads"], run["also_reads"]} - {NO_FILE} for key, run in plan(params)["runs"].items()}
    assert [reads[f"d-{name}"] for name in ("frozen", "general", "tiny", "alone", "taught")] == [
        {builtin},
        {general},
        {tiny, builtin},
        {tiny},
        {builtin, general},
    ]
    # It must not change when the general model arrives, in the middle of a run.
    assert stage_settings(params, "train@d-general")["train"]["d-general"]["revisions"] == []


def frozen_of(ingest, **settings):
    datasets = {"d": {"ingest": ingest, "models": {"frozen": settings}}}
    return Params.of({"version": 2, "datasets": datasets}).run("d-frozen").settings


def test_no_row_that_the_built_in_model_trained_on_is_held_out():
    own = {"source": "d.csv", "columns": {"text": "text", "label": ["label"]}, "classes": ["ok", "rude"]}
    seen = [{"catalog": name} for name in (*CORPORA["general"].parts, "davidson-classes", "general")]
    for ingest in [*seen, own | {"mix": {"clickbait": "bait"}}]:
        assert (frozen_of(ingest).encoder, frozen_of(ingest).cross_validate) == ("builtin", False)
    for ingest in (own, {"catalog": "ethos"}):
        assert (frozen_of(ingest).encoder, frozen_of(ingest).cross_validate) == ("builtin", True)

    larger = {"catalog": "convabuse", "shares": {"test": 0.3}}
    for settings in (frozen_of(larger), frozen_of({"catalog": "convabuse"}, cross_validate=True)):
        assert (settings.own_files(), settings.cross_validate) == ([], True)
    with pytest.raises(modsift.ModsiftError, match="builtin trained on this corpus"):
        frozen_of(larger, prior="builtin")


def test_a_sister_forum_is_kept_and_a_contrary_one_is_left_out(cli):
    insults = [
        "fool",
        "clown",
        "twit",
        "dolt",
        "oaf",
        "dunce",
        "ninny",
        "berk",
        "prat",
        "numpty",
        "wally",
        "goon",
    ]
    other = {"ok": "rude", "rude": "ok"}
    add(cli, "sister", export(400, insults, 1), "--models", "linear")
    add(
        cli,
        "contrary",
        [[text, other[label]] for text, label in export(400, insults, 2)],
        "--models",
        "linear",
    )
    for name in ("sister", "contrary"):
        add(cli, f"with-{name}", export(60, insults, 3), "--with", name, "--models", "frozen,linear")
        for stage, key in [("ingest", name), ("validate", name), ("lend", f"{name}-with-{name}")]:
            cli("stage", stage, key)
        build(cli, f"with-{name}")
    for name, verdict in {"sister": "Kept", "contrary": "Left out"}.items():
        frame = Table.load(Layout(f"with-{name}").data("validated")).frame
        assert set(frame.loc[frame["borrowed"], "split"]) == {"train"}
        for family in ("frozen", "linear"):
            training = modsift.load(f"models/with-{name}/{family}").manifest.training
            assert training["borrowed"].startswith(verdict), (name, family)
    assert "borrow needs the dataset 'sister'" in cli("dataset", "remove", "sister", fails=True)


def test_labels_that_cannot_be_matched_are_refused(cli):
    write_rows(
        "kinds.csv",
        [["text", "label"], *([text, "abc"[k % 3]] for k, (text, _) in enumerate(export(90, ["x"])))],
    )
    cli("dataset", "add", "kinds", "kinds.csv", "--text", "text", "--label", "label")
    assert "cannot be read as ok, flagged" in add(
        cli, "d", export(90, ["fool"]), "--with", "kinds", fails=True
    )


def test_a_policy_joins_a_datasets_runs_and_its_report(cli, workspace, encoder):
    (workspace / "rule.txt").write_text(RULES["insults"][0])
    add(cli, "d", export(200, ["fool", "clown"]), "--models", "linear")
    cli("policy", "add", "civil", "--policy", "rule.txt", "--encoder", encoder)
    cli("model", "add", "d", "transfer", "--name", "rule", "--set", "source=models/policies/civil")
    assert plan(load_params())["runs"]["d-rule"]["reads"] == "models/policies/civil"
    cli("stage", "adapt", "civil")
    build(cli)
    assert json.loads((workspace / "reports/d/metrics.json").read_text())["rule"]["auroc"] > 0.8
    assert "It started from models/policies/civil" in (workspace / "reports/d/report.html").read_text()
