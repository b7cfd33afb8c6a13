"""Texts in which a model finds nothing to read: blank ones, and those in another script or language."""

import unicodedata
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer

import modsift
from helpers import ROOT, SAMPLE, SPACES, read_csv, trained
from modsift.bundle.band import Band
from modsift.bundle.explain import explain
from modsift.bundle.unread import MAX_UNREAD, unread_measure
from modsift.encoders.pieces import Pieces
from modsift.models.families import FAMILIES
from modsift.text.languages import Scripts, common_words, scripts_of
from modsift.text.lexicon import Lexicon

BLANK = ["", " \t\r\n", "\u200b\u2060\ufeff", "\u3164\u2800\xa0", "\0", "&nbsp; &#8203;"]
MARKUP = ["<p></p>", "<p><br>&nbsp;</p>", "[b][/b]", "<blockquote></blockquote>", "> "]
FOREIGN = ["Спасибо за фотографию", "谢谢你的照片", "شكرا على الصورة", "धन्यवाद", "&#1076;&#1086;&#1084;"]
READABLE = [
    *("a new photo", "ação", "😀", "12345", "", "¯\\_(ツ)_/¯", "ಠ_ಠ", "𝐟𝐨𝐨𝐥", "іdіоt", "ѕоυр"),
    "the old word for it is суп",
]
PORTUGUESE, GERMAN = "Não gostei muito, mas obrigado pela foto.", "Ich finde das Foto nicht schlecht."
OTHER_LANGUAGES = [PORTUGUESE, GERMAN, "Bu fotoğraf çok güzel, teşekkürler", "nao sei se voce viu isso"]
ENGLISH = [
    *("Quarterly tariffs depress exports", "lol", "die hard, man", "Rio de Janeiro"),
    "from Los Angeles to Las Vegas",
    "It has a certain je ne sais quoi, and that is why you should see it",
    "see https://example.org/de/la/que/el/por and @que @el",
]


def suspicious(model):
    """Return the model with thresholds that every score passes."""
    space, columns = model.manifest.space, len(model.manifest.band.review)
    changes = {
        "thresholds": {space.labels[k]: 1e-12 for k in space.decided},
        "band": Band(review=[1e-12] * columns, remove=[1e-12] * columns),
    }
    return replace(model, manifest=model.manifest.model_copy(update=changes))


@pytest.mark.parametrize("family", FAMILIES)
def test_blank_text_is_allowed_even_by_a_model_that_removes_all_else(family):
    verdicts = suspicious(trained(family)).judge(["a photo", *BLANK, *MARKUP])
    blanks = len(BLANK + MARKUP)
    assert verdicts.actions() == ["remove", *["allow"] * blanks]
    assert verdicts.labels == ["flagged", *["ok"] * blanks]


def test_blank_text_gets_none_of_several_labels():
    labels = "|".join(SPACES["multilabel"].labels)
    assert suspicious(trained("linear", "multilabel")).predict(["a photo", " "]) == [labels, ""]


def test_a_lone_word_is_explained_against_no_evidence():
    model = trained("linear")
    assert explain(suspicious(model), "idiot", 1) == explain(model, "idiot", 1)


@pytest.mark.parametrize("family", ["linear", "lstm", "ensemble", "fast"])
def test_another_script_goes_to_people(family):
    verdicts = trained(family).judge(FOREIGN + READABLE)
    assert verdicts.reasons() == ["unreadable"] * len(FOREIGN) + [None] * len(READABLE)
    assert set(verdicts[: len(FOREIGN)].actions()) == {"review"}


@pytest.mark.parametrize("family", ["linear", "lstm", "gcn", "lgc"])
def test_a_bundle_with_no_lexicon_reads_the_scripts_of_its_vocabulary(family):
    model = modsift.load(ROOT / "tests/stored/format-2" / family)
    french = "Je ne suis pas sûr que cette photo soit pour vous."
    assert model.judge([FOREIGN[0], french, "a new photo"]).unreadable.tolist() == [True, True, False]


