"""Models that start from a compact bundle, such as the built-in one."""

import shutil

import numpy as np
import pytest
import torch

import modsift
from helpers import fit, toy, toy_accuracy, toy_data, trained, unigram_encoder
from modsift import ModsiftError
from modsift.core.builtin import bundle_path
from modsift.encoders.encoder import Encoder
from modsift.encoders.networks import WithHead, open_compact
from modsift.models.transformer.model import CompactSettings, Settings

TEXTS = toy("binary", 20, 5)[0]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start") / "compact"
    trained("compact").save(folder)
    return str(folder)


@pytest.mark.parametrize("is_built_in", [False, True])
def test_the_restored_network_gives_the_outputs_of_the_stored_one(start, is_built_in):
    name = "builtin" if is_built_in else start
    encoder, pieces, restored = open_compact(name, 128)
    weight, bias = restored.head()
    network = WithHead(encoder, len(bias))
    network.head.load_state_dict({"weight": weight, "bias": bias})
    with torch.no_grad():
        found = np.vstack([network(torch.tensor([ids])) for ids in pieces.first_parts(TEXTS)])
    stored = Encoder.load(bundle_path(name)).mean(TEXTS)
    assert np.abs(found - stored)[:, 0].mean() < 0.2
    assert np.abs(found - stored)[:, len(bias) :].mean() < 0.1 * stored[:, len(bias) :].std()


def test_it_reads_and_stores_as_its_start_does_and_outlives_it(start, tmp_path):
    copy = shutil.copytree(start, tmp_path / "start")
    model = fit("transformer", toy_data("multilabel"), encoder=str(copy), max_tokens=32)
    model.save(tmp_path / "model")
    assert model.started_from == [str(copy), unigram_encoder()]
    assert (tmp_path / "model/embeddings.npz").read_bytes() == (copy / "embeddings.npz").read_bytes()
    shutil.rmtree(copy)
    loaded = modsift.load(tmp_path / "model")
    assert loaded.classifier.reader
    assert loaded.classifier.encoder.pieces.longest == 32
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
    assert toy_accuracy(loaded) > 0.9


def test_a_transformer_starts_from_the_built_in_model_and_a_compact_one_does_not():
    assert (Settings().watch(), Settings().reads_text) == ("builtin", True)
    assert not Settings(encoder=unigram_encoder()).reads_text
    assert CompactSettings().watch() is None


def test_the_head_begins_with_what_its_start_knows(start):
    model = fit("transformer", encoder=start, learning_rate=1e-9, epochs=1, tune_embeddings=True)
    assert toy_accuracy(model) > 0.9
    assert model.classifier.encoder.embeddings is None


@pytest.mark.parametrize("family", ["compact", "static", "lgc"])
def test_every_family_with_an_encoder_takes_it(start, family):
    model = fit(family, encoder=start)
    assert start in model.started_from
    assert toy_accuracy(model) > 0.8


def test_another_bundle_and_a_damaged_one_are_refused(start, tmp_path):
    trained("linear").save(tmp_path / "linear")
    with pytest.raises(ModsiftError, match="family linear, which cannot be the encoder"):
        fit("transformer", encoder=str(tmp_path / "linear"))
    (shutil.copytree(start, tmp_path / "damaged") / "embeddings.npz").unlink()
    with pytest.raises(ModsiftError, match=r"embeddings\.npz is missing"):
        fit("transformer", encoder=str(tmp_path / "damaged"))
