"""The findings in words."""

from modsift.core.errors import quoted
from modsift.data.settings import ValidateSettings
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.data.validation.findings import locate
from modsift.data.validation.summary import Located, Summary


def _lines(finding: Located) -> str:
    more = ", …" if finding.rows > len(finding.first_lines) else ""
    return "line" + "s" * (finding.rows > 1) + " " + ", ".join(map(str, finding.first_lines)) + more


def describe(summary: Summary) -> list[str]:
    """Return the counts. They quote nothing from the data, as the summary's warnings may."""
    splits = ", ".join(f"{split} {each.rows:,}" for split, each in summary.splits.items())
    leak, unlabelled = summary.leak, summary.unlabelled
    placeholders = f", {summary.placeholder.rows:,} placeholders" * bool(summary.placeholder.rows)
    return [
        f"Labelled rows: {splits}. Unlabelled: {unlabelled.rows:,} ({unlabelled.used:,} used).",
        f"Set aside: {summary.no_text.rows:,} with no text, {summary.unknown_label.rows:,} with an "
        f"unknown label{placeholders}.",
        f"Duplicates: {summary.duplicate.rows:,}. Rows with conflicting labels: {summary.conflict.rows:,}.",
        f"Held-out texts also in training: {leak.rows:,} ({leak.left_out:,} left out of the metrics).",
        f"Balance: the rarest label is on {summary.rarest_label_share:.1%} of the training rows.",
    ]


def explain(stop: str, table: Table, summary: Summary, settings: ValidateSettings) -> str:
    """Say why one failed check stops the run, and what to do."""
    kind, _, name = stop.partition(":")
    if kind == "split":
        return f"The {name} split has no labelled row. Add labelled rows, or give that split a larger share."
    if kind == "label":
        if summary.splits[TRAIN].labels[name]:
            return (
                f"Every training row has the label '{name}' or a gap. Add rows with a 0, or drop that column."
            )
        rows = table.frame["labels"].map(lambda labels: labels is not None and name in labels)
        where = _lines(locate(table, rows)) if rows.any() else "no line"
        return (
            f"No training row has the label '{name}'; it is on {where} of the source. "
            "Add rows with it, or remove it from the dataset's ingest settings."
        )
    causes = []
    if summary.no_text.rows:
        causes.append(f"no text on {_lines(summary.no_text)}")
    if summary.unknown_label.rows:
        values = ", ".join(map(quoted, table.frame["unknown_label"].value_counts().index[:5]))
        causes.append(f"an unknown label ({values}) on {_lines(summary.unknown_label)}")
    count, total = summary.set_aside.rows, summary.rows - summary.placeholder.rows
    return (
        f"{count:,} of {total:,} rows ({count / total:.1%}) were set aside, "
        f"over the limit of {settings.max_set_aside:.1%}: {'; '.join(causes)}. "
        "Correct them, list the new label values under ingest in params.yaml, "
        "or raise validation.max_set_aside."
    )
