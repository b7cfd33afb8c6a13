import numpy as np
import onnx
import pytest
import torch
from transformers import AutoModel, AutoTokenizer, DistilBertConfig, RobertaConfig

from designs import classifier
from helpers import fit, small_encoder, toy, toy_accuracy, toy_data, trained
from modsift import ModsiftError
from modsift.encoders.conversion import convert, convert_to_int8
from modsift.encoders.frozen_encoder import frozen_encoder
from modsift.encoders.networks import LastLayer, WithHead, open_encoder
from modsift.models.settings import Compute
from modsift.models.transformer.model import Settings
from modsift.models.transformer.training import Padded, fine_tune, with_precision
from modsift.text.vocabulary import Sequences
from modsift.workspace.params import load_params
from modsift.workspace.plan import plan

DOCS = [text.split() for text in toy("binary", 60, 4)[0]]


@pytest.fixture(scope="module", params=["distilbert", "roberta"])
def deep(request, tmp_path_factory):
    """A folder with an encoder of three layers, of another design than BERT's."""
    folder, tokeniser = tmp_path_factory.mktemp("deep"), AutoTokenizer.from_pretrained(small_encoder())
    sizes = {
        "vocab_size": len(tokeniser),
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "pad_token_id": 0,
    }
    config = {
        "distilbert": DistilBertConfig(dim=16, hidden_dim=16, **sizes),
        "roberta": RobertaConfig(hidden_size=16, intermediate_size=16, **sizes),
    }[request.param]
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    return str(folder)


@torch.no_grad()
def as_in_training(network, pieces, docs):
    ids, lengths = pieces.flat(docs)
    batch = Sequences(ids[:, None], lengths).padded(np.arange(len(docs)))
    return Padded(network)(*map(torch.from_numpy, batch)).numpy()


def test_the_export_equals_the_padded_network(deep):
    encoder, pieces = open_encoder(deep, 64, layers=2)
    network = WithHead(encoder, 3)
    expected = as_in_training(network, pieces, DOCS)
    np.testing.assert_allclose(convert(deep, network, pieces).mean(DOCS)[:, :3], expected, atol=1e-5)


@pytest.mark.parametrize("design", ["modernbert", "gpt2"])
def test_long_texts_are_exported_as_the_source_reads_them(tmp_path, design):
    """ModernBERT's window is shorter than these texts, and GPT-2 would add token types to its words."""
    source = str(classifier(tmp_path, ["a", "b"], design=design))
    texts = [" ".join(toy("binary", count, 4)[0]) for count in (1, 6, 15)]
    encoder, pieces = open_encoder(source, 128)
    with torch.no_grad():
        expected = np.vstack(
            [encoder(torch.tensor([ids]))[0].mean(dim=1) for ids in pieces.first_parts(texts)]
        )
    np.testing.assert_allclose(convert(source, LastLayer(encoder), pieces).mean(texts), expected, atol=1e-4)
    assert np.abs(frozen_encoder(source).mean(texts)[:, -16:] - expected).mean() < 0.05 * expected.std()


def test_an_export_that_differs_at_some_length_is_refused():
    class ByLength(torch.nn.Module):
        def forward(self, ids):
            return ids.float().mean(dim=1, keepdim=True) * (2 if 20 < ids.shape[1] < 40 else 1)

    with pytest.raises(ModsiftError, match="33 tokens would change"):
        convert("by length", ByLength(), open_encoder(small_encoder(), 128)[1])


def test_a_design_that_cannot_be_exported_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.delattr("modsift.models.transformer.training.train_network")
    with pytest.raises(ModsiftError, match="cannot be converted"):
        fit("transformer", encoder=str(classifier(tmp_path, ["a", "b"], design="longformer")))


def test_frozen_layers_stay_as_they_were(deep):
    network = fine_tune(Settings(encoder=deep, frozen_layers=2, epochs=1), toy_data())[0]
    before = open_encoder(deep, 64)[0].state_dict()
    changed = [name for name, value in network.encoder.state_dict().items() if not value.equal(before[name])]
    assert changed
    assert all("layer.2." in name for name in changed)


