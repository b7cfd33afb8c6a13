import os
from collections import defaultdict

from modsift.bundle.model import Model
from modsift.core.files import atomic, read_json, write_json
from modsift.evaluation.checks import CheckMetrics
from modsift.evaluation.report.details import Details
from modsift.evaluation.report.page import render
from modsift.evaluation.report.terminal import show_results
from modsift.evaluation.run import best_model, headline
from modsift.evaluation.verdict import choice
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params
from modsift.workspace.results import evaluated, read_caveats, read_checks, read_verdict
from modsift.workspace.runner.events import EVENTS


def run(params: Params, name: str) -> None:
    layout, results = Layout(name), evaluated(params, name)
    details = {model: Details(**read_json(layout.run_report(model) / "details.json")) for model in results}
    found, checks = read_checks(params), defaultdict[str, dict[str, CheckMetrics]](dict)
    for model in results:
        for data, metrics in found.get((layout.models / model).as_posix(), {}).items():
            checks[data][model] = metrics
    best, verdict = best_model(results), read_verdict(params, name, results)
    caveats = read_caveats(name, results)
    with atomic(layout.page) as draft:
        draft.write_text(render(name, results, verdict, caveats, details, checks), encoding="utf-8")
    write_json(layout.reports / "metrics.json", headline(results))
    Model.load(layout.models / best).exported().save(params.best(name))
    if os.environ.get(EVENTS):
        print(f"{layout.page}: {params.best(name)} is {best}, {choice(results)}")
    else:
        show_results(name, results, verdict, caveats, layout.page)
