"""Which stages a change of settings or of code makes stale. test_pipeline.py has DVC confirm some."""

import inspect
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from helpers import ADD_OPTIONS, OLD_EXPORT, ROOT, build, write_rows
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.models.families import FAMILIES, HOMES
from modsift.workspace import code, plan
from modsift.workspace.layout import STAGES
from modsift.workspace.params import Params

MODELS = {each: {"source": "imported"} if each == "transfer" else {} for each in FAMILIES}


def settings(top=(), **changes):
    dataset = {"ingest": {"catalog": "ethos"}}
    document = {"version": 2, "datasets": {"d": dataset | {"models": MODELS} | changes}, **dict(top)}
    found = plan.stage_settings(Params.of(document))
    return {f"{stage}@{key}": values for stage, each in found.items() for key, values in each.items()}


def differing(before, after):
    return {stage for stage in before if before[stage] != after[stage]}


@pytest.fixture
def stale_after(monkeypatch):
    """Return the stages whose settings change when the files at a path of the package do."""

    def find(name, **changes):
        path, before, real = code.PACKAGE / name, settings(**changes), code.sha256
        assert path.exists()
        monkeypatch.setattr(code, "sha256", lambda file: "new" if file.is_relative_to(path) else real(file))
        code._stage_line.cache_clear()
        stale = differing(before, settings(**changes))
        monkeypatch.setattr(code, "sha256", real)
        code._stage_line.cache_clear()
        return stale

    return find


@pytest.mark.parametrize("aims", [{"precision": 0.9}, {"band": {"recall": 0.5}}, {"prevalence": 0.02}])
def test_new_aims_change_only_the_calibrate_stages(aims):
    assert differing(settings(), settings(decisions=aims)) == {f"calibrate@d-{each}" for each in FAMILIES}


def test_hardware_the_gate_and_a_default_spelled_out_change_no_stage():
    models = {each: values | {"seed": 0} for each, values in MODELS.items()}
    assert settings({"compute": {"devices": 2}}, gate={"margin": 0.1}, models=models) == settings()


@pytest.mark.parametrize(
    "name", ["data/catalog", "data/readers", "serve", "queue", "evaluation", "version.py", "cli", "registry"]
)
def test_this_code_retrains_nothing(stale_after, name):
    assert [stage for stage in stale_after(name) if stage.startswith("train@")] == []


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("text/stopwords/en.txt", "preprocess@d"),
        ("data/catalog/pins.txt", "ingest@d"),
        ("evaluation/report/templates/page.css", "report@d"),
    ],
)
def test_a_stage_watches_its_resources(stale_after, name, stage):
    assert stage in stale_after(name)


def test_a_familys_code_retrains_it_and_its_learners_and_no_other(stale_after):
    trained = {stage for stage in stale_after("models/recurrent") if stage.startswith("train@")}
    learners = ("ensemble", "fast", "static", "cascade", "transfer")
    assert trained == {f"train@d-{each}" for each in ("lstm", "cnn-gru", *learners)}


def test_the_teacher_of_a_corpus_is_watched_with_its_code(stale_after, monkeypatch):
    general = {"ingest": {"catalog": "general"}}
    assert "ingest@d" not in stale_after("encoders")
    assert "ingest@d" in stale_after("encoders", **general)
    monkeypatch.setattr(plan, "revisions", lambda names: [f"{name}@first" for name in names])
    before = settings(**general)
    monkeypatch.setattr(plan, "revisions", lambda names: [f"{name}@second" for name in names])
    assert "ingest@d" in differing(before, settings(**general))


def test_a_train_stage_depends_on_all_that_it_reads(tmp_path):
    encoder = tmp_path.as_posix()
    models = {
        "linear": {},
        "ensemble": {},
        "static": {"teachers": ["linear", "ensemble"], "encoder": encoder},
    }
    document = {"version": 2, "datasets": {"d": {"ingest": {"catalog": "ethos"}, "models": models}}}
    runs = plan.plan(Params.of(document))["runs"]
    deps = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]["train"]["do"]["deps"]
    read = {runs["d-static"][each.removeprefix("${item.").removesuffix("}")] for each in deps}
    assert read == {"data/tokens/d", "data/trained/d/base", "data/trained/d/ensembles", encoder}


def test_whatever_reads_the_built_in_model_watches_its_manifest_through_the_link(workspace):
    models = {
        "linear": {},
        "transfer": {"source": BUILTIN},
        "mine": {"family": "transfer", "source": f"./{BUILTIN}"},
    }
    document = {
        "version": 2,
        "datasets": {"d": {"ingest": {"catalog": "ethos"}, "models": models}},
        "checks": {"c": {"ingest": {"catalog": "olid"}, "models": [BUILTIN]}},
        "policies": {"p": {"policy": "rule.txt", "encoder": {"name": BUILTIN}}},
    }
    found = plan.plan(Params.of(document))
    (watched,) = {
        found["runs"]["d-transfer"]["reads"],
        found["checks"]["bundle-c"]["bundle"],
        found["policies"]["p"]["start"],
    }
    assert not Path(watched).is_absolute()
    assert Path(watched).samefile(bundle_path(BUILTIN) / "bundle.json")
    assert watched not in [*found["runs"]["d-linear"].values(), *found["runs"]["d-mine"].values()]


def test_the_built_in_model_is_no_stages_code_and_its_readers_watch_only_its_family(stale_after):
    assert stale_after("models/transformer/builtin") == set()
    models = {"transfer": {"source": BUILTIN}}
    assert "train@d-transfer" in stale_after("models/transformer/model.py", models=models)
    assert "train@d-transfer" not in stale_after("models/recurrent", models=models)


def test_every_path_in_the_table_exists():
    assert all(path.is_file() for stage in STAGES for path in code.stage_files(stage, HOMES))


def test_each_stage_watches_every_file_whose_functions_it_calls(cli, workspace, monkeypatch):
    """Only the settings are read elsewhere, and DVC watches their values."""
    called, unwatched = set(), set()

    def run_watched(stage, function, params, key):
        called.clear()
        sys.settrace(lambda frame, *_: called.add(frame.f_code) if frame.f_code.co_name[0] != "<" else None)
        try:
            function(params, key)
        finally:
            sys.settrace(None)
        families = next(each[2] for each in plan.stage_inputs(params) if each[:2] == (stage, key))
        files = {Path(each.co_filename) for each in called if each.co_flags & inspect.CO_OPTIMIZED}
        files = {
            each for each in files - code.stage_files(stage, families) if each.is_relative_to(code.PACKAGE)
        }
        unwatched.update((stage, each.relative_to(code.PACKAGE).as_posix()) for each in files)

    for stage, name in STAGES.items():
        module = import_module(f"modsift.workspace.stages.{name}")
        monkeypatch.setattr(module, stage, partial(run_watched, stage, getattr(module, stage)))
    write_rows("d.csv", [["text", "label"], *OLD_EXPORT[:300]])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS[:-1], "linear,lgc,ensemble")
    for family in ("lstm", "gcn", "fast"):
        cli("model", "add", "d", family, "--set", "epochs=1")
    build(cli)
    missed = sorted(each for each in unwatched if not each[1].startswith("workspace/"))
    assert not missed, str(missed)
