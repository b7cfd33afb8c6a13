"""A dataset's results as Markdown and tables. They hold metrics, names and hashes, and no comment."""

import math
import shutil
import subprocess

from modsift.core.files import read_json
from modsift.core.text import escape_markdown
from modsift.data.split import IGNORED
from modsift.data.validation.summary import Summary, describe
from modsift.evaluation.metrics import format_metric
from modsift.evaluation.run import best_model
from modsift.registry.index import Decision, Version
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import load_params
from modsift.workspace.results import evaluated, read_about, read_curves, read_results
from modsift.workspace.runner.dvc import Lock

_CURVE_POINTS, _BAR = 20, 20


def git_commit() -> str | None:
    """Return the commit, marked if tracked files differ from it. Every run changes dvc.lock."""
    if not shutil.which("git"):
        return None
    head, changes = (
        subprocess.run(["git", *words], capture_output=True, text=True, check=False)
        for words in (["rev-parse", "HEAD"], ["diff", "--name-only", "HEAD", "--", ".", ":!dvc.lock"])
    )
    return None if head.returncode else head.stdout.strip() + ("-dirty" if changes.stdout else "")


def _cell(value: object) -> object:
    if value is None:
        return format_metric(None)
    return round(value, 3) if isinstance(value, float) else value


def metrics_table(dataset: str) -> list[dict[str, object]]:
    metrics = read_json(Layout(dataset).reports / "metrics.json")
    for model, run in read_results(load_params(), dataset).items():
        band = run.bands.get("test")
        if band and not band.all_harmful:
            metrics[model] |= {"removed": band.traffic["remove"], "reviewed": band.traffic["review"]}
    blank = dict.fromkeys(name for values in metrics.values() for name in values)
    return [
        {"model": model} | blank | {name: _cell(value) for name, value in values.items()}
        for model, values in metrics.items()
    ]


def metrics_caption(dataset: str) -> str:
    """Say which rows `metrics_table` is of, and what they cannot show."""
    results = evaluated(load_params(), dataset)
    gap = results[best_model(results)].test.gap("test row")
    sentences = ["On the test split.", gap, read_about(dataset, results).get(IGNORED)]
    shares = "Removed and reviewed are shares of the traffic."
    return escape_markdown(" ".join(filter(None, [*sentences, shares])))


def _curve_table(curves: dict[str, dict[int, float]]) -> list[str]:
    """Return evenly spaced points, with the last and the lowest, and a bar that draws the validation loss."""
    train, losses = curves["train/loss"], curves["val/loss"]
    finite = {step: loss for step, loss in losses.items() if math.isfinite(loss)}
    steps, lowest, highest = list(finite), min(finite, key=finite.__getitem__), max(finite.values())
    lines = ["| Step | train/loss | val/loss | |", "|---|---|---|---|"]
    for step in sorted({*steps[:: math.ceil(len(steps) / _CURVE_POINTS)], lowest, steps[-1]}):
        bar = "█" * round(_BAR * losses[step] / (highest or 1)) + " lowest" * (step == lowest)
        lines.append(f"| {step} | {train[step]:.3f} | {losses[step]:.3f} | {bar} |")
    return lines


def curves_page(dataset: str) -> str | None:
    """Return None if Lightning trained none of the dataset's models."""
    lines = []
    for model in load_params().dataset(dataset).models:
        if curves := read_curves(dataset, model):
            lines += [f"\n## {escape_markdown(model)}\n", *_curve_table(curves)]
    return "\n".join([f"# {escape_markdown(dataset)}: loss in training", *lines]) if lines else None


def trial_table(start: str) -> list[dict[str, object]]:
    values = read_json(Layout(POLICIES).reports / start / "metrics.json")
    return [
        {"method": method, "examples": int(shots)} | found
        for method, by_shots in values.items()
        for shots, found in by_shots.items()
    ]


def validation_page(dataset: str) -> str:
    summary = Summary.model_validate(read_json(Layout(dataset).reports / "validation" / "summary.json"))
    heading = f"# {escape_markdown(dataset)}: validation {'passed' if summary.passed else 'failed'}\n"
    return "\n".join([heading, *(f"- {escape_markdown(line)}" for line in describe(summary))])


def decision_page(dataset: str, decision: Decision, versions: list[Version]) -> str:
    lines = [
        f"# {escape_markdown(dataset)}: version {decision.version} {decision.outcome}\n",
        f"Reason: {escape_markdown(decision.reason)}.\n",
    ]
    if not versions[decision.version - 1].validation_macro_f1:
        return "\n".join(lines)
    lines += ["| | Version | Model | Validation macro-F1 | Gate macro-F1 |", "|---|---|---|---|---|"]
    for role, number, key in (
        ("Candidate", decision.version, "candidate"),
        ("Live before", decision.against, "incumbent"),
    ):
        if number:
            version = versions[number - 1]
            gate = (
                f"{getattr(decision.comparison, key):.3f}" if decision.comparison and decision.against else ""
            )
            model, score = escape_markdown(version.model), version.validation_macro_f1
            lines.append(f"| {role} | {number} | {model} | {format_metric(score or None)} | {gate} |")
    if decision.drift:
        lines += [
            f"\n## Drift since version {decision.against} was trained\n",
            *(f"- {escape_markdown(line)}" for line in decision.drift.describe()),
        ]
    return "\n".join(lines)


def failure_page(dataset: str, errors: dict[str, str]) -> str:
    lines = [f"# {escape_markdown(dataset)}: failed\n", "This run promoted nothing.\n"]
    return "\n".join(
        lines
        + [f"- **{escape_markdown(step)}**: {escape_markdown(message)}" for step, message in errors.items()]
    )


def provenance(dataset: str, commit: str | None, lock: Lock) -> str:
    """The hashes are those of each stage's last success."""
    outputs = [
        out
        for name in ("fetch", "collect", "ingest", "validate")
        for out in lock["stages"].get(f"{name}@{dataset}", {}).get("outs", [])
    ]
    rows = [f"- `{out['path']}`: `{out['md5']}`" for out in outputs if out["path"].startswith("data/")]
    return "\n".join(["\n\n## Provenance\n", f"- Git commit: `{commit or 'none'}`", *rows])
