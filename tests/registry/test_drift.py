"""Drift, for profiles of this release and of 0.1.0."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import modsift
from compatibility.released import WORKSPACE
from helpers import ADD_OPTIONS, build, write_rows
from modsift.bundle.verdicts import OutOfFold
from modsift.data.table import Table
from modsift.registry.models import ModelRegistry
from modsift.registry.profile import FILE, Profile, hashes


@pytest.fixture(scope="module")
def live():
    """The released workspace's live model, with its stored profile and its data."""
    registry = ModelRegistry("forum", WORKSPACE / "registry")
    version = registry.index().versions[-1]
    profile = Profile.from_bytes(registry.file(version, FILE))
    return registry.load(version), profile, Table.load(WORKSPACE / "data/validated/forum")


def arrivals(table, texts):
    frame = table.labelled("train").frame.head(len(texts))
    return Table(frame.assign(text=texts, key=[f"new {n}" for n in range(len(texts))]), table.space)


def in_format_2(profile):
    with np.load(io.BytesIO(profile.to_bytes())) as arrays:
        np.savez(buffer := io.BytesIO(), **dict(arrays) | {"version": 2})
    return Profile.from_bytes(buffer.getvalue())


def test_a_respelling_that_the_model_reads_is_no_unknown_token(live):
    model, _, table = live
    assert model.tokens(["you f00l"]) == model.tokens(["you fool"])
    profile = Profile.from_bytes(Profile.of(model, table).to_bytes())
    assert np.isin(hashes(model.tokens(["fool"])[0]), profile.vocabulary).all()
    assert profile.drift(model, arrivals(table, ["f00l", "xylophone"])).unknown_tokens[1] == 0.5


def test_a_profile_of_the_release_is_compared_with_tokens_made_as_it_made_them(live):
    model, stored, table = live
    again = arrivals(table, table.labelled("validation").frame["text"].tolist())
    then, now = stored.drift(model, again).unknown_tokens
    assert now == pytest.approx(then)
    respelt = arrivals(table, ["f00l"])
    assert [each.drift(model, respelt).unknown_tokens[1] for each in (stored, in_format_2(stored))] == [1, 0]


def test_rows_with_a_context_are_scored_with_it_unless_the_profile_is_older(cli, workspace):
    parents = [[f"this again {n}", *[("my soup", "rude"), ("my photo", "ok")][n % 2]] for n in range(800)]
    write_rows("d.csv", [["text", "parent", "label"], *parents])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS, "--context", "parent")
    build(cli)
    model, table = modsift.load("models/d/linear"), Table.load(Path("data/validated/d"))
    profile, rows = Profile.of(model, table), table.labelled("validation")
    assert profile.histograms[0, 5:].sum() == rows.targets()[:, 1].sum()

    again = replace(rows, frame=rows.frame.assign(key="new " + rows.frame["key"]))
    assert profile.drift(model, again).score_psi == 0
    alone = np.histogram(model.predict_proba(rows.texts())[:, 1], np.linspace(0, 1, 11))[0]
    assert in_format_2(replace(profile, histograms=alone[None])).drift(model, again).score_psi == 0


def test_a_model_that_trained_on_the_validation_rows_is_profiled_out_of_fold(live):
    model, _, table = live
    keys = table.labelled("validation").frame["key"].to_numpy(dtype=str)
    scores = np.tile([0.55, 0.45], (len(keys), 1))
    crossed = replace(
        model, out_of_fold=OutOfFold(keys, scores, scores > 0.5, scores > 0.5, np.zeros(len(keys), bool))
    )
    assert Profile.of(crossed, table).histograms[0, 4] == len(keys)


def test_a_registry_takes_a_string_or_a_path():
    folder = WORKSPACE / "registry"
    assert [modsift.load("forum@1", registry=each).labels for each in (folder, str(folder))] == [
        ["ok", "flagged"]
    ] * 2
