"""What reruns after a change that retrains some models, through real DVC runs."""

import json
import shutil

from helpers import SAMPLE
from services import stages_run, trained_models


def test_a_new_dataset_reruns_no_other(ws):
    shutil.copy(SAMPLE, ws.folder / "my comments.csv")
    options = "--text text --label language --harmless en --models linear"
    ws.run(f"modsift dataset add 2024 'my comments.csv' {options}")
    assert ws.repro() == {
        *(f"{stage}@2024" for stage in ("ingest", "validate", "preprocess", "report")),
        *(f"{stage}@2024-linear" for stage in ("train", "calibrate", "evaluate")),
    }
    assert list(ws.metrics("2024")) == ["linear", "majority"]
    with (ws.folder / "my comments.csv").open("a") as file:
        file.write("one more,ok,en\n")
    assert ws.stale() == {"ingest@2024"}


def test_an_experiment_reruns_one_model_and_those_that_learn_from_it(ws):
    ran = stages_run(ws.run("dvc exp run -S +datasets.sample.models.lgc.edge_weight=unweighted"))
    assert trained_models(ran) == {"lgc", "ensemble", "fast"}
    changed = json.loads(ws.run("dvc metrics diff --json"))["reports/sample/summary.json"]
    models = {name.split(".")[1] for name in changed if name.startswith("val.")}
    assert models - {"ensemble", "fast"} == {"lgc"}
    columns = ws.run("dvc exp show --csv").splitlines()[0]
    assert ",val.linear.macro_f1," in columns
    assert ("train.sample" in columns, "plan.runs" in columns) == (False, False)
    assert "data/" not in ws.run("git ls-files | grep -v data/sample/")


def test_an_upgrade_retrains_only_the_family_whose_code_changed(ws):
    for name in (
        "data/catalog/corpora",
        "serve/app",
        "evaluation/report/page",
        "models/students/fast_training",
    ):
        with (ws.package / f"{name}.py").open("a") as file:
            file.write("# changed\n")
    (ws.package / "version.py").write_text('__version__ = "99.0"\n')
    ran = ws.repro()
    assert trained_models(ran) == {"fast"}
    assert {"ingest@sample", "report@sample"} <= ran