def test_reverting_takes_back_a_share_of_what_the_encoder_learned(deep):
    start = open_encoder(deep, 64)[0].state_dict()
    tuned, reverted = (
        fine_tune(Settings(encoder=deep, epochs=1, revert=share), toy_data()).network for share in (0, 0.25)
    )
    assert reverted.head.weight.equal(tuned.head.weight)
    moved = {name: value - start[name] for name, value in tuned.encoder.state_dict().items()}
    assert max(each.abs().max() for each in moved.values()) > 1e-4
    for name, value in reverted.encoder.state_dict().items():
        np.testing.assert_allclose(value - start[name], 0.75 * moved[name], atol=1e-6)


@pytest.mark.parametrize(
    ("asked", "native", "used"),
    [("auto", True, "bf16-mixed"), ("auto", False, "auto"), ("32-true", True, "32-true")],
)
def test_bfloat16_is_chosen_only_where_the_processor_has_it(monkeypatch, asked, native, used):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert with_precision(Compute(accelerator="cpu", precision=asked)).precision == used


def test_int8_survives_a_channel_that_dwarfs_the_rest():
    encoder, pieces = open_encoder(small_encoder(), 64)
    with torch.no_grad():
        encoder.embeddings.LayerNorm.weight[0] *= 1000
        for name in ("query", "key", "value"):
            getattr(encoder.encoder.layer[0].attention.self, name).weight[:, 0] /= 1000
    exact = convert("spiky", LastLayer(encoder), pieces)
    rounded = convert_to_int8("spiky", LastLayer(encoder), pieces, toy_data().train.docs)
    rest = exact.mean(DOCS)[:, 1:]
    assert np.abs(rounded.mean(DOCS)[:, 1:] - rest).mean() < 0.02 * rest.std()
    assert len(rounded.network.content) < 0.5 * len(exact.network.content)


def test_no_scale_is_measured_while_scoring_and_the_loss_is_recorded():
    model = trained("transformer")
    graph = onnx.load_from_string(model.classifier.encoder.network.content).graph
    operators = {node.op_type for node in graph.node}
    assert {"MatMulIntegerToFloat", "MultiHeadAttention"} <= operators
    assert "DynamicQuantizeLinear" not in operators
    exact = fit("transformer", weights="float32")
    docs, loss = toy_data().validation.docs, model.manifest.training["quantisation"]
    change = np.abs(exact.classifier.predict_proba(docs) - model.classifier.predict_proba(docs)).mean()
    assert change > 0
    assert loss["mean_score_change"] == pytest.approx(change, abs=1e-4)
    assert f"{loss['same_decisions']:.1%} of the decisions" in model.card
    assert "quantisation" not in exact.manifest.training


@pytest.mark.parametrize("per_token", [False, True])
def test_fused_operators_give_a_text_the_same_outputs_in_any_batch(deep, per_token):
    encoder, pieces = open_encoder(deep, 64)
    rounded = convert_to_int8(deep, LastLayer(encoder), pieces, DOCS, per_token)
    operators = [node.op_type for node in onnx.load_from_string(rounded.network.content).graph.node]
    counts = [operators.count(each) for each in ("MultiHeadAttention", "QuantizeLinear", "Softmax")]
    assert counts == [3, 3 * 4, 0]
    singly = np.vstack([rounded.mean([doc]) for doc in DOCS])
    np.testing.assert_allclose(rounded.mean(DOCS), singly, rtol=0, atol=1e-6)


def test_scoring_reads_past_max_tokens():
    model = fit("transformer", max_tokens=8, epochs=1)
    polite, rude = model.predict_proba(["the new photo today " * 3 + end for end in ("soup", "fool")])[:, 1]
    assert rude > polite
    assert toy_accuracy(model) > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"layers": 2}, "layers is 2, but .* has 1"), ({"frozen_layers": 2}, "frozen_layers is 2")],
)
def test_more_layers_than_there_are(settings, message):
    with pytest.raises(ModsiftError, match=message):
        fit("transformer", **settings)


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(ModsiftError, match="Cannot load the encoder"):
        fit("transformer", encoder=str(tmp_path))


def test_dvc_watches_an_encoders_folder(cli, workspace):
    cli("dataset", "add", "d", "comments.csv", "--text", "text", "--label", "label", "--models", "linear")
    cli("model", "add", "d", "transformer", "--set", f"encoder={small_encoder()}", "--set", "epochs=1")
    assert plan(load_params())["runs"]["d-transformer"]["reads"] == small_encoder()
    for stage in ("ingest", "validate", "preprocess"):
        cli("stage", stage, "d")
    assert "trained with" in cli("stage", "train", "d-transformer")
