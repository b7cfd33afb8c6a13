"""Results as tables in a terminal."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from modsift.evaluation.checks import CheckMetrics
from modsift.evaluation.metrics import Metrics, format_metric
from modsift.evaluation.run import BASELINE, Results, best_model
from modsift.evaluation.verdict import Verdict


def _print(*parts: str | Table) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))


def _cells(metrics: Metrics) -> list[str]:
    interval = "-".join(map(format_metric, metrics.intervals["macro_f1"]))
    return [format_metric(metrics.macro_f1), interval, *map(format_metric, [metrics.accuracy, metrics.auroc])]


def _opening(dataset: str, results: Results, verdict: Verdict) -> list[str]:
    best = results[best_model(results)]
    lines = [f"{dataset}: {verdict.headline} {verdict.grounds}"]
    lines += [best.bands["validation"].describe()] if best.bands else []
    return [*lines, *(f"Warning: {each}" for each in best.band_warnings()), ""]


def show_results(dataset: str, results: Results, verdict: Verdict, page: Path) -> None:
    first, best = next(iter(results.values())), best_model(results)
    table = Table(
        title=f"{dataset}: {first.test.rows:,} test rows",
        title_justify="left",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
    )
    table.add_column("model", overflow="fold")
    for name in ("macro-F1", "95% interval", "accuracy", "AUROC", "labels\nread", "validation\nmacro-F1"):
        table.add_column(name, justify="right", no_wrap=True)
    for model, run in results.items():
        chosen_by = format_metric(run.held_out.macro_f1)
        table.add_row(model + " *" * (model == best), *_cells(run.test), f"{run.labels_read:,}", chosen_by)
        if run.keywords:
            table.add_row("  its list alone", *_cells(run.keywords), "0")
    table.add_row(BASELINE, *_cells(first.majority))
    notes = ["* The dataset's best model."]
    notes += [f"{model}: {run.note}" for model, run in results.items() if run.note]
    notes += [
        "{}, cross-validated on all {:,} labels: macro-F1 {} ({}), accuracy {}, AUROC {}.".format(
            model, run.cross_validated.rows, *_cells(run.cross_validated)
        )
        for model, run in results.items()
        if run.cross_validated
    ]
    notes += ["The rows are weighted to decisions.prevalence."] * (first.prevalence is not None)
    _print(
        *_opening(dataset, results, verdict),
        table,
        *notes,
        *[f"Curves, thresholds and errors: {page}"] * page.is_file(),
    )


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
