"""The model card in each bundle. It holds counts and figures, and no comment."""

from collections.abc import Iterable, Sequence
from typing import Any

from modsift.config.markdown import plain
from modsift.config.params import EvaluateSettings
from modsift.evaluation.actions import ACTIONS, band_figures
from modsift.evaluation.identity import identity_errors
from modsift.evaluation.metrics import format_figure, measure
from modsift.evaluation.traffic import harm, is_harmful, traffic_weights
from modsift.models.base.decisions import decide
from modsift.models.base.manifest import Manifest
from modsift.models.base.protocol import Labelled, Scores, TrainingData

CARD = "MODEL_CARD.md"
_DRAWS = EvaluateSettings(bootstrap_samples=200)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _rate(rate: dict[str, Any] | None) -> str:
    return f"{rate['rate']:.1%} of {rate['rows']:,}" if rate else "n/a"


def _data(manifest: Manifest, data: TrainingData) -> list[str]:
    facts = {
        "Source": data.about.get("source", "not stated"),
        "Credit": data.about.get("credit", "not stated"),
        "Licence of the data": data.about.get("licence", "not stated"),
        "Language": manifest.language,
        "Rows": f"{len(data.train.docs):,} train, {len(data.validation.docs):,} validation, "
        f"{len(data.unlabelled):,} unlabelled",
        "Labels read": f"{manifest.training['labels_read']:,}",
        "SHA-256 of the training data": manifest.training["data_sha256"],
    }
    if encoder := manifest.settings.get("encoder"):
        facts["Pretrained encoder, whose licence binds the model too"] = encoder
    listed = [plain(manifest.training["word_list"]["note"])] if "word_list" in manifest.training else []
    return [
        "\n".join(f"- {name}: {plain(value)}" for name, value in facts.items()),
        "The data's terms may bind the model too, and its vocabulary holds words and pairs of words from "
        "the data.",
        *listed,
    ]


def _figures(manifest: Manifest, rows: Labelled, scores: Scores) -> list[str]:
    space, settings = manifest.space, manifest.decisions
    weights = traffic_weights(rows.targets, rows.known, space, settings)
    found = measure(
        rows.targets, decide(scores, manifest.thresholds, space), scores, space, _DRAWS, rows.known, weights
    )
    names = {"macro_f1": "Macro-F1", "accuracy": "Accuracy", "auroc": "AUROC"}
    overall = [
        f"{format_figure(found[name])} ({'–'.join(map(format_figure, found['intervals'][name]))})"
        for name in names
    ]
    classes = [
        [
            plain(label),
            f"{each['support']:,}",
            *(format_figure(each[name]) for name in ("precision", "recall", "f1")),
            format_figure(manifest.thresholds.get(label)),
        ]
        for label, each in found["per_class"].items()
    ]
    parts = [
        f"Measured on the {len(scores):,} held-out rows on which the calibration and thresholds were "
        "chosen, so a "
        "little optimistic. Training never sees the test split; "
        "its figures are in the dataset's report.html.",
        plain(settings.describe()),
        _table(
            [*(f"{name} (95% interval)" for name in names.values()), "Calibration error"],
            [[*overall, format_figure(found["ece"])]],
        ),
        _table(["Label", "Rows", "Precision", "Recall", "F1", "Threshold"], classes),
    ]
    if loss := manifest.training.get("quantisation"):
        parts.append(
            f"Its weights are int8. With thresholds of one half, {loss['same_decisions']:.1%} of the "
            f"decisions are those of float32, and macro-F1 goes from {loss['float32_macro_f1']:.3f} to "
            f"{loss['int8_macro_f1']:.3f}."
        )
    if manifest.band:
        harmless = settings.harmless_column(space)
        band = band_figures(
            manifest.band(harm(scores, harmless)), is_harmful(rows.targets, harmless), weights
        )
        shares = ", ".join(f"{action} {band[action] or 0:.1%}" for action in ACTIONS)
        parts.append(f"The band's shares of traffic: {shares}.")
    return parts + [f"**{plain(warning)}**" for warning in manifest.warnings]


def _biases(manifest: Manifest, data: TrainingData, rows: Labelled, scores: Scores) -> list[str]:
    space, chosen = manifest.space, decide(scores, manifest.thresholds, manifest.space)
    groups = identity_errors(
        map(" ".join, rows.docs),
        rows.targets,
        chosen,
        rows.known,
        space,
        manifest.decisions.harmless_column(space),
    )
    return [
        *([plain(data.about["bias"])] if "bias" in data.about else []),
        "The model repeats its labellers' habits. It sees one text and no context, so it misjudges "
        "quotation, "
        "irony, dialect and reclaimed words, and it knows only its data's languages, topics and period. "
        "Keep people in the loop for removals and appeals.",
        "Its errors on held-out texts that mention identity terms follow. "
        "A rate on a few dozen texts says little.",
        _table(
            ["Mentions", "Errors", "Harmless texts flagged", "Harmful texts missed"],
            ([name, *map(_rate, rates.values())] for name, rates in groups.items()),
        ),
    ]


def write_card(manifest: Manifest, data: TrainingData, rows: Labelled, scores: Scores) -> str:
    """`scores` are the calibrated ones of the held-out `rows`."""
    parts = [
        f"# Model card: {manifest.family} on {plain(data.about.get('dataset', 'comments'))}",
        f"Scores comments for {plain(', '.join(manifest.space.labels))} ({manifest.space.task}), to help "
        "moderators. "
        f"Trained by modsift {manifest.modsift_version}; bundle.json has the settings.",
        "## Data and licence",
        *_data(manifest, data),
        "## Figures",
        *_figures(manifest, rows, scores),
        "## Known biases",
        *_biases(manifest, data, rows, scores),
    ]
    return "\n\n".join(parts) + "\n"
