"""Results as tables in a terminal."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from modsift.evaluation.checks import CheckMetrics
from modsift.evaluation.metrics import Metrics, format_metric
from modsift.evaluation.run import BASELINE, Results


def _print(*parts: str | Table) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))


def _cells(metrics: Metrics) -> list[str]:
    interval = "-".join(map(format_metric, metrics.intervals["macro_f1"]))
    return [format_metric(metrics.macro_f1), interval, *map(format_metric, [metrics.accuracy, metrics.auroc])]


def show_results(dataset: str, results: Results, page: Path) -> None:
    if not results:
        return _print(f"{dataset}: no results yet. Run: modsift run")
    first = next(iter(results.values()))
    table = Table(
        title=f"{dataset}: {first.test.rows:,} test rows", title_justify="left", box=box.SIMPLE_HEAD
    )
    table.add_column("model", overflow="fold")
    for name in ("macro-F1", "95% interval", "accuracy", "AUROC", "labels read"):
        table.add_column(name, justify="right", no_wrap=True)
    for model, run in results.items():
        table.add_row(model, *_cells(run.test), f"{run.labels_read:,}")
        if run.keywords:
            table.add_row("  its list alone", *_cells(run.keywords), "0")
    table.add_row(BASELINE, *_cells(first.majority), "")
    notes = [f"{model}: {run.note}" for model, run in results.items() if run.note]
    notes += [
        "{}, cross-validated on all {:,} labels: macro-F1 {} ({}), accuracy {}, AUROC {}.".format(
            model, run.cross_validated.rows, *_cells(run.cross_validated)
        )
        for model, run in results.items()
        if run.cross_validated
    ]
    notes += ["The rows are weighted to decisions.prevalence."] * (first.prevalence is not None)
    _print(table, *notes, *[f"Curves, thresholds and errors: {page}"] * page.is_file())


def show_checks(checks: dict[str, dict[str, CheckMetrics]]) -> None:
    """`checks` are by bundle, and then by the data's name."""
    names = list(dict.fromkeys(name for each in checks.values() for name in each))
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("model", overflow="fold")
    for name in names:
        table.add_column(name, justify="right", overflow="fold")
    for bundle, found in checks.items():
        cells = [format_metric(found[name].macro_f1) if name in found else "" for name in names]
        table.add_row(bundle.removeprefix("models/"), *cells)
    if checks:
        _print("Macro-F1 on other data", table)
