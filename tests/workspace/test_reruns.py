"""Which stages a change of settings or of code makes stale. test_pipeline.py has DVC confirm some."""

import pytest

from modsift.models.families import FAMILIES
from modsift.workspace import code
from modsift.workspace.params import Params
from modsift.workspace.plan import stage_settings
from modsift.workspace.stages import STAGES

LEARNERS = {"ensemble", "fast", "static"}
MODELS = {each: {"source": "imported"} if each == "transfer" else {} for each in FAMILIES}


def settings(top=(), **changes):
    dataset = {"ingest": {"catalog": "ethos"}}
    document = {"version": 2, "datasets": {"d": dataset | {"models": MODELS} | changes}, **dict(top)}
    found = stage_settings(Params.of(document))
    return {f"{stage}@{key}": values for stage, each in found.items() for key, values in each.items()}


def differing(before, after):
    return {stage for stage in before if before[stage] != after[stage]}


@pytest.fixture
def stale_after(monkeypatch):
    """Return the stages whose settings change when the files at a path of the package do."""

    def find(name):
        path, before, real = code.PACKAGE / name, settings(), code.sha256
        assert path.exists()
        monkeypatch.setattr(code, "sha256", lambda file: "new" if file.is_relative_to(path) else real(file))
        code.stage_code.cache_clear()
        return differing(before, settings())

    yield find
    code.stage_code.cache_clear()


@pytest.mark.parametrize("aims", [{"precision": 0.9}, {"band": {"recall": 0.5}}, {"prevalence": 0.02}])
def test_new_aims_change_only_the_calibrate_stages(aims):
    assert differing(settings(), settings(decisions=aims)) == {f"calibrate@d-{each}" for each in FAMILIES}


def test_hardware_the_gate_and_a_default_spelled_out_change_no_stage():
    models = {each: values | {"seed": 0} for each, values in MODELS.items()}
    assert settings({"compute": {"devices": 2}}, gate={"margin": 0.1}, models=models) == settings()


@pytest.mark.parametrize(
    "name",
    [
        "data/catalog",
        "data/readers/csvfile.py",
        "serve",
        "evaluation",
        "version.py",
        "cli",
        "registry",
        "models/families.py",
    ],
)
def test_this_code_retrains_nothing(stale_after, name):
    assert [stage for stage in stale_after(name) if stage.startswith("train@")] == []


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("text/stopwords/en.txt", "preprocess@d"),
        ("data/catalog/pins.txt", "ingest@d"),
        ("evaluation/report/templates/page.css", "report@d"),
        ("models/nn/training.py", "train@d-lstm"),
        ("bundle/thresholds.py", "calibrate@d-linear"),
    ],
)
def test_a_stage_watches_the_code_and_the_resources_that_it_uses(stale_after, name, stage):
    assert stage in stale_after(name)


def test_every_stage_has_a_module():
    modules = {path.stem for path in (code.PACKAGE / "workspace/stages").glob("*.py")}
    assert modules - {"__init__", "dispatch"} == set(STAGES)
