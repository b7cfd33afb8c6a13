"""`modsift import`, on tiny classifiers with random weights."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BertConfig,
    DistilBertConfig,
    RobertaConfig,
)

import modsift
from helpers import ADD_OPTIONS, OLD_EXPORT, build, fit, small_encoder, toy, toy_accuracy, write_rows
from modsift.serve.names import Names
from modsift.serve.settings import ServeSettings
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit

TEXTS = [*toy("binary", 20, 4)[0], "A <b>Fool</b> &amp; a clown!\n> the soup", "the new photo " * 30]
DETOXIFY = ["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"]
DESIGNS = {
    "bert": lambda **sizes: BertConfig(hidden_size=16, intermediate_size=16, **sizes),
    "roberta": lambda **sizes: RobertaConfig(hidden_size=16, intermediate_size=16, **sizes),
    "distilbert": lambda **sizes: DistilBertConfig(dim=16, hidden_dim=16, **sizes),
}


def classifier(folder, labels, problem=None, design="bert"):
    tokeniser = AutoTokenizer.from_pretrained(small_encoder())
    config = DESIGNS[design](
        vocab_size=len(tokeniser),
        num_hidden_layers=2,
        num_attention_heads=2,
        pad_token_id=0,
        initializer_range=0.3,
        id2label=dict(enumerate(labels)),
        problem_type=problem,
    )
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    return folder


def own_logits(folder):
    tokeniser, network = (
        each.from_pretrained(folder) for each in (AutoTokenizer, AutoModelForSequenceClassification)
    )
    with torch.no_grad():
        inputs = tokeniser(TEXTS, padding=True, return_tensors="pt", return_token_type_ids=False)
        return network(**inputs).logits


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = classifier(tmp_path_factory.mktemp("source"), DETOXIFY, "multi_label_classification")
    (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    return folder


@pytest.fixture(scope="module")
def bundle(source, tmp_path_factory):
    modsift.import_model(source).save(folder := tmp_path_factory.mktemp("bundle"))
    return folder


@pytest.mark.parametrize("design", DESIGNS)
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


def test_what_is_no_classifier_is_refused_and_writes_nothing(cli, tmp_path):
    regression = classifier(tmp_path / "regression", ["stars"], "regression")
    for source, message in [
        (small_encoder(), "not a trained text classifier"),
        (regression, "predicts a number"),
        (tmp_path / "missing", "There is no folder"),
    ]:
        assert message in cli("import", source, "-o", tmp_path / "model", fails=True)
    assert not (tmp_path / "model").exists()


def test_it_is_fine_tuned_from_its_source(source, bundle):
    model = fit("transformer", encoder=str(bundle), epochs=4)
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
