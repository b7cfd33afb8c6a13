"""`modsift.train`: the pipeline's stages, one after another and in memory."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from modsift.api.calibrating import calibrated
from modsift.api.fitting import fit
from modsift.api.options import DatasetOptions
from modsift.api.preparing import every_label, tokenise, training_data
from modsift.bundle.model import Model
from modsift.bundle.tuning import Trained
from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError
from modsift.core.urls import split_password
from modsift.data.description import describe_features
from modsift.data.ingest import build_table
from modsift.data.label_inference import infer_settings
from modsift.data.leaks import describe_ignored, with_authors
from modsift.data.records import rows_of
from modsift.data.settings import IngestSettings
from modsift.data.source import Sheets, Source, open_files, open_labelled, paths_of
from modsift.data.table import Table
from modsift.data.validation.findings import validated
from modsift.features.graph import TextGraph
from modsift.features.settings import EmbedSettings, GraphSettings
from modsift.features.vectors import Vectors
from modsift.models.families import FAMILIES, default_model, default_settings
from modsift.models.learning import FITTED_BUILTIN, Planned, sources, with_sources
from modsift.models.settings import Compute
from modsift.text.settings import TextSettings

_USUAL = ("linear", "lstm", "gcn", "lgc")
"""The members of an ensemble, and the teachers of a student, unless its settings name others."""


def _planned(model: str, settings: Mapping[str, object]) -> dict[str, Planned]:
    """Return a model and every family that it learns from, directly or not, in the order of their training.

    A key of `settings` that is such a family's name holds that family's settings.
    """
    given = {key: value for key, value in settings.items() if key in FAMILIES}
    own = {key: value for key, value in settings.items() if key not in given}
    chosen = Planned(model, default_settings(model) | own, f"The {model} settings")

    def source(family: str) -> Planned:
        if family == BUILTIN:
            return Planned(FITTED_BUILTIN["family"], {"source": BUILTIN}, f"The {family} settings")
        values = given.pop(family, {})
        if not isinstance(values, Mapping):
            raise ModsiftError(f"The settings under '{family}' must be a dict.")
        implied: dict[str, object] = {}
        if family == "frozen":
            implied["cross_validate"] = False  # or it would have seen what tunes them
        elif family in ("fast", "static") and model == "cascade":
            first, second = chosen.settings.learns_from()
            implied["teachers"] = [second] if family == first else []
        return Planned(family, {**implied, **values}, f"The {family} settings")

    models = with_sources({model: chosen}, source, _USUAL)
    if given:
        raise ModsiftError(
            f"The settings have a key '{min(given)}', but this {model} learns from no such model."
        )
    return models


def fit_table(
    table: Table,
    model: str | None,
    settings: Mapping[str, object],
    language: str,
    harmless: str | None = None,
    keeps_test: bool = False,
) -> Trained:
    """Train on a table that has been ingested. `calibrated` then gives the model for any aims."""
    if not model:
        model, settings = default_model(int(table.frame["labels"].notna().sum()))
    models = _planned(model, settings)
    table, unsampled = validated(table, not models[model].settings.cross_validates())
    rows, tokeniser = tokenise(table, TextSettings(), language)
    for line in rows.about.get("warnings", "").splitlines():
        warnings.warn(line, stacklevel=3)
    vectors = cache(lambda: Vectors.fit(rows.fitting_docs(), EmbedSettings()))
    graph = cache(lambda: TextGraph.build(rows.fitting_docs(), GraphSettings(), vectors()))
    data = training_data(rows, tokeniser, vectors, graph, Compute(), unsampled)

    trained: dict[str, Trained] = {}
    for name, planned in models.items():
        given = replace(data, others={each: trained[each].model for each in sources(planned, models)})
        if planned.settings.cross_validates():
            every = every_label(table, TextSettings(), language, keeps_test)
            given = training_data(*every, vectors, graph, Compute(), unsampled)
        trained[name] = fit(planned.family, planned.settings, given, harmless)
    result = trained[model]
    for line in result.model.manifest.training.get("warnings", []):
        warnings.warn(line, stacklevel=3)
    return result


def _ingested(sheets: Sheets, ingest: IngestSettings) -> Table:
    """Return the table, having warned of any rows that were left out, and of what may mislead."""
    table, notes = build_table("comments", ingest, rows_of(sheets, with_authors(sheets, ingest)))
    lines = [note.removeprefix("Warning: ") for note in notes if note.startswith(("Warning: ", "Left out "))]
    if ingest.columns and ingest.columns.decimal_marks:
        lines += describe_features(sheets, ingest)
    for line in filter(None, [*lines, describe_ignored(sheets, ingest)]):
        warnings.warn(line, stacklevel=3)
    return table


def train(
    data: Source,
    *,
    text: str | Sequence[str] = (),
    label: str | Sequence[str] = (),
    model: str | None = None,
    settings: Mapping[str, object] | None = None,
    **options: object,
) -> Model:
    """Train a model on labelled comments, with calibration and thresholds. It needs no workspace.

    The rows are split as in a workspace, so the model is the one that `modsift run` would give.

    Args:
        data: A DataFrame, or any source that `modsift dataset add` takes.
        text: The column of comments, or several to join. By default, a known export's own, or "text".
        label: The column of labels, or several columns of 0 and 1. By default, as for `text`, "label".
        model: A model family, such as "linear". By default, the family that suits that many rows.
        settings: The family's settings, such as `{"hidden": 32}`. Those of a member or a teacher go under
            its family's name, as in `{"transformer": {"layers": 4}}`.
        **options: The flags of `modsift dataset add` that describe the source and the aims, such as
            `positive=["removed"]`, `without_authors=["helpbot"]`, `language="pt"` or `precision=0.9`.
    """
    given = DatasetOptions.parse({"text": text, "label": label} | options, "train")
    if model:
        _planned(model, settings or {})
    elif settings:
        raise ModsiftError("Settings belong to one model family. Name it with model=.")
    with open_files(data, given.query) as files:
        first = split_password(next(iter(paths_of(data)), ""))[0]
        sheets, described = open_labelled(files, given, grouped=True)
        ingest = infer_settings(sheets, described, Path(first).name or "a table in memory")
        decisions = given.decisions(ingest)
        # The whole table gets no name here, so that it is freed once a large dataset has its sample.
        trained = fit_table(
            _ingested(sheets, ingest),
            model,
            settings or {},
            given.language or "en",
            decisions.harmless,
            bool(ingest.test_weeks),
        )
    return calibrated(trained, decisions)
