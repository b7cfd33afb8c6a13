"""A dataset's results as Markdown and tables. They hold figures, names and hashes, and no comment."""

import shutil
import subprocess
from typing import Any

from modsift.config.files import read_json
from modsift.config.layout import POLICIES, Layout
from modsift.config.markdown import plain
from modsift.registry.index import Decision, Version
from modsift.validation.messages import describe

NOTABLE_PSI, MIN_DRIFT_ROWS = 0.2, 100


def git_commit() -> str | None:
    """Return the commit, marked if tracked files differ from it. Every run changes dvc.lock."""
    if not shutil.which("git"):
        return None
    head, changes = (
        subprocess.run(["git", *words], capture_output=True, text=True, check=False)
        for words in (["rev-parse", "HEAD"], ["diff", "--name-only", "HEAD", "--", ".", ":!dvc.lock"])
    )
    return None if head.returncode else head.stdout.strip() + ("-dirty" if changes.stdout else "")


def metrics_table(dataset: str) -> list[dict[str, Any]]:
    metrics = read_json(Layout(dataset).reports / "metrics.json")
    columns = dict.fromkeys(name for figures in metrics.values() for name in figures)
    return [
        {"model": model}
        | {
            name: round(value, 3) if isinstance(value := figures.get(name), float) else value
            for name in columns
        }
        for model, figures in metrics.items()
    ]


def trial_table(start: str) -> list[dict[str, Any]]:
    figures = read_json(Layout(POLICIES).reports / start / "metrics.json")
    return [
        {"method": method, "examples": int(shots)} | values
        for method, by_shots in figures.items()
        for shots, values in by_shots.items()
    ]


def validation_page(dataset: str) -> str:
    summary = read_json(Layout(dataset).reports / "validation" / "summary.json")
    heading = f"# {plain(dataset)}: validation {'passed' if summary['passed'] else 'failed'}\n"
    return "\n".join([heading, *(f"- {plain(line)}" for line in describe(summary))])


def describe_drift(drift: dict[str, Any] | None) -> list[str]:
    if drift is None:
        return []
    lines = [
        f"New rows: {drift['new_rows']:,}"
        + (", too few to judge" if 0 < drift["new_rows"] < MIN_DRIFT_ROWS else "")
    ]
    lines += [
        f"Share of '{label}': {then:.1%} then, {now:.1%} now"
        for label, (then, now) in drift.get("label_shares", {}).items()
    ]
    if drift["new_rows"]:
        notable = drift["score_psi"] > NOTABLE_PSI and drift["new_rows"] >= MIN_DRIFT_ROWS
        lines.append("Tokens not seen in training: {:.1%} then, {:.1%} now".format(*drift["unknown_tokens"]))
        lines.append(
            f"Stability index of the scores: {drift['score_psi']:.3f}"
            + (", a notable shift" if notable else "")
        )
    return lines


def decision_page(dataset: str, decision: Decision, versions: list[Version]) -> str:
    lines = [
        f"# {plain(dataset)}: version {decision.version} {decision.outcome}\n",
        f"Reason: {plain(decision.reason)}.\n",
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
            gate = f"{decision.comparison[key]:.3f}" if decision.comparison and decision.against else ""
            lines.append(
                f"| {role} | {number} | {plain(version.model)} | {version.validation_macro_f1:.3f} | {gate} |"
            )
    if drift := describe_drift(decision.drift):
        lines += [
            f"\n## Drift since version {decision.against} was trained\n",
            *(f"- {plain(line)}" for line in drift),
        ]
    return "\n".join(lines)


def failure_page(dataset: str, errors: dict[str, str]) -> str:
    lines = [f"# {plain(dataset)}: failed\n", "This run promoted nothing.\n"]
    return "\n".join(lines + [f"- **{plain(step)}**: {plain(message)}" for step, message in errors.items()])


def provenance(dataset: str, commit: str | None, lock: dict[str, Any]) -> str:
    """The hashes are those of each stage's last success."""
    outputs = [
        out
        for name in ("fetch", "ingest", "validate")
        for out in lock["stages"].get(f"{name}@{dataset}", {}).get("outs", [])
    ]
    rows = [f"- `{out['path']}`: `{out['md5']}`" for out in outputs if out["path"].startswith("data/")]
    return "\n".join(["\n\n## Provenance\n", f"- Git commit: `{commit or 'none'}`", *rows])
