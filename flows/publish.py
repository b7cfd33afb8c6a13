"""The artifacts of a dataset, its history, a policy and a start."""

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from modsift.workspace.layout import Layout
from modsift.workspace.runner import summary
from modsift.workspace.runner.dvc import Dvc


def _key(name: str) -> str:
    return name.replace("_", "--")  # a key takes no underscore


def publish_trial(start: str) -> None:
    description = "On the test posts of held-out task groups. A margin is half of a 95% interval."
    create_table_artifact(summary.trial_table(start), key=f"trial-{_key(start)}", description=description)


def publish_history(dataset: str, page: str) -> None:
    create_markdown_artifact(page, key=f"history-{_key(dataset)}")


def publish(
    dataset: str,
    commit: str | None,
    validated: bool,
    evaluated: bool,
    decision: str | None,
    errors: dict[str, str],
) -> None:
    """Publish only what this run produced or confirmed. `decision` is the gate's page, if it got that far."""
    key = _key(dataset)
    if validated and (Layout(dataset).reports / "validation").is_dir():
        create_markdown_artifact(summary.validation_page(dataset), key=f"validation-{key}")
    if evaluated:
        create_table_artifact(
            summary.metrics_table(dataset), key=f"metrics-{key}", description=summary.metrics_caption(dataset)
        )
        if curves := summary.curves_page(dataset):
            create_markdown_artifact(curves, key=f"curves-{key}")
    page = decision or summary.failure_page(dataset, errors)
    create_markdown_artifact(page + summary.provenance(dataset, commit, Dvc().locked()), key=f"summary-{key}")
