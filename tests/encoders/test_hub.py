"""Pinning, against a copy of the hub's cache that holds two commits of one model."""

import shutil

import pytest
from huggingface_hub import constants

import modsift
from helpers import ADD_OPTIONS, OLD_EXPORT, small_encoder, write_rows
from modsift.core.builtin import bundle_path
from modsift.core.errors import NetworkError
from modsift.encoders import hub
from modsift.encoders.networks import open_config
from modsift.workspace.params import load_params
from modsift.workspace.plan import stage_settings
from modsift.workspace.stages.models import train

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Return a function that puts a commit of team/tiny on this machine, which has no network."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    folder = tmp_path / "hub/models--team--tiny"

    def put(commit, *branches):
        shutil.copytree(small_encoder(), folder / "snapshots" / commit)
        (folder / "refs").mkdir(exist_ok=True)
        for branch in branches:
            (folder / "refs" / branch).write_text(commit)
        hub._commit.cache_clear()

    yield put
    hub._commit.cache_clear()


def test_a_name_stands_for_one_commit(publish):
    publish(OLD, "v1")
    publish(NEW, "main")
    names = ["team/tiny", "team/tiny@v1", f"team/tiny@{OLD}"]
    assert list(map(hub.pinned, names)) == [f"team/tiny@{each}" for each in (NEW, OLD, OLD)]
    assert hub.pinned("unitary/toxic-bert").startswith("unitary/toxic-bert@4d6c22e")
    assert hub.pinned(small_encoder()) == small_encoder()


def test_the_built_in_model_needs_no_hub_and_names_what_it_started_from(publish):
    hub.download("builtin")
    assert hub.is_at_hand("builtin")
    assert hub.located("builtin") == (str(bundle_path("builtin")), None)
    assert hub.origins("builtin") == ["builtin", *modsift.load(bundle_path("builtin")).started_from]
    assert hub.origins(small_encoder()) == [small_encoder()]


def test_only_a_hub_that_does_not_answer_is_a_fault_that_may_pass(publish, tmp_path):
    publish(OLD, "main")
    for name in ("team/tiny@v2", f"team/tiny@{NEW}"):  # the hub's client is asked, and then transformers
        with pytest.raises(NetworkError, match="Cannot load the encoder team/tiny"):
            open_config(name)
    (tmp_path / "offline connection").mkdir()
    for name in ("no/such/internet", str(tmp_path / "offline connection")):
        with pytest.raises(modsift.ModsiftError, match=f"Cannot load the encoder {name}") as raised:
            open_config(name)
        assert not isinstance(raised.value, NetworkError)


def test_a_command_writes_the_commit_and_dvc_tracks_one_that_it_did_not(cli, workspace, publish, monkeypatch):
    def tracked():
        return {key: each["revisions"] for key, each in stage_settings(load_params())["train"].items()}

    publish(OLD, "main")
    monkeypatch.setenv("MODSIFT_ENCODER", "team/tiny")
    cli("dataset", "add", "d", "comments.csv", "--text", "text", "--label", "label", "--models", "frozen")
    cli("model", "add", "d", "transformer", "--set", "encoder=team/tiny")
    assert tracked() == {"d-frozen": [f"team/tiny@{OLD}"], "d-transformer": [f"team/tiny@{OLD}"]}
    publish(NEW, "main")
    assert tracked() == {"d-frozen": [f"team/tiny@{NEW}"], "d-transformer": [f"team/tiny@{OLD}"]}


def test_an_encoder_that_is_missing_stops_its_stage_which_is_stale_once_it_arrives(
    cli, workspace, publish, monkeypatch
):
    monkeypatch.setenv("MODSIFT_ENCODER", f"team/tiny@{OLD}")
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS[:-1], "frozen,linear")
    for stage in ("ingest", "validate"):
        cli("stage", stage, "d")
    with pytest.raises(NetworkError, match="Cannot load the encoder team/tiny"):
        train(load_params(), "d-frozen")
    before = stage_settings(load_params())["train"]
    publish(OLD)
    after = stage_settings(load_params())["train"]
    assert [key for key in before if before[key] != after[key]] == ["d-frozen"]
