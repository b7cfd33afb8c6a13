"""A dataset that is too large for memory, which a small `sample_characters` stands in for."""

import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import modsift
from helpers import ADD_OPTIONS, SPACES, build, export, write_rows
from modsift.data import sampling
from modsift.data.rows import Row
from modsift.data.sampling import ROW_CHARACTERS, sampled
from modsift.data.table import Table
from modsift.data.validation import suite
from modsift.models.families import default_model, default_models
from modsift.models.nn.batches import Shuffled, Spilled
from modsift.models.recurrent.training import MIN_STEPS_PER_EPOCH
from modsift.registry.models import ModelRegistry
from modsift.registry.profile import FILE, Profile
from modsift.workspace.editing import editing
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit
from modsift.workspace.stages.models import stored_data


def test_the_defaults_drop_the_slower_families_as_the_labels_grow():
    assert [list(default_models(labels)) for labels in (999, 1000, 199_999, 200_000, 1_000_000)] == [
        ["frozen", "linear"],
        ["frozen", "linear", "lstm", "ensemble", "fast"],
        ["linear", "lstm", "gcn", "ensemble", "fast"],
        ["linear", "lstm", "ensemble", "fast"],
        ["linear", "fast"],
    ]
    assert [default_model(labels)[0] for labels in (200_000, 1_000_000)] == ["ensemble", "fast"]


def test_a_sample_fits_keeps_the_rare_and_reviewed_rows_and_is_weighted_to_the_whole():
    def row(number):
        labels = None if number % 4 == 3 else ["flagged" if number % 100 < 2 else "ok"]
        split = "test" if number >= 16_000 else "train"
        return Row(number, "x" * 70, labels, split=split, reviewed=number % 1000 == 4 and split == "train")

    table = Table.from_rows(map(row, range(20_000)), SPACES["binary"], {})
    size = 70 + ROW_CHARACTERS
    sample, left = sampled(table, np.ones(20_000, dtype=bool), 3000 * size)
    train, whole = sample.labelled("train"), table.labelled("train")
    assert len(sample.frame) + left.sum() == 20_000
    assert len(sample.tuning_rows().frame) == pytest.approx(3000, rel=0.05)
    assert len(sample.labelled("test").frame) == pytest.approx(600, rel=0.1)
    assert (train.targets()[:, 1].sum(), train.frame["reviewed"].sum()) == (320, 16)
    assert train.frame["weight"].to_numpy() @ train.targets() == pytest.approx(
        whole.targets().sum(0), rel=0.05
    )
    assert not sampled(table, np.ones(20_000, dtype=bool), 20_000 * size)[1].any()


def test_a_large_dataset_goes_from_its_file_to_the_gate(cli, workspace, monkeypatch):
    monkeypatch.setattr(sampling, "_BLOCK_ROWS", 50)
    monkeypatch.setattr(sampling, "_PART_CHARACTERS", 30_000)
    monkeypatch.setattr(suite, "MAX_ROWS", 500)
    rows = sorted(export(3000, ["fool", "twit"]), key=lambda row: row[1])
    write_rows("d.csv", [["text", "label"], *rows])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    cli("model", "add", "d", "fast", "--set", "epochs=2", "--set", "batch_size=32")
    cli(
        "model",
        "add",
        "d",
        "lstm",
        "--set=epochs=1",
        "--set=hidden=8",
        "--set=learning_rate=0.03",
    )
    with editing() as document:
        document["datasets"]["d"]["validation"] = {"sample_characters": 40_000}
    build(cli)

    every = Table.load(Path("data/ingested/d"))
    train, data = every.labelled("train"), stored_data(load_params(), "d")
    sample, tuning = len(data.train.docs), len(data.validation.docs)
    summary = json.loads(Path("reports/d/validation/summary.json").read_text())
    assert summary["splits"]["train"]["rows"] == len(train.frame) > 3 * sample

    # An epoch has each training row once, and each of its parts has both labels, though the file is sorted.
    numbers = {text: number for number, text in enumerate(train.texts())}

    def encode(part, share):
        found = np.array([numbers[text] for text in (*part.texts, *(data.train.texts[k] for k in share))])
        assert part.targets.any(axis=0).all()
        return Shuffled(np.array([found]).T.__getitem__, train.targets()[found].astype(np.float32), 1)

    batches = Spilled(data.stream, sample, encode, seed=0)
    assert data.stream.parts > 2
    assert len(batches) == len(numbers)
    assert Counter(int(inputs[0]) for inputs, _ in batches) == Counter(numbers.values())

    linear, fast, lstm = (modsift.load(f"models/d/{name}") for name in ("linear", "fast", "lstm"))
    assert linear.labels_read == sample + tuning
    for model in (fast, lstm):
        assert model.labels_read == len(train.frame) + tuning
        assert model.predict([text for text, _ in (rows[-1], rows[0])]) == ["flagged", "ok"]
    assert lstm.manifest.training["steps"] >= len(train.frame) / math.ceil(sample / MIN_STEPS_PER_EPOCH)
    page = Path("reports/d/report.html").read_text()
    assert f"{sample:,} of the {len(train.frame):,} train rows" in page
    assert "The linear family holds its rows in memory" in page
    assert "The fast family holds" not in page

    # The gate must know every text that a model could read, or it would judge on some of them.
    assert submit(load_params(), "d", "abc").action == "promoted"
    registry = ModelRegistry("d")
    profile = Profile.from_bytes(registry.file(registry.index().versions[0], FILE))
    assert profile.fitted_on(train).all()
    assert not profile.fitted_on(every.labelled("gate")).any()
    assert profile.drift(fast, every).new_rows == 0
