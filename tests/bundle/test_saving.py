"""Saving a model never deletes what modsift did not write."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import modsift
from helpers import PROBE, trained


def test_a_string_is_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained("linear").save("deep/out")
    assert modsift.load("deep/out").predict(PROBE) == trained("linear").predict(PROBE)


@pytest.mark.parametrize("folder", ["out", "."])
def test_other_files_stay_and_an_earlier_bundle_goes(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    own = {"notes.txt": "mine", ".env": "hidden", "photos/a.txt": "nested"}
    for name, content in own.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    trained("ensemble").save(folder)
    trained("linear").save(folder)
    assert {name: Path(folder, name).read_text() for name in own} == own
    model = modsift.load(folder)
    assert {path.name for path in Path(folder).iterdir()} == {
        *model.manifest.files,
        "bundle.json",
        "notes.txt",
        ".env",
        "photos",
    }
    assert model.manifest.family == "linear"


@pytest.mark.parametrize("name", ["weights.npz", "model.onnx", "bundle.json", "MODEL_CARD.md"])
def test_a_file_of_the_users_with_a_bundles_name_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(modsift.ModsiftError, match=f"{name} exists"):
        trained("linear").save(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(modsift.ModsiftError, match="is a file"):
        trained("linear").save(tmp_path / "out")
    assert (tmp_path / "out").read_text() == "mine"


@pytest.mark.parametrize("family", ["lstm", "ensemble"])
def test_a_model_can_be_pickled(family):
    restored = pickle.loads(pickle.dumps(trained(family)))
    np.testing.assert_array_equal(restored.predict_proba(PROBE), trained(family).predict_proba(PROBE))
