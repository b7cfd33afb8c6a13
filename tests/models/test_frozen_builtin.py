"""frozen with its defaults: the built-in model's encoder and scores, and the English lexicon."""

from random import Random

import numpy as np
import pandas as pd
import pytest

import modsift
from helpers import ROOT, SAMPLE, fit, toy, trained
from modsift.encoders.encoder import Encoder
from modsift.encoders.pieces import Reader
from modsift.models.frozen.english import english_lexicon, fit_english
from modsift.text.respelling import KINDS, respell
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser

pytestmark = pytest.mark.usefixtures("by_default")
COMMENTS = pd.read_csv(SAMPLE)
ENGLISH, PORTUGUESE = (COMMENTS[COMMENTS["language"] == each] for each in ("en", "pt"))


def test_one_pass_and_one_copy_of_the_encoder_give_the_vectors_and_the_scores(tmp_path, monkeypatch):
    model, texts = modsift.train(ENGLISH[:40], positive="rude"), ["yuo aer a complte idoit", "Thanks!"]
    assert model.started_from[0] == "builtin"
    model.save(tmp_path / "model")
    assert sum(each.stat().st_size for each in (tmp_path / "model").iterdir()) < 55e6
    loaded = modsift.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))

    passes, mean = [], Encoder.mean
    monkeypatch.setattr(Encoder, "mean", lambda self, docs: passes.append(docs) or mean(self, docs))
    loaded.predict_proba(texts)
    assert passes == [["you are a complete idiot", "thanks!"]]


def test_another_encoder_has_the_built_in_model_as_its_prior():
    model = fit("frozen", prior="auto")
    assert [each.labels[0] for each in model.classifier.members()] == ["toxicity"]
    assert "builtin" in model.started_from


def test_a_trained_transformer_is_an_encoder_and_a_prior_at_once(tmp_path):
    trained("transformer").save(tmp_path / "tuned")
    model = fit("frozen", encoder=str(tmp_path / "tuned"), prior="auto")
    texts, targets = toy("binary", 100, 5)
    assert not model.classifier.members()
    assert (model.decide(model.predict_proba(texts)) == targets).mean() > 0.95


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (str(ROOT / "tests/stored/format-4/transformer"), "scores, but no vectors"),
        (str(ROOT / "tests/stored/format-4/linear"), "is a linear model"),
        ("./bultin", "There is no folder"),
    ],
)
def test_what_is_no_encoder_is_refused(encoder, message):
    with pytest.raises(modsift.ModsiftError, match=message):
        fit("frozen", encoder=encoder)


def reader(texts, language="en", **settings):
    tokeniser = Tokeniser.fit(TextSettings(**settings), language, list(texts))
    return Reader(Reader.like(tokeniser).lexicon, english_lexicon(tokeniser))


def test_a_few_english_rows_are_enough_to_correct_typos():
    texts, random = ENGLISH["text"][20:].tolist(), Random(0)
    typos, read = [respell(text, KINDS["typos"], 1, random) for text in texts], reader(ENGLISH["text"][:20])

    def share_right(found):
        pairs = zip(" ".join(found).split(), " ".join(Reader()(texts)).split(), strict=True)
        return np.mean([one == other for one, other in pairs])

    assert share_right(Reader()(typos)) < 0.4
    assert share_right(read(typos)) > 0.8
    assert share_right(read(texts)) > 0.99


def test_other_languages_and_jargon_are_not_taken_for_typos():
    jargon = "purl skein ssk"
    read = reader([*ENGLISH["text"][:50], jargon, jargon])
    plain = Reader(read.lexicon)
    assert read([jargon]) == [jargon]
    texts = PORTUGUESE["text"].tolist()
    assert np.mean(np.not_equal(read.english.restore(texts), texts)) > 0.2
    assert np.mean(np.not_equal(read(texts), plain(texts))) < 0.03


def test_only_an_english_dataset_that_corrects_typos_gets_the_lexicon():
    assert reader(ENGLISH["text"]).english
    assert not reader(ENGLISH["text"], "en,pt").english
    assert not reader(ENGLISH["text"], correct_typos=False).english
    assert not reader(PORTUGUESE["text"]).english


def test_the_lexicon_keeps_what_several_corpora_share_and_no_mention():
    shared = ["good soup @marple #poirot u/hastings"] * 2
    found = fit_english([shared, shared, [*shared, "good japp", "good japp"]])
    assert found == {"counts": {"good": 8, "soup": 6}, "pairs": {"good": {"soup": 6}}}
