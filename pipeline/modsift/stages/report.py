from collections import defaultdict
from typing import Any

from modsift.config.files import atomic, read_json, write_json
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.evaluation.checks import read_checks
from modsift.evaluation.results import headline, read_reports, show
from modsift.report.page import render


def run(params: Params, name: str) -> None:
    layout, reports = Layout(name), read_reports(params, name)
    details = {model: read_json(layout.run_report(model) / "details.json") for model in reports}
    found, checks = read_checks(params), defaultdict[str, dict[str, Any]](dict)
    for model in reports:
        for data, figures in found.get((layout.models / model).as_posix(), {}).items():
            checks[data][model] = figures
    with atomic(layout.page) as draft:
        draft.write_text(render(name, reports, details, checks), encoding="utf-8")
    write_json(layout.reports / "metrics.json", headline(reports))
    show(name, reports)
