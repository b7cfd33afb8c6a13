"""frozen with its defaults: the built-in model's encoder and scores, and the English lexicon."""

from functools import cache
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import modsift
from helpers import ROOT, SAMPLE, fit, toy, trained
from modsift.encoders.encoder import Encoder
from modsift.encoders.frozen_encoder import vector_cache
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


@pytest.mark.parametrize("family", ["frozen", "linear"])
def test_a_bundle_holds_no_word_or_piece_of_one_that_only_one_comment_has(family, tmp_path):
    secret = "my quixwyzzle lives at 48213 quixwyzzle lane, zqvork zqvork zqvork"
    texts = [secret, "the fjumbrel is fine", "a fjumbrel again", *ENGLISH["text"][:60]]
    rows = {"text": texts, "label": ["rude", "ok", "ok", *ENGLISH["label"][:60]]}
    rows["split"] = ["train"] * 43 + ["validation", "test"] * 10
    modsift.train(rows, positive="rude", split="split", model=family).save(tmp_path / "model")
    stored = "".join(each.read_text() for each in (tmp_path / "model").glob("*.json"))
    assert "fjumbrel" in stored
    assert not [piece for piece in ("quixw", "wyzz", "48213", "zqv") if piece in stored]


def test_comments_that_share_no_word_still_train():
    rows = {"text": [chr(0x4E00 + n) for n in range(12)], "label": ["ok", "rude"] * 6}
    assert np.isfinite(modsift.train(rows, positive="rude").predict_proba(["thanks", "一"])).all()


@pytest.fixture(scope="module")
def _remembering(tmp_path_factory):
    """Each text of the sample is encoded once."""
    with vector_cache(tmp_path_factory.mktemp("vectors")):
        yield


@cache
def toxicity():
    return pd.Series(modsift.load("builtin").predict_proba(COMMENTS["text"])[:, 0])


def drawn(rude, fine, seed=0):
    """Return some rows of the sample, and the others."""
    kinds = {"rude": rude, "ok": fine}
    rows = pd.concat(COMMENTS[COMMENTS["label"] == k].sample(n, random_state=seed) for k, n in kinds.items())
    return rows[["text", "label"]], COMMENTS.drop(rows.index)


def loss_against_builtin(model, label, rest):
    """Return by how much the model's AUROC for rude comments is lower."""
    scores, rude = model.predict_proba(rest["text"])[:, model.labels.index(label)], rest["label"] == "rude"
    return roc_auc_score(rude, toxicity()[rest.index]) - roc_auc_score(rude, scores)


@pytest.mark.usefixtures("_remembering")
@pytest.mark.parametrize(("rude", "fine", "seed"), [(5, 5, 0), (5, 5, 1), (10, 10, 2), (6, 194, 3)])
def test_few_labels_do_not_make_it_worse_than_the_built_in_model(rude, fine, seed):
    rows, rest = drawn(rude, fine, seed)
    model = modsift.train(rows, positive="rude")
    assert loss_against_builtin(model, "flagged", rest) < 0.01
    actions = pd.Series(model.actions(rest["text"]), rest.index)
    assert "remove" not in set(actions)
    assert (actions[rest["label"] == "ok"] == "allow").mean() > 0.8
    assert (actions[rest["label"] == "rude"] == "review").mean() > 0.5


@pytest.mark.usefixtures("_remembering")
def test_the_harmless_class_may_come_second():
    rows, rest = drawn(5, 5)
    model = modsift.train(rows.replace({"label": {"rude": "first", "ok": "second"}}), harmless="second")
    assert model.labels == ["first", "second"]
    assert loss_against_builtin(model, "first", rest) < 0.01


@pytest.mark.usefixtures("_remembering")
@pytest.mark.filterwarnings("ignore:The marker")
@pytest.mark.parametrize("options", [{"label": "kind", "harmless": "ok"}, {"label": ["rude", "spam"]}])
def test_one_label_starts_from_it_while_another_learns_a_rule_that_is_not_about_abuse(options):
    (rows, rest), offer = drawn(8, 16), " Use my discount code at www.shop.example"
    rows = rows.assign(rude=rows["label"] == "rude", spam=np.arange(len(rows)) >= 16)
    rows = rows.assign(kind=rows["label"].mask(rows["spam"], "spam")).drop(columns="label")
    rows.loc[rows["spam"], "text"] += offer
    model = modsift.train(rows, **options)
    assert loss_against_builtin(model, "rude", rest) < 0.01
    texts = [*rest["text"][:60], *(rest["text"][60:80] + offer)]
    scores = model.predict_proba(texts)[:, model.labels.index("spam")]
    assert roc_auc_score(np.arange(80) >= 60, scores) > 0.9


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
