"""The workspace that reproduces the papers stays one that can be run."""

import shutil

from modsift.workspace.edit import complete_params

from helpers import ROOT
from modsift.models.families import FAMILIES, run_settings
from modsift.workspace.params import load_params


def test_its_settings_are_valid_and_complete(tmp_path):
    params = load_params(
        path := shutil.copy(ROOT / "benchmarks/papers/params.yaml", tmp_path / "params.yaml")
    )
    for key, run in params.runs.items():
        run_settings(key, run)
    assert {run.family for run in params.runs.values()} == set(FAMILIES)
    assert not complete_params(path)
