"""Submitting, promoting and loading versions, in a folder. tests/system has the same on S3."""

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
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
    STORED_REGISTRY,
    fit,
    read_csv,
    shuffle_training_labels,
    toy_data,
    trained,
    write_rows,
)
from modsift.core.files import sha256
from modsift.core.store import Folder
from modsift.data.table import Table
from modsift.registry.index import Decision
from modsift.registry.models import ModelRegistry
from modsift.registry.profile import FILE, Profile
from modsift.registry.promotion import submit_model
from modsift.registry.settings import GateSettings
from modsift.workspace.editing import editing
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A registry with two versions, of which the second is live. There is no workspace."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODSIFT_REGISTRY", str(shutil.copytree(STORED_REGISTRY, tmp_path / "registry")))
    return ModelRegistry("d")


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return tmp_path_factory.mktemp("outputs")


@pytest.fixture
def train(cli, workspace, kept):
    """Train on these rows, and return the gate's decision. Stages run only once on the same inputs."""
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)

    def once(stages, outputs, settings):
        copy = kept / hashlib.sha256(Path("d.csv").read_bytes() + settings.encode()).hexdigest()
        if not copy.exists():
            for stage in stages:
                cli("stage", *stage)
            for folder in outputs:
                shutil.copytree(folder, copy / folder)
        for folder in outputs:
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(copy / folder, folder)

    def run(rows):
        write_rows("d.csv", [["text", "label"], *rows])
        params = load_params()
        dataset = params.dataset("d")
        stages = product(["ingest", "validate", "preprocess"], "d")
        once(stages, ["data/validated/d", "data/tokens/d"], dataset.ingest.model_dump_json())
        stages = product(["train", "calibrate", "evaluate"], params.runs_of("d"))
        once(stages, ["models/d", "reports/d/runs"], dataset.model_dump_json(exclude={"gate"}))
        return submit(params, "d", "abc")

    return run


def test_better_data_is_promoted_and_shuffled_labels_are_not(train):
    assert train(OLD_EXPORT).action == "promoted"
    shuffled = train(shuffle_training_labels(OLD_EXPORT + NEW_EXPORT))
    assert (shuffled.action, shuffled.version, shuffled.against) == ("held", 2, 1)
    assert modsift.load("d@live").predict(PROBE) == FIRST

    better = train(OLD_EXPORT + NEW_EXPORT)
    assert (better.action, better.version) == ("promoted", 3)
    assert better.comparison.rows == len(Table.load(Path("data/validated/d")).labelled("gate").frame)
    assert [modsift.load(name).predict(PROBE) for name in ("d@live", "d@1", "d@v3")] == [
        SECOND,
        FIRST,
        SECOND,
    ]
    then, now = better.drift.unknown_tokens
    assert now - then == pytest.approx(0.05, abs=0.02)  # 0.4 new insults in 7.4 tokens
    assert better.drift.score_psi > 0.2
    assert better.drift.label_shares["flagged"] == pytest.approx([0.4, 0.4], abs=0.06)

    before = Path("registry/d/index.json").read_bytes()
    assert submit(load_params(), "d", "def").outcome == "stays live"
    assert Path("registry/d/index.json").read_bytes() == before


def test_a_first_model_no_better_than_chance_is_held(train):
    unrelated = [[text, label] for (text, _), (_, label) in zip(OLD_EXPORT, NEW_EXPORT, strict=True)]
    assert train(unrelated).action == "held"
    with pytest.raises(modsift.ModsiftError, match="no d@live"):
        modsift.load("d@live")


def test_a_version_that_older_rules_held_is_judged_again_and_once(train):
    train(OLD_EXPORT)
    index = json.loads((path := Path("registry/d/index.json")).read_text())
    index["promoted"], index["decisions"][0]["action"] = [], "held"
    path.write_text(json.dumps(index))
    assert submit(load_params(), "d", None).action == "held"

    before = sha256(Path("data/validated/d/rows.parquet")) + GateSettings().model_dump_json()
    index["decisions"][0]["inputs"] = hashlib.sha256(before.encode()).hexdigest()
    path.write_text(json.dumps(index))
    assert submit(load_params(), "d", None).action == "promoted"


