"""A dataset's models side by side."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from modsift.config.files import read_json
from modsift.config.layout import Layout
from modsift.config.params import BASELINE, Params
from modsift.evaluation.metrics import HEADLINE, format_figure

_REPORTED = (*HEADLINE, "ece")

Reports = dict[str, dict[str, Any]]


def read_reports(params: Params, dataset: str) -> Reports:
    """Return the figures of each of the dataset's runs that has been evaluated."""
    paths = {
        run.model: Layout(dataset).run_report(run.model) / "figures.json"
        for run in params.runs_of(dataset).values()
    }
    return {model: read_json(path) for model, path in paths.items() if path.is_file()}


def best_model(reports: Reports) -> str:
    """Return the model with the best macro-F1 on the validation split."""
    return max(reports, key=lambda model: reports[model]["validation"]["macro_f1"] or 0)


def headline(reports: Reports) -> Reports:
    """Return the content of metrics.json, which is kept narrow for `dvc metrics show`."""
    result: Reports = {}
    for model, report in reports.items():
        result[model] = {name: report["test"].get(name) for name in _REPORTED}
        if "note" in report:
            result[model]["uses_word_list"] = True
        if "keywords" in report:
            result[model]["keywords_macro_f1"] = report["keywords"]["macro_f1"]
    for report in list(reports.values())[:1]:
        result[BASELINE] = {name: report["majority"].get(name) for name in _REPORTED}
    return result


def _row(figures: dict[str, Any]) -> list[str]:
    interval = "-".join(map(format_figure, figures["intervals"]["macro_f1"]))
    return [
        format_figure(figures["macro_f1"]),
        interval,
        format_figure(figures["accuracy"]),
        format_figure(figures["auroc"]),
    ]


def show(dataset: str, reports: Reports) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not reports:
        console.print(f"{dataset}: no results yet. Run: dvc repro")
        return
    first = next(iter(reports.values()))
    table = Table(
        title=f"{dataset}: {first['test']['rows']:,} test rows", title_justify="left", box=box.SIMPLE_HEAD
    )
    table.add_column("model", overflow="fold")
    for name in ("macro-F1", "95% interval", "accuracy", "AUROC", "labels read"):
        table.add_column(name, justify="right", no_wrap=True)
    for model, report in reports.items():
        table.add_row(model, *_row(report["test"]), f"{report['labels_read']:,}")
        if "keywords" in report:
            table.add_row("  its list alone", *_row(report["keywords"]), "0")
    table.add_row(BASELINE, *_row(first["majority"]), "")
    console.print(table)
    for model, report in reports.items():
        if "note" in report:
            console.print(f"{model}: {report['note']}")
    if "prevalence" in first:
        console.print("The rows are weighted to decisions.prevalence.")
    if (page := Layout(dataset).page).is_file():
        console.print(f"Curves, thresholds and errors: {page}")