@pytest.mark.parametrize("family", ["linear", "ensemble", "fast", "transformer"])
def test_another_language_goes_to_people_and_unknown_english_does_not(family):
    verdicts = trained(family).judge(OTHER_LANGUAGES + ENGLISH)
    assert verdicts.reasons() == ["unreadable"] * len(OTHER_LANGUAGES) + [None] * len(ENGLISH)
    assert set(verdicts[: len(OTHER_LANGUAGES)].actions()) == {"review"}


def unread(texts, trained_on=(), encoder_of=()):
    """Ask a model that has a lexicon of some texts, or a byte-level encoder of some, or both."""
    classifier = SimpleNamespace(unread_share=lambda _: None)
    if encoder_of:
        tokeniser = ByteLevelBPETokenizer(add_prefix_space=True)
        tokeniser.train_from_iterator(encoder_of, min_frequency=1, show_progress=False)
        classifier = Pieces(tokeniser.to_str())
    measure = unread_measure(classifier, Lexicon.fit(trained_on) if trained_on else None, [])
    return (measure(texts) > MAX_UNREAD).tolist()


def sample(language):
    return [row["text"] for row in read_csv(SAMPLE) if row["language"] == language]


def test_a_language_is_told_however_its_accents_are_stored():
    forms = [unicodedata.normalize(form, "Você não está") for form in ("NFC", "NFD")]
    assert trained("linear").unread(forms).tolist() == [True, True]


def test_a_model_reads_each_language_of_its_training_text():
    texts = [ENGLISH[-2], PORTUGUESE, GERMAN]
    assert unread(texts, sample("en")) == [False, True, True]
    assert unread(texts, sample("pt")) == [True, False, True]
    assert unread(texts, sample("en") + sample("pt")) == [False, False, True]
    assert unread(texts) == [False] * 3


def test_an_encoder_reads_the_languages_of_its_pieces_and_of_its_fine_tuning():
    """A byte-level tokeniser has no unknown token, and spells out any script."""
    english, texts = common_words()["en"], [ENGLISH[-2], PORTUGUESE, GERMAN, FOREIGN[0], FOREIGN[1]]
    assert unread(texts, encoder_of=english) == [False, True, True, True, True]
    assert unread(texts, sample("pt"), encoder_of=english) == [False, False, True, True, True]
    many = [*FOREIGN, *(word for code in list(common_words())[:12] for word in common_words()[code])]
    assert unread(["Asante sana kwa picha hii", *texts], encoder_of=many) == [False] * 6


def test_links_mentions_and_quotes_do_not_make_a_text_readable():
    texts = [
        "RT @somebody_else: спасибо https://example.org/a/long/address",
        "> really a new photo of the old game\n\nспасибо",
        f"> {FOREIGN[0]}\n\nidiot fool",
    ]
    assert trained("linear").judge(texts).reasons() == ["unreadable", "unreadable", None]


@given(st.lists(st.text() | st.sampled_from(FOREIGN + READABLE), max_size=6))
def test_the_unread_share_is_the_same_in_any_batch(texts):
    share = Scripts(frozenset({"LATIN"})).unread_share
    assert share(texts).tolist() == [share([text])[0] for text in texts]


def test_a_script_is_read_if_enough_of_the_training_text_is_in_it():
    english = {"photo": 600, "soup": 400}
    russian = {f"сло{a}{b}": 2 for a in "абвгдежз" for b in "абвгдежз"}
    assert scripts_of(english | {"спасибо": 50}) == {"LATIN"}
    assert scripts_of(english | russian) == {"LATIN", "CYRILLIC"}
    assert scripts_of({"photo": 10**6} | russian) == {"LATIN"}
    assert Scripts(scripts_of(russian | {"http": 9})).unread_share(["a photo", "суп"]).tolist() == [1, 0]


def test_an_encoder_answers_for_its_model_and_for_an_ensemble(monkeypatch):
    def knows_russian(_, texts):
        return np.array([float("谢" in text) for text in texts])

    member, ensemble = trained("linear"), trained("ensemble")
    monkeypatch.setattr(type(member.classifier), "unread_share", knows_russian)
    members = ensemble.classifier.with_members([replace(member), trained("gcn")])
    for model in (replace(member), replace(ensemble, classifier=members)):
        assert model.judge(FOREIGN[:2]).reasons() == [None, "unreadable"]
