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
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.tuning import Trained
from modsift.core.errors import ModsiftError
from modsift.core.urls import split_password
from modsift.data.ingest import build_table
from modsift.data.label_inference import infer_settings
from modsift.data.recognition import open_labelled
from modsift.data.records import rows_of
from modsift.data.source import Source, open_files, paths_of
from modsift.data.table import Table
from modsift.data.validation.checking import validated
from modsift.features.graph import TextGraph
from modsift.features.settings import EmbedSettings, GraphSettings
from modsift.features.vectors import Vectors
from modsift.models.defaults import default_model, default_settings
from modsift.models.families import family_settings
from modsift.models.settings import Compute
from modsift.text.settings import TextSettings

_OTHERS = ("linear", "lstm", "gcn", "lgc")
"""The members of an ensemble, and the teachers of a student, unless its settings name others."""


def train_table(
    table: Table,
    model: str | None,
    settings: Mapping[str, object],
    language: str,
    decisions: DecisionSettings,
    keeps_test: bool = False,
) -> Model:
    """Train on a table that has been ingested."""
    model = model or default_model(int(table.frame["labels"].notna().sum()))
    settings = default_settings(model) | dict(settings)
    table = validated(table, not family_settings(model, settings, f"The {model} settings").cross_validates())
    rows, tokeniser = tokenise(table, TextSettings(), language)
    for line in rows.about.get("warnings", "").splitlines():
        warnings.warn(line, stacklevel=3)
    vectors = cache(lambda: Vectors.fit(rows.fitting_docs(), EmbedSettings()))
    graph = cache(lambda: TextGraph.build(rows.fitting_docs(), GraphSettings(), vectors()))
    data = training_data(rows, tokeniser, vectors, graph, Compute())

    def trained(family: str, values: Mapping[str, object]) -> Trained:
        chosen = family_settings(family, values, f"The {family} settings")
        names = (chosen.learns_from() or _OTHERS) if chosen.needs in ("members", "teachers") else ()
        given = replace(data, others={name: other(name) for name in names})
        if chosen.cross_validates():
            given = training_data(
                *every_label(table, TextSettings(), language, keeps_test), vectors, graph, Compute()
            )
        return fit(family, chosen, given, decisions.harmless)

    def other(family: str) -> Model:
        apart = (
            {"cross_validate": False} if family == "frozen" else {}
        )  # or it would have seen what tunes them
        return trained(family, apart).model

    result = trained(model, settings)
    for line in result.model.manifest.training.get("warnings", []):
        warnings.warn(line, stacklevel=3)
    return calibrated(result, decisions)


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
        settings: The family's settings, such as `{"hidden": 32}`.
        **options: The flags of `modsift dataset add` that describe the source and the aims, such as
            `positive=["removed"]`, `group="author"`, `language="pt"` or `precision=0.9`.
    """
    given = DatasetOptions.parse({"text": text, "label": label} | options, "train")
    if model:
        family_settings(model, settings or {}, f"The {model} settings")
    elif settings:
        raise ModsiftError("Settings belong to one model family. Name it with model=.")
    with open_files(data, given.query) as files:
        first = split_password(next(iter(paths_of(data)), ""))[0]
        sheets, described = open_labelled(files, given, grouped=True)
        ingest = infer_settings(sheets, described, Path(first).name or "a table in memory")
        decisions = given.decisions(ingest)
        table, _ = build_table("comments", ingest, rows_of(sheets, ingest))
    return train_table(
        table, model, settings or {}, given.language or "en", decisions, bool(ingest.test_weeks)
    )
