"""`modsift import`, on tiny classifiers with random weights."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import modsift
from designs import DESIGNS, classifier
from helpers import ADD_OPTIONS, OLD_EXPORT, build, fit, small_encoder, toy, toy_accuracy, write_rows
from modsift.encoders import conversion
from modsift.serve.live import Names
from modsift.serve.settings import ServeSettings
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit

TEXTS = [*toy("binary", 20, 4)[0], "A <b>Fool</b> &amp; a clown!\n> the soup", "the new photo " * 30]
DETOXIFY = ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]
SEVERAL = "multi_label_classification"


def own_logits(folder, texts=TEXTS):
    """Run the source on one padded batch."""
    tokeniser, network = (
        each.from_pretrained(folder) for each in (AutoTokenizer, AutoModelForSequenceClassification)
    )
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    network.config.pad_token_id = tokeniser.pad_token_id
    if network.config.model_type == "xlnet":  # it reads the last position
        tokeniser.padding_side = "left"
    with torch.no_grad():
        inputs = tokeniser(texts, padding=True, return_tensors="pt", return_token_type_ids=False)
        return network(**inputs).logits


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = classifier(tmp_path_factory.mktemp("source"), DETOXIFY, SEVERAL)
    (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    return folder


@pytest.fixture(scope="module")
def bundle(source, tmp_path_factory):
    modsift.import_model(source).save(folder := tmp_path_factory.mktemp("bundle"))
    return folder


@pytest.mark.parametrize("design", [each for each in DESIGNS if each != "longformer"])
def test_exact_scores_are_the_sources_own(cli, tmp_path, design):
    source = classifier(tmp_path / "source", ["spam", "ham", "abuse"], design=design)
    printed = cli("import", source, "-o", tmp_path / "model", "--exact")
    model, expected = modsift.load(tmp_path / "model"), own_logits(source).softmax(dim=1)
    assert expected.std(dim=0).min() > 0.005
    np.testing.assert_allclose(model.predict_proba(TEXTS), expected, atol=1e-4)
    assert model.predict(TEXTS) == [model.labels[k] for k in expected.argmax(dim=1)]
    assert "Harmless class: ham" in printed
    assert "Licence: not stated" in printed


def test_int8_scores_are_close_and_the_labels_are_perspectives(source, bundle):
    model, expected = modsift.load(bundle), own_logits(source).sigmoid().numpy()
    assert 0 < np.abs(model.predict_proba(TEXTS[:20]) - expected[:20]).mean() < 0.03
    assert list(Names.of(model, ServeSettings()).attributes) == [
        *("TOXICITY", "SEVERE_TOXICITY", "PROFANITY", "THREAT", "INSULT", "IDENTITY_ATTACK")
    ]
    assert "apache" in model.card
    assert "remove" not in model.actions(TEXTS)
    assert model.judge(["Спасибо за фотографию"]).reasons() == ["unreadable"]


def test_an_int8_score_does_not_depend_on_the_batch(bundle):
    model = modsift.load(bundle)
    alone = np.vstack([model.predict_proba([text]) for text in TEXTS])
    np.testing.assert_allclose(model.predict_proba(TEXTS), alone, atol=1e-6)


def test_it_scores_without_torch(bundle):
    program = (
        "import sys, modsift; modsift.load(sys.argv[1]).predict(['a fool']); "
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, bundle], check=True)


def test_the_harmless_class_may_be_the_second(tmp_path):
    model = modsift.import_model(classifier(tmp_path, ["NEGATIVE", "POSITIVE"]), harmless="POSITIVE")
    negative = model.predict_proba(TEXTS)[:, 0] >= 0.5
    assert model.predict(TEXTS) == ["NEGATIVE" if each else "POSITIVE" for each in negative]
    assert model.actions(TEXTS[:20]) == ["review" if each else "allow" for each in negative[:20]]


@pytest.mark.parametrize(
    ("labels", "bias", "action"),
    [(["toxic", "other"], [2, -2], "review"), (["HATE", "NOT"], [-2, 2], "allow")],
)
def test_harm_in_the_first_column_acts_and_answers_for_toxicity(tmp_path, labels, bias, action):
    model = modsift.import_model(classifier(tmp_path, labels, None, bias=bias))
    assert set(model.actions(TEXTS)) == {action}
    names = Names.of(model, ServeSettings())
    assert (names.attributes["TOXICITY"], names.harmful) == ([0], [0])
    assert [1] not in names.categories.values()


def test_only_labels_that_are_harm_act(cli, tmp_path):
    source = classifier(tmp_path / "source", ["non-toxic", "insult", "muslim"], SEVERAL, bias=[4, -4, 4])
    printed = cli("import", source, "-o", tmp_path / "model")
    assert "Labels that call for action: insult." in printed
    assert "Labels that are only scored: non-toxic, muslim." in printed
    verdicts = modsift.load(tmp_path / "model").judge(["a new photo"])
    assert (verdicts.actions(), verdicts.labels) == (["allow"], [""])
    assert verdicts.scores.round().tolist() == [[1, 0, 1]]

    cli("import", source, "-o", tmp_path / "chosen", "--harmful", "non-toxic", "--harmful", "insult")
    assert modsift.load(tmp_path / "chosen").actions(["a new photo"]) == ["review"]


def test_several_harmless_classes_are_one_label(tmp_path):
    source = classifier(tmp_path / "source", ["neutral", "negative", "positive"])
    modsift.import_model(source, harmful=["negative"], exact=True).save(tmp_path / "model")
    model, own = modsift.load(tmp_path / "model"), own_logits(source).softmax(dim=1).numpy()
    assert model.labels == ["neutral or positive", "negative"]
    np.testing.assert_allclose(model.predict_proba(TEXTS), np.c_[1 - own[:, 1], own[:, 1]], atol=1e-4)


def test_a_sigmoid_model_that_does_not_say_so_keeps_its_low_scores(cli, tmp_path):
    source = classifier(tmp_path / "source", ["toxic", "threat", "insult"], None, bias=[-4, -7, -7])
    assert "Scores: sigmoid" in cli("import", source, "-o", tmp_path / "model", "--exact")
    scores = modsift.load(tmp_path / "model").predict_proba(TEXTS)
    np.testing.assert_allclose(scores, own_logits(source).sigmoid(), atol=1e-4)


def test_a_harmful_part_is_not_diluted_by_a_harmless_one(tmp_path):
    source = classifier(tmp_path, ["toxic", "other"])
    model, parts = modsift.import_model(source, exact=True), ["idiot " * 126, "photo " * 126]
    alone = model.predict_proba(parts)[:, 0]
    assert np.ptp(alone) > 0.02
    assert model.classifier.predict_proba(["".join(parts)])[0, 0] == pytest.approx(alone.max())


def test_weights_stay_float32_if_int8_would_spoil_the_scores(source, monkeypatch):
    quantise = conversion.quantise

    def spoilt(content, samples, whole, per_token):
        return quantise(content, samples, {name: -table for name, table in whole.items()}, per_token)

    monkeypatch.setattr(conversion, "quantise", spoilt)
    model = modsift.import_model(source)
    assert model.manifest.settings["weights"] == "float32"
    np.testing.assert_allclose(model.predict_proba(TEXTS[:20]), own_logits(source)[:20].sigmoid(), atol=1e-4)


def no_tokeniser(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()


def cut_short(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:3000])


def no_pickle(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")


def not_numbers(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(weights | {"classifier.bias": torch.full((2,), torch.nan)}, folder / "model.safetensors")


def broken_tokeniser(folder):
    (folder / "tokenizer.json").write_text("{}")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (no_tokeniser, "lacks its tokeniser"),
        (broken_tokeniser, "undamaged"),
        (cut_short, "undamaged"),
        (no_pickle, "undamaged"),
        (not_numbers, "are damaged"),
    ],
)
def test_a_damaged_folder_is_refused(cli, tmp_path, damage, message):
    damage(source := classifier(tmp_path / "source", ["ok", "toxic"]))
    assert message in cli("import", source, "-o", tmp_path / "model", fails=True)


def test_what_cannot_be_imported_is_refused_and_writes_nothing(cli, tmp_path):
    typed = classifier(tmp_path / "typed", ["ok", "toxic"], design="gpt2", vocab_size=400)
    no_tokeniser(typed)  # BERT's gives token types, which GPT-2 adds to its words and an export does not
    AutoTokenizer.from_pretrained(small_encoder()).save_pretrained(typed)
    for source, message in [
        (small_encoder(), "not a trained text classifier"),
        (classifier(tmp_path / "regression", ["stars"], "regression"), "predicts a number"),
        (classifier(tmp_path / "unnamed", ["LABEL_0", "LABEL_1"]), "--harmless"),
        (classifier(tmp_path / "long", ["ok", "toxic"], design="longformer"), "cannot be converted"),
        (typed, "its scores would change"),
        (tmp_path / "missing", "There is no folder"),
    ]:
        assert message in cli("import", source, "-o", tmp_path / "model", "--exact", fails=True)
    assert not (tmp_path / "model").exists()


def test_it_is_fine_tuned_from_its_source(source, bundle):
    model = fit("transformer", encoder=str(bundle), epochs=4)  # after two, the seed decides
    assert toy_accuracy(model) > 0.9
    assert model.started_from == [str(source)]


def test_it_is_registered_checked_and_teaches(cli, workspace, source, bundle):
    assert "promoted" in cli("registry", "submit", "d", "--model", bundle)
    assert modsift.load("d@live").labels == modsift.load(bundle).labels

    write_rows("d.csv", [["text", "label"], *OLD_EXPORT])
    cli("dataset", "add", "d", "d.csv", *ADD_OPTIONS)
    cli("model", "add", "d", "transfer", "--set", f"source={bundle}")
    cli("model", "add", "d", "fast", "--set", "teachers=[transfer]", "--set", "epochs=1")
    cli("check", "add", "own", "d.csv", *ADD_OPTIONS[:-2], "--model", bundle)
    build(cli)
    assert "scored" in cli("stage", "check", "bundle-own")
    student = modsift.load("models/d/fast")
    assert student.manifest.training["teachers"] == ["transfer"]
    assert str(source) in student.started_from

    assert submit(load_params(), "d", None).action == "promoted"
    assert modsift.load("d@live").labels == ["ok", "flagged"]
