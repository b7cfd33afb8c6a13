"""The workspace that reproduces the papers stays one that can be run."""

from helpers import ROOT
from modsift.core.settings import read_yaml
from modsift.models.families import FAMILIES
from modsift.workspace.params import load_params
from modsift.workspace.plan import plan

PAPERS = ROOT / "benchmarks/papers"
NOT_IN_THE_PAPERS = {"frozen", "frozen-mlp", "transfer", "static", "cascade", "compact"}


def test_its_settings_are_valid_and_its_plan_is_current():
    params = load_params(PAPERS / "params.yaml")
    assert {run.family for run in params.runs.values()} == set(FAMILIES) - NOT_IN_THE_PAPERS
    expected = {"plan": plan(params), "shown": {}}
    assert read_yaml(PAPERS / "plan.yaml") == expected, "Run `modsift configure` there."


def test_the_code_that_its_tables_depend_on_exists():
    stages = read_yaml(PAPERS / "tables/dvc.yaml")["stages"].values()
    paths = [path for stage in stages for path in stage["deps"]]
    code = [ROOT / path for path in paths if path.startswith("pipeline/")]
    assert code
    assert all((folder / "__init__.py").is_file() for folder in code)
    assert all((PAPERS / path).is_file() for path in paths if path.endswith(".py"))
