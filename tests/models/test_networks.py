"""`cnn-gru` and `hgat` score without torch what they learned with it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from helpers import toy_data
from modsift.models.graph.hgat import Classifier, Settings, strongest
from modsift.models.graph.hgat_training import new_network
from modsift.models.recurrent.model import CnnGruSettings
from modsift.models.recurrent.networks import CnnGruNetwork


@pytest.mark.parametrize(("window", "pool"), [(4, 4), (3, 2), (1, 1)])
def test_the_cnn_gru_export_equals_each_text_on_its_own(window, pool):
    torch.manual_seed(0)
    chosen = CnnGruSettings(filters=5, hidden=3, window=window, pool=pool)
    model = CnnGruNetwork(chosen, tokens=9, dimensions=4, labels=2).eval()
    ids, lengths = torch.randint(10, (9, 5, 2)), torch.tensor([9, 8, 5, 4, 1])
    with torch.no_grad():
        alone = torch.cat([model(ids[:n, [k]], lengths[[k]]) for k, n in enumerate(lengths)])
        torch.testing.assert_close(model(ids, lengths), alone)
    exported = model.to_onnx()
    np.testing.assert_allclose(exported(ids.numpy(), lengths.numpy()), alone, atol=1e-5)
    for k, n in enumerate(lengths):  # some are shorter than the window and the pool
        np.testing.assert_allclose(
            exported(ids[:n, [k]].numpy(), lengths[[k]].numpy()), alone[[k]], atol=1e-5
        )


@pytest.mark.parametrize("skip", [False, True])
def test_hgat_scores_a_new_text_as_the_whole_graph_does(skip):
    data, chosen = toy_data("multiclass"), Settings(topics=4, hidden=6, skip=skip)
    data = replace(data, train=data.train.take(np.arange(100)))
    model, arrays = new_network(chosen, data)
    with torch.no_grad():
        for weight in model.parameters():
            weight.normal_()
        expected = model.eval()(len(data.train.docs) + len(data.unlabelled) + torch.arange(120))
    classifier = Classifier(chosen, data.space, data.vectors().vocabulary, arrays | model.tables())
    np.testing.assert_allclose(classifier.logits(data.validation.docs), expected, atol=1e-4)
    pairs = {tuple(pair) for pair in model.kinds[model.edges].T.tolist()}
    assert pairs == {(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (2, 2)}


def test_the_strongest_columns():
    matrix = csr_array([[0, 3, 1, 2], [0, 0, 0, 0], [5, 0, 0, 0]])
    assert strongest(matrix, 2).tolist() == [[1, 3], [-1, -1], [0, -1]]