@pytest.mark.parametrize("gate", [True, False])
def test_new_aims_for_the_same_weights_need_no_gain_and_new_weights_do(train, gate):
    if not gate:
        with editing() as document:
            document["datasets"]["d"]["ingest"]["shares"] = {"gate": 0}
    train(OLD_EXPORT)
    with editing() as document:
        document["datasets"]["d"]["decisions"] = {"prevalence": 0.03}
    decision = train(OLD_EXPORT)
    assert (decision.action, decision.version) == ("promoted", 2)
    assert decision.comparison.lower_bound <= 0
    assert ("validation split" in decision.reason) == (not gate)
    assert modsift.load("d@live").rule.settings.prevalence == 0.03
    assert train(OLD_EXPORT[:-20]).action == "held"


def test_thresholds_that_remove_harmless_comments_are_held_though_the_weights_are_the_same(train, cli):
    train(OLD_EXPORT)
    cli("model", "thresholds", "d", "linear", "--flag", "0", "--review", "0", "--remove", "0")
    decision = train(OLD_EXPORT)
    assert decision.action == "held"
    assert "its removals miss their aim" in decision.reason


def test_a_newer_modsift_makes_the_same_weights_of_a_model_with_members(train, tmp_path):
    def stamped(model, version):
        members = [stamped(each, version) for each in model.classifier.members()]
        manifest = model.manifest.model_copy(update={"modsift_version": version})
        return replace(model, manifest=manifest, classifier=model.classifier.with_members(members))

    def submitted(model):
        model.save(folder := tmp_path / "ensemble")
        return submit_model(ModelRegistry("e"), folder, None, Path("data/validated/d"), GateSettings(), None)

    def ensemble(**settings):
        others = {"linear": trained("linear"), "other": fit("linear", **settings)}
        return fit("ensemble", replace(toy_data(), others=others))

    train(OLD_EXPORT)
    first = ensemble()
    assert submitted(first).action == "promoted"
    decision = submitted(stamped(first, "99"))
    assert (decision.action, decision.version) == ("promoted", 2)
    assert "live model's weights" not in submitted(ensemble(features="bow")).reason


@pytest.mark.parametrize(
    ("rows", "action"), [(shuffle_training_labels(OLD_EXPORT), "held"), (OLD_EXPORT + NEW_EXPORT, "promoted")]
)
def test_a_model_from_outside_is_replaced_by_a_better_one_with_other_labels(train, cli, rows, action):
    trained("linear", "multilabel").save("outside")
    cli("registry", "submit", "d", "--model", "outside")
    decision = train(rows)
    assert (decision.action, decision.against) == (action, 1)
    assert "as harmful or not" in decision.reason
    assert ("the labels change from rude, spam to ok, flagged" in decision.reason) == (action == "promoted")


def test_a_version_of_format_1_which_has_no_actions_is_compared_with(train):
    shutil.copytree(STORED_REGISTRY, "registry")
    ModelRegistry("d").roll_back("a test")
    decision = train(OLD_EXPORT + NEW_EXPORT)
    assert (decision.action, decision.version, decision.against) == ("promoted", 3, 1)
    assert decision.drift.new_rows


def test_rows_that_the_live_model_trained_on_are_left_out(train):
    train(OLD_EXPORT)
    before = Table.load(Path("data/validated/d")).frame
    with editing() as document:
        document["datasets"]["d"]["ingest"]["shares"] = {"gate": 0.4}
    decision = train(OLD_EXPORT)
    gate = Table.load(Path("data/validated/d")).labelled("gate").frame
    unseen = gate["text"].isin(before["text"][before["split"].isin(["gate", "test"])])
    assert decision.comparison.rows == unseen.sum() < len(gate) / 2


def test_the_candidate_is_the_best_on_validation_whatever_the_test_says(train, cli):
    cli("model", "add", "d", "linear", "--name", "other", "--set", "features=bow")
    train(OLD_EXPORT)
    for model, validation, test in (("linear", 0.8, 0.9), ("other", 0.9, 0.8)):
        path = Path(f"reports/d/runs/{model}/figures.json")
        metrics = json.loads(path.read_text())
        metrics["validation"]["macro_f1"], metrics["test"]["macro_f1"] = validation, test
        path.write_text(json.dumps(metrics))
    number = submit(load_params(), "d", None).version
    assert ModelRegistry("d").index().versions[number - 1].model == "other"


def test_the_next_run_does_not_undo_a_rollback(train, cli):
    train(OLD_EXPORT)
    train(OLD_EXPORT + NEW_EXPORT)
    cli("registry", "rollback", "d")
    assert "replaced by hand" in submit(load_params(), "d", None).reason
    assert ModelRegistry("d").index().live == 1


