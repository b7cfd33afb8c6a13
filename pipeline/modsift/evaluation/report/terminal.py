"""Results as tables in a terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from modsift.evaluation.checks import CheckMetrics
from modsift.evaluation.metrics import Metrics, format_interval, format_metric, with_interval
from modsift.evaluation.run import BASELINE, Results, Verdict, best_model, ranking


def _print(*parts: str | Table) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))


def _cells(metrics: Metrics) -> list[str]:
    interval = format_interval(metrics.intervals["macro_f1"], "-")
    return [format_metric(metrics.macro_f1), interval, *map(format_metric, [metrics.accuracy, metrics.auroc])]


def _opening(dataset: str, results: Results, verdict: Verdict, caveats: Sequence[str]) -> list[str]:
    best = results[best_model(results)]
    lines = [f"{dataset}: {verdict.headline} {verdict.grounds}"]
    if best.bands:
        lines.append(best.bands["validation"].describe())
    return [*lines, *(f"Warning: {each}" for each in [*best.band_warnings(), *caveats]), ""]


def _models(dataset: str, results: Results) -> Table:
    first, best, ranked = next(iter(results.values())), best_model(results), ranking(results)
    table = Table(
        title=f"{dataset}: {first.test.rows:,} test rows",
        title_justify="left",
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
    )
    table.add_column("model", overflow="fold")
    for name in ("macro-F1", "95% interval", "accuracy", "AUROC", "labels\nread"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column(ranked.measure.replace(" ", "\n"), justify="right", no_wrap=True)
    for model, run in results.items():
        name = f"{model} *" if model == best else model
        table.add_row(name, *_cells(run.compared.test), f"{run.labels_read:,}", str(ranked.merits[model]))
        if run.aimed:
            table.add_row("  set by hand", *_cells(run.test))
        if run.keywords:
            table.add_row("  its list alone", *_cells(run.keywords), "0")
    table.add_row(BASELINE, *_cells(first.majority))
    return table


def show_results(
    dataset: str, results: Results, verdict: Verdict, caveats: Sequence[str], page: Path
) -> None:
    """`caveats` say why the figures may not hold on other comments."""
    first = next(iter(results.values()))
    notes = ["* The dataset's best model."]
    notes += [f"{model}: {run.note}" for model, run in results.items() if run.note]
    for model, run in results.items():
        crossed = run.compared.cross_validated
        if crossed:
            macro_f1 = with_interval(crossed.macro_f1, crossed.intervals["macro_f1"], "-")
            accuracy, auroc = map(format_metric, [crossed.accuracy, crossed.auroc])
            notes.append(
                f"{model}, cross-validated on all {crossed.rows:,} labels: "
                f"macro-F1 {macro_f1}, accuracy {accuracy}, AUROC {auroc}."
            )
    if first.prevalence is not None:
        notes.append("The rows are weighted to decisions.prevalence.")
    if page.is_file():
        notes.append(f"Curves, thresholds and errors: {page}")
    _print(*_opening(dataset, results, verdict, caveats), _models(dataset, results), *notes)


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
    gaps = [
        f"{bundle.removeprefix('models/')} on {name}: {each.gap()} "
        f"Its accuracy is {format_metric(each.accuracy)}."
        for bundle, found in checks.items()
        for name, each in found.items()
        if each.gap()
    ]
    caveats = [
        f"{bundle.removeprefix('models/')} on {name}: {each.caveat}"
        for bundle, found in checks.items()
        for name, each in found.items()
        if each.caveat
    ]
    if checks:
        _print("Macro-F1 on other data", table, *gaps, *caveats)
