"""`modsift.evaluate`, and the same measurements on a dataset's splits."""

import time
from collections.abc import Sequence
from dataclasses import replace

from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError, quoted
from modsift.core.files import StrPath
from modsift.data.ingest import build_table
from modsift.data.label_inference import infer_settings, own_verdicts, without_authors
from modsift.data.records import rows_of
from modsift.data.settings import IngestSettings, SourceOptions
from modsift.data.source import Sheets, Source, open_files, open_labelled
from modsift.data.space import FLAGGED, OK
from modsift.data.split import TEST, TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.encoders.frozen_encoder import vector_cache
from modsift.evaluation.band import BandOutcome
from modsift.evaluation.checks import as_binary
from modsift.evaluation.metrics import EvaluateSettings, Metrics, measure
from modsift.evaluation.predictions import Predictions, table_scores, unseen_predictions
from modsift.evaluation.report.details import Details, details
from modsift.evaluation.run import Answers, RunMetrics
from modsift.text.vocabulary import contains_any

_TIMED = 100


def predictions(model: Model, rows: Table) -> Predictions:
    """Score a table of labelled rows that has the model's own labels."""
    return Predictions.of(model.rule, rows.targets(), rows.known(), table_scores(model, rows), rows.weights())


def _uncached_speed(model: Model, rows: Table) -> float:
    """Return the texts that a model scores in a second, from a few of them."""
    texts, start = rows.texts()[:_TIMED], time.perf_counter()
    with vector_cache(None):
        model.predict_proba(texts)
    return len(texts) / (time.perf_counter() - start)


def _cross_validated(model: Model, table: Table) -> Predictions | None:
    """Return a model's answers on its own rows, if it has given them out of fold."""
    stored = model.out_of_fold
    if not stored:
        return None
    own = table.where(table.frame["labels"].notna() & ~table.frame["borrowed"] & ~table.frame["reviewed"])
    return unseen_predictions(model, own.where(stored.find(own.frame["key"].tolist())[0]))


def evaluate_run(
    model: Model, table: Table, settings: EvaluateSettings
) -> tuple[RunMetrics, Details, Predictions]:
    """Return a model's metrics on its dataset, the details for the report, and its test predictions."""
    train, test_rows = table.labelled(TRAIN), table.labelled(TEST)
    validation, start = unseen_predictions(model, table.labelled(VALIDATION)), time.perf_counter()
    test, seconds = unseen_predictions(model, test_rows), time.perf_counter() - start
    is_stored = model.started_from or model.out_of_fold  # its vectors, or its answers
    speed = _uncached_speed(model, test_rows) if is_stored else len(test.y_true) / seconds
    majority = test.majority(train.targets(), train.known(), train.weights())
    crossed = _cross_validated(model, table)
    metrics = RunMetrics(
        labels_read=model.labels_read,
        test=measure(test, settings),
        validation=measure(validation, settings),
        majority=measure(majority, settings),
        note=model.word_list["note"] if model.word_list else None,
        prevalence=model.rule.settings.prevalence,
        cross_validated=measure(crossed, settings) if crossed else None,
        set_by_hand=model.manifest.set_by_hand,
    )
    # Where harm is rare, the validation split alone has a handful of harmful rows.
    held_out, name = (crossed, "held-out") if crossed else (validation, VALIDATION)
    if model.rule.band:
        metrics.bands = {VALIDATION: BandOutcome.of(held_out, name), TEST: BandOutcome.of(test, TEST)}
    if model.word_list and table.space.task == "binary":
        listed = contains_any(model.tokens(test_rows.texts()), model.word_list["entries"])
        metrics.keywords = measure(test.flagging(listed), settings)
    compared = test
    aimed = model.aimed
    if aimed is not model:
        if aimed.rule.thresholds == model.rule.thresholds:
            aimed = model  # only the band was set by hand
        compared, crossed = unseen_predictions(aimed, test_rows), _cross_validated(aimed, table)
        metrics.aimed = RunMetrics(
            labels_read=model.labels_read,
            test=measure(compared, settings),
            validation=measure(unseen_predictions(aimed, table.labelled(VALIDATION)), settings),
            majority=metrics.majority,
            cross_validated=measure(crossed, settings) if crossed else None,
        )
    answers = Answers.of(compared, majority)
    return metrics, details(model, held_out, test, answers, test_rows, speed), test


def _label_settings(model: Model, sheets: Sheets, options: SourceOptions) -> IngestSettings:
    """With no value named, one label column must hold the model's own labels."""
    named = options.positive or options.negative or options.cutoff is not None
    if named or options.label[1:] or own_verdicts(sheets, options) or not model.rule.space.exclusive:
        return infer_settings(sheets, options, "the data")
    values = options.model_dump(include={"encoding", "sheet", "quotes", "format", "date_order", "unlabelled"})
    values |= {"source": "the data", "columns": options.columns}
    if model.labels == [OK, FLAGGED]:
        values |= {"positive": [FLAGGED, "1"], "negative": [OK, "0"]}
    else:
        values["classes"] = model.labels
    return without_authors(IngestSettings(**values), sheets, options)


def evaluate(
    model: Model | StrPath,
    data: Source,
    *,
    text: str | Sequence[str] = (),
    label: str | Sequence[str] = (),
    **options: object,
) -> Metrics:
    """Return a model's metrics on all the labelled rows of `data`, which it should not have trained on.

    Args:
        model: A model, the folder of one, or "builtin".
        data: A DataFrame, or any source that `modsift dataset add` takes.
        text: The column of comments, or several to join. By default, a known export's own, or "text".
        label: The column of labels, or several columns of 0 and 1. By default, as for `text`, "label".
        **options: The flags of `modsift dataset add` that describe the source. With `positive`, every
            harmful label of the model counts as flagged. Without it, the labels must be the model's own.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    options = {"context": model.inputs.context, "features": model.inputs.features} | options
    given = SourceOptions.parse({"text": text, "label": label} | options, "evaluate")
    with open_files(data, given.query) as files:
        sheets, given = open_labelled(files, given, usual=model.inputs.text)
        ingest = _label_settings(model, sheets, given)
        table, _ = build_table("comments", ingest, rows_of(sheets, ingest))
    frame = table.frame
    for row in frame[frame["unknown_label"].notna() & ~frame["placeholder"]].itertuples():
        raise ModsiftError(
            f"Row {row.line} has the label {quoted(row.unknown_label)}, and the model has "
            f"{', '.join(model.labels)}. Say what the values mean with positive= and negative=."
        )
    table = table.where(frame["labels"].notna() & (frame["text"].str.strip() != ""))
    if table.frame.empty:
        raise ModsiftError("The data has no row with both a text and a label.")
    if set(table.space.labels) == set(model.labels):
        rows = predictions(model, replace(table, space=model.rule.space))
    elif table.space.labels == [OK, FLAGGED]:
        rows = as_binary(model, table_scores(model, table), table.targets()[:, 1])
        rows = replace(rows, sampling=table.weights())
    else:
        raise ModsiftError(
            f"The data's labels are {', '.join(table.space.labels)}, and the model's are "
            f"{', '.join(model.labels)}."
        )
    return measure(rows, EvaluateSettings())
