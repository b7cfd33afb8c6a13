"""ONNX files agree with the networks that they come from."""

import numpy as np
import onnx
import pytest
import torch

import modsift
from helpers import SPACES, fit, toy, trained
from modsift.models.recurrent.model import LstmSettings
from modsift.models.recurrent.networks import LstmNetwork


@pytest.mark.parametrize("pooling", ["max", "mean"])
@pytest.mark.parametrize(("layers", "bidirectional", "stem"), [(1, True, 4), (2, True, 0), (2, False, 4)])
def test_the_lstm_equals_its_torch_network(layers, bidirectional, stem, pooling):
    torch.manual_seed(0)
    settings = LstmSettings(layers=layers, bidirectional=bidirectional, stem=stem, pooling=pooling, hidden=5)
    network = LstmNetwork(settings, tokens=9, dimensions=4, labels=3).eval()
    onnx.checker.check_model((exported := network.to_onnx()).content, full_check=True)
    ids, lengths = torch.randint(10, (7, 3, 1 + bool(stem))), torch.tensor([7, 4, 1])
    np.testing.assert_allclose(
        exported(ids.numpy(), lengths.numpy()), network(ids, lengths).detach(), atol=1e-5
    )


@pytest.mark.parametrize("family", ["lstm", "gcn"])
@pytest.mark.parametrize("task", SPACES)
def test_an_export_scores_as_the_original(family, task, cli, tmp_path):
    model, texts = trained(family, task), [*toy(task, 50, 5)[0], "", "unheard of", "fool " * 500]
    model.save(tmp_path / "original")
    assert "model.onnx" in cli("export", tmp_path / "original", "-o", tmp_path / "copy")
    copy = modsift.load(tmp_path / "copy")
    for some in (texts, [""]):
        np.testing.assert_allclose(copy.predict_proba(some), model.predict_proba(some), atol=1e-4)


def test_the_export_of_the_published_gcn_scores_as_the_original():
    model, texts = fit("gcn", edge_weight="tfidf", normalisation="symmetric"), [*toy("binary", 50, 5)[0], ""]
    exported = model.exported()
    onnx.checker.check_model(exported.classifier.network.content, full_check=True)
    np.testing.assert_allclose(exported.predict_proba(texts), model.predict_proba(texts), atol=1e-4)
