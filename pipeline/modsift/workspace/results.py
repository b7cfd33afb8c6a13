"""The metrics that a workspace's stages have written."""

import csv
from pathlib import Path
from typing import Any

from modsift.core.errors import ModsiftError
from modsift.core.files import read_json
from modsift.data.split import IGNORED
from modsift.evaluation.checks import CheckMetrics
from modsift.evaluation.report.terminal import show_checks, show_results
from modsift.evaluation.run import Answers, Results, RunMetrics, Verdict, best_model, ranking, verdict
from modsift.models.policy import metrics as trials
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params


def read_results(params: Params, dataset: str) -> Results:
    """Return the metrics of each of the dataset's models that has been evaluated."""
    paths = {
        model: Layout(dataset).run_report(model) / "figures.json" for model in params.dataset(dataset).models
    }
    return {model: RunMetrics(**read_json(path)) for model, path in paths.items() if path.is_file()}


def evaluated(params: Params, dataset: str) -> Results:
    results = read_results(params, dataset)
    if not results:
        raise ModsiftError(f"The dataset {dataset} has no evaluated model. Run: modsift run")
    return results


def summary_metrics(results: Results) -> dict[str, object]:
    """Return the few metrics that DVC shows: each model's to choose by, then the winner's test figure.

    `dvc metrics show` sorts its columns by name, which these names suit.
    """
    winner = ranking(results).winner or best_model(results)
    return {
        "val": {
            model: {"macro_f1": run.compared.held_out.macro_f1, "auroc": run.compared.held_out.auroc}
            for model, run in results.items()
        },
        "winner": {"model": winner, "test_macro_f1": results[winner].compared.test.macro_f1},
    }


def read_curves(dataset: str, model: str) -> dict[str, dict[int, float]]:
    """Return each curve that DVCLive has of a model or a start, by its name and then by step."""
    folder, curves = Layout(dataset).curves(model) / "plots" / "metrics", {}
    for path in sorted(folder.rglob("*.tsv")):
        _, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
        name = path.relative_to(folder).with_suffix("").as_posix()
        curves[name] = {int(step): float(value) for step, value in rows}
    return curves


def _details(dataset: str, model: str) -> dict[str, Any]:
    path = Layout(dataset).run_report(model) / "details.json"
    return read_json(path) if path.is_file() else {}


def read_verdict(params: Params, dataset: str, results: Results) -> Verdict:
    answers = {}
    for model in results:
        if stored := _details(dataset, model).get("answers"):  # a model that has not run again has none
            answers[model] = Answers(**stored)
    return verdict(results, answers, params.evaluate)


def read_about(dataset: str, results: Results) -> dict[str, str]:
    """Return what is known of the data on which the best model was measured."""
    return _details(dataset, best_model(results)).get("about", {})


def read_caveats(dataset: str, results: Results) -> list[str]:
    """Return what a reader of the figures should know of the data and its split."""
    about = read_about(dataset, results)
    return [line for key in (IGNORED, "warnings") for line in about.get(key, "").splitlines()]


def read_checks(params: Params) -> dict[str, dict[str, CheckMetrics]]:
    """Return the metrics of each check that has run, by bundle and then by the data's name."""
    found: dict[str, dict[str, CheckMetrics]] = {}
    for check in params.check_runs.values():
        path = Path(check.output)
        if path.is_file():
            found.setdefault(check.bundle, {})[check.name] = CheckMetrics(**read_json(path))
    return found


def show_all(params: Params) -> None:
    show_checks(read_checks(params))
    for name in params.starts:
        path = Layout(POLICIES).reports / name / "metrics.json"
        if path.is_file():
            trials.show(name, read_json(path))
    for name in params.datasets:
        if results := read_results(params, name):
            caveats = read_caveats(name, results)
            show_results(name, results, read_verdict(params, name, results), caveats, Layout(name).page)
        else:
            print(f"{name}: no results yet. Run: modsift run")
    for name in params.policies:
        folder = Layout(POLICIES).models / name
        if folder.is_dir():
            print(f"The policy {name} is in {folder}.")
    if not (params.datasets or params.starts or params.checks or params.policies):
        print("There are no datasets yet. See: modsift dataset add --help")
