from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from helpers import fit, toy_accuracy, toy_data
from modsift import ModsiftError
from modsift.models.nn.training import MovingAverage, TrainingModule
from modsift.models.recurrent.model import LstmSettings
from modsift.models.recurrent.networks import Embedding, LstmNetwork, max_over_time
from modsift.models.settings import Compute
from modsift.text.vocabulary import MAX_BATCH_TOKENS, Sequences, Vocabulary


def test_the_network_equals_a_packed_bidirectional_lstm():
    torch.manual_seed(0)
    network = LstmNetwork(
        LstmSettings(layers=2, hidden=5, pooling="mean"), tokens=9, dimensions=4, labels=2
    ).eval()
    reference = torch.nn.LSTM(4, 5, num_layers=2, bidirectional=True)
    for layers, suffix in ((network.forwards, ""), (network.backwards, "_reverse")):
        for number, layer in enumerate(layers):
            for name, value in layer.named_parameters():
                getattr(reference, f"{name[:-1]}{number}{suffix}").data = value.data
    ids, lengths = torch.randint(10, (6, 3, 1)), torch.tensor([6, 4, 1])
    states, _ = pad_packed_sequence(
        reference(pack_padded_sequence(network.embedding(ids[..., 0]), lengths))[0]
    )
    torch.testing.assert_close(network(ids, lengths), network.head(states.sum(dim=0) / lengths[:, None]))


@pytest.mark.parametrize("shape", [(7, 3, 20), (1, 1, 1), (1, 4, 2), (5, 1, 2)])
def test_the_maximum_over_time_has_the_gradient_of_torch_even_with_ties(shape):
    torch.manual_seed(0)
    states, slopes = torch.randint(3, shape).float().requires_grad_(), torch.randn(shape[1:])
    found, expected = max_over_time(states), states.max(dim=0).values
    assert torch.equal(found, expected)
    assert torch.equal(*(torch.autograd.grad(each, states, slopes)[0] for each in (found, expected)))


def test_the_embedding_has_the_gradient_of_torch():
    torch.manual_seed(0)
    table, ids, slopes = Embedding(10, 4), torch.randint(9, (6, 3, 2)), torch.randn(6, 3, 2, 4)
    found, expected = table(ids), torch.nn.functional.embedding(ids, table.weight)
    assert torch.equal(found, expected)
    gradients = (torch.autograd.grad(each, table.weight, slopes)[0] for each in (found, expected))
    torch.testing.assert_close(*gradients)


def test_buckets_hold_each_row_once_with_little_padding():
    lengths = [*np.random.default_rng(0).integers(1, 40, 2000), 2 * MAX_BATCH_TOKENS]
    sequences = Sequences.of_words([["a"] * length for length in lengths], Vocabulary(["a"]), 0)
    buckets = list(sequences.buckets(32, np.random.default_rng(0)))
    assert sorted(np.concatenate(buckets)) == list(range(len(lengths)))
    assert sum(sequences.padded(rows)[0].size for rows in buckets) < 1.03 * sum(lengths)


@pytest.mark.parametrize(
    ("embeddings", "layers", "bidirectional"), [("frozen", 2, True), ("learned", 1, False)]
)
def test_the_options_of_the_thesis_learn(embeddings, layers, bidirectional):
    model = fit(
        "lstm",
        embeddings=embeddings,
        layers=layers,
        bidirectional=bidirectional,
        pooling="mean",
        stem=0,
        embedding_dropout=0,
        epochs=10,
        patience=0,
    )
    assert model.manifest.training["steps"] == model.manifest.training["kept_step"] == 100
    assert toy_accuracy(model) > 0.95


def test_early_stopping_keeps_the_best_weights():
    data = toy_data()
    # Learning the training rows can only raise the loss on opposite labels.
    data = replace(data, validation=replace(data.validation, targets=~data.validation.targets))
    stopped, first = fit("lstm", data, patience=2), fit("lstm", data, epochs=1)
    assert (stopped.manifest.training["kept_step"], stopped.manifest.training["steps"]) == (10, 30)
    np.testing.assert_allclose(stopped.predict_proba(["a fool"]), first.predict_proba(["a fool"]))


def test_full_balance_gives_each_class_the_same_weight():
    data = toy_data("multiclass")
    module = TrainingModule(torch.nn.Identity(), LstmSettings(class_balance=1), data, 1)
    np.testing.assert_allclose(module.weight.numpy() * data.train.targets.mean(axis=0), 1 / 3, rtol=1e-5)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_not_passed_over():
    with pytest.raises(ModsiftError, match="finds no GPU"):
        fit("lstm", replace(toy_data(), compute=Compute(accelerator="cuda")))


def test_the_average_of_the_weights_is_plain_at_first_and_then_exponential():
    network, found = torch.nn.Linear(1, 1, bias=False), []
    average = MovingAverage(network, steps=3)
    for value in (3, 6, 9, 12):
        torch.nn.init.constant_(network.weight, value)
        average.update()
        found.append(average.module.weight.item())
    assert found == pytest.approx([3, 4.5, 6, 8])