def test_a_stale_model_is_not_submitted(train, cli):
    assert "is stale. Run: modsift run" in cli("registry", "submit", "d", fails=True)


def test_a_registry_of_format_1_opens_and_holds_no_comment(stored):
    index = stored.index()
    assert [stored.load(version).predict(PROBE) for version in index.versions] == [FIRST, SECOND]
    assert len(Profile.from_bytes(stored.file(index.versions[1], FILE)).texts) == 1200
    assert [(each.action, each.version) for each in index.decisions] == [("promoted", 1), ("promoted", 2)]
    assert not any(OLD_EXPORT[0][0].encode() in path.read_bytes() for path in STORED_REGISTRY.rglob("*.*"))


def test_the_commands_move_the_pointer_that_predict_follows(stored, cli):
    def predictions():
        cli(
            "predict",
            "d@live",
            write_rows("in.csv", zip(["text", *PROBE])),
            "--text",
            "text",
            "-o",
            "out.csv",
        )
        return [row["prediction"] for row in read_csv("out.csv")]

    assert predictions() == SECOND
    cli("registry", "rollback", "d", "--reason", "too strict")
    assert predictions() == FIRST
    assert "none to return to" in cli("registry", "rollback", "d", fails=True)
    listing = cli("registry", "list", "d")
    assert "d@1 (live)" in listing
    assert "too strict" in listing
    cli("registry", "promote", "d@2")
    assert predictions() == SECOND
    for name in ("d@0", "d@3", "d@latest", "d@", "other@live"):
        assert "The registry has no" in cli("registry", "promote", name, fails=True)


@pytest.mark.parametrize("name", ["bundle.json", "weights.npz"])
def test_a_damaged_version_cannot_become_live(stored, cli, name):
    Path("registry/d/versions", stored.index().versions[0].digest, name).write_text("{}")
    for command in (["rollback", "d"], ["promote", "d@1"]):
        assert f"{name} is missing or damaged" in cli("registry", *command, fails=True)
    assert modsift.load("d@live").predict(PROBE) == SECOND


@pytest.mark.parametrize(("content", "message"), [("[", "is damaged"), ('{"format_version": 2}', "Upgrade")])
def test_an_unreadable_index_is_never_overwritten(stored, cli, content, message):
    Path("registry/d/index.json").write_text(content)
    assert message in cli("registry", "promote", "d@1", fails=True)
    assert Path("registry/d/index.json").read_text() == content


def test_racing_writers_lose_no_decision(stored):
    def hold(number):
        decision = Decision(action="held", version=1, against=2, reason=str(number))
        ModelRegistry("d").change(lambda index: index.record(decision))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(hold, range(24)))
    assert sorted(int(each.reason) for each in stored.index().decisions[2:]) == list(range(24))


def test_a_candidate_that_loses_a_race_is_judged_against_the_winner(train, monkeypatch):
    train(OLD_EXPORT)
    with editing() as document:
        document["datasets"]["d"]["gate"] = {"margin": 0.9}
    train(OLD_EXPORT + NEW_EXPORT)  # version 2, held
    with editing() as document:
        document["datasets"]["d"]["gate"]["margin"] = 0
    swap = Folder.swap

    def overtaken(self, *arguments):
        monkeypatch.setattr(Folder, "swap", swap)
        ModelRegistry("d").promote("2", "first")
        return swap(self, *arguments)

    monkeypatch.setattr(Folder, "swap", overtaken)
    decision = train(OLD_EXPORT + NEW_EXPORT[:-20])
    assert (decision.action, decision.version, decision.against) == ("held", 3, 2)


@pytest.mark.parametrize("name", ["bundle.json", "weights.npz", FILE, "index.json"])
def test_a_submission_that_stops_at_any_write_changes_nothing_and_can_be_repeated(train, monkeypatch, name):
    train(OLD_EXPORT)
    swap, before = Folder.swap, ModelRegistry("d").index()

    def failing(self, key, *arguments):
        if key.endswith(name):
            raise ConnectionError
        return swap(self, key, *arguments)

    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(Folder, "swap", failing)
        train(OLD_EXPORT + NEW_EXPORT)
    assert (ModelRegistry("d").index(), modsift.load("d@live").predict(PROBE)) == (before, FIRST)
    submit(load_params(), "d", None)
    assert modsift.load("d@live").predict(PROBE) == SECOND
