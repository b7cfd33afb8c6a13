"""The model card in each bundle. It holds counts and metrics, and no comment."""

from collections.abc import Iterable, Sequence

from modsift.bundle.manifest import Manifest
from modsift.bundle.tuning import Provenance
from modsift.core.text import escape_markdown
from modsift.data.split import IGNORED
from modsift.evaluation.band import BandOutcome
from modsift.evaluation.identity import Rate, identity_errors
from modsift.evaluation.metrics import EvaluateSettings, format_metric, measure, with_interval
from modsift.evaluation.predictions import Predictions

_DRAWS = EvaluateSettings(bootstrap_samples=200)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _rate(rate: Rate | None) -> str:
    return f"{rate.rate:.1%} of {rate.rows:,}" if rate else "n/a"


def _data(manifest: Manifest, data: Provenance) -> list[str]:
    facts = {
        "Source": data.about.get("source", "not stated"),
        "Credit": data.about.get("credit", "not stated"),
        "Licence of the data": data.about.get("licence", "not stated"),
        "Language": manifest.language,
        "Rows": ", ".join(f"{count:,} {split}" for split, count in data.rows.items()),
        "Labels read": f"{manifest.training['labels_read']:,}",
        "SHA-256 of the training data": manifest.training["data_sha256"],
    }
    started_from = manifest.training.get("started_from")
    if started_from:
        facts["Started from these models, whose licences bind it too"] = ", ".join(started_from)
    if "borrowed" in manifest.training:
        facts["Borrowed rows"] = manifest.training["borrowed"]
    parts = [
        "\n".join(f"- {name}: {escape_markdown(value)}" for name, value in facts.items()),
        "The data's terms may bind the model too, and its vocabulary holds words and pairs of words from "
        "the data.",
    ]
    if "word_list" in manifest.training:
        parts.append(escape_markdown(manifest.training["word_list"]["note"]))
    return parts


def _metrics(manifest: Manifest, rows: Predictions, data: Provenance) -> list[str]:
    found = measure(rows, _DRAWS)
    names = {"macro_f1": "Macro-F1", "accuracy": "Accuracy", "auroc": "AUROC"}
    overall = [with_interval(getattr(found, name), found.intervals[name]) for name in names]
    classes = [
        [
            escape_markdown(label),
            f"{each.support:,}",
            *map(format_metric, [each.precision, each.recall, each.f1, manifest.thresholds.get(label)]),
        ]
        for label, each in found.per_class.items()
    ]
    parts = [
        f"These are cross-validated: the model trained on all {found.rows:,} rows, and each is judged here "
        "by weights and thresholds that were fitted without it."
        if data.cross_validated_keys
        else f"These are measured on the {found.rows:,} held-out rows on which the calibration and "
        "thresholds were chosen, so they are a little optimistic. Training never sees the test split, "
        "whose metrics are in the dataset's report.html.",
        escape_markdown(manifest.decisions.describe(manifest.set_by_hand)),
        _table(
            [*(f"{name} (95% interval)" for name in names.values()), "Calibration error"],
            [[*overall, format_metric(found.ece)]],
        ),
        _table(["Label", "Rows", "Precision", "Recall", "F1", "Threshold"], classes),
    ]
    gap = found.gap("held-out row")
    if gap:
        parts.append(escape_markdown(gap))
    loss = manifest.training.get("quantisation")
    if loss:
        change = f", and macro-F1 goes from {loss['float32_macro_f1']:.3f} to {loss['int8_macro_f1']:.3f}"
        parts.append(
            f"Its weights are int8. With thresholds of one half, {loss['same_decisions']:.1%} of the "
            f"decisions are those of float32{'' if gap else change}."
        )
    if "handed_over" in manifest.training:
        first, second = manifest.settings["members"]
        share = manifest.training["handed_over"]
        parts.append(
            escape_markdown(
                f"{first} scores every text, and {share:.0%} of the validation rows go on to {second}."
            )
        )
    gain = manifest.context_gain()
    if gain:
        parts.append(escape_markdown(gain))
    warnings = [*manifest.training.get("warnings", []), *manifest.warnings]
    warnings += filter(None, [data.about.get(IGNORED)])
    if manifest.band:
        band = BandOutcome.of(rows, "held-out")
        parts.append(band.describe())
        warnings += filter(None, [band.workload_warning(), band.precision_warning()])
    return parts + [f"**{escape_markdown(warning)}**" for warning in warnings]


def _biases(data: Provenance, rows: Predictions) -> list[str]:
    groups = identity_errors(data.held_out_texts, rows)
    return [
        *([escape_markdown(data.about["bias"])] if "bias" in data.about else []),
        "The model repeats its labellers' habits. It sees little or no context, so it misjudges "
        "quotation, irony, dialect and reclaimed words, and it knows only its data's languages, topics and "
        "period. Keep people in the loop for removals and appeals.",
        "Its errors on held-out texts that mention identity terms follow. "
        "A rate on a few dozen texts says little.",
        _table(
            ["Mentions", "Errors", "Harmless texts flagged", "Harmful texts missed"],
            ([name, *map(_rate, rates.values())] for name, rates in groups.items()),
        ),
    ]


def model_card(manifest: Manifest, data: Provenance, rows: Predictions) -> str:
    """Return the card as Markdown. `rows` are the held-out ones."""
    parts = [
        f"# Model card: {manifest.family} on {escape_markdown(data.about.get('dataset', 'comments'))}",
        f"Scores comments for {escape_markdown(', '.join(manifest.space.labels))} "
        f"({manifest.space.task}), to "
        f"help moderators. Trained by modsift {manifest.modsift_version}; bundle.json has the settings.",
        "## Data and licence",
        *_data(manifest, data),
        "## Metrics",
        *_metrics(manifest, rows, data),
        "## Known biases",
        *_biases(data, rows),
    ]
    return "\n\n".join(parts) + "\n"
