"""Correcting typos, and telling a name from a new form of a known word."""

import json
import re
from random import Random
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

import modsift
from helpers import ROOT, trained
from modsift.text.lexicon import FILE, Lexicon

SENTENCES = [
    "what stupid nonsense from that clown",
    "thanks for this lovely garden photo",
    "they wrote about their morning train",
    "warm soup",
    "hand soap",
    "gardens photos trains",
]
LEXICON = Lexicon.fit(SENTENCES * 20, correct_typos=True)


def typos(word):
    """Return all that one edit makes of a word."""
    cuts = [(word[:k], word[k:]) for k in range(len(word) + 1)]
    found = {a + b[1:] for a, b in cuts} | {a + b[1:2] + b[:1] + b[2:] for a, b in cuts}
    return (found | {a + c + b[k:] for a, b in cuts for c in ascii_lowercase for k in (0, 1)}) - {word}


@given(st.text("bcd", min_size=3, max_size=5), st.text("bcd", min_size=2, max_size=6))
def test_a_word_is_a_reading_exactly_if_it_is_one_edit_away(word, written):
    lexicon = Lexicon(dict.fromkeys([word, "lovely", "garden"], 10), {})
    read = lexicon.restore([f"lovelx gardex {written}"])[0].split()
    assert read[:2] == ["lovely", "garden"]
    if written in typos(word):
        assert read[2] == word
    elif not re.search(r"(.)\1", written):  # or it may be a respelling
        assert read[2] == written


def test_nearly_all_words_come_back_from_a_typo_in_each():
    random, meant = Random(0), SENTENCES[:3] * 50
    texts = [" ".join(random.choice(sorted(typos(word))) for word in text.split()) for text in meant]
    pairs = zip(" ".join(LEXICON.restore(texts)).split(), " ".join(meant).split(), strict=True)
    assert sum(read == word for read, word in pairs) > 0.95 * 6 * len(meant)


def test_the_neighbours_decide_between_two_readings():
    assert LEXICON.restore(["lovley wram soip", "lovley hnad soip"]) == [
        "lovely warm soup",
        "lovely hand soap",
    ]


@pytest.mark.parametrize(
    "text", ["thanks for this lovely crown", "that crown", "Crown Stupin", "#crown #stupin", "@crown @stupin"]
)
def test_a_lone_unknown_word_and_names_are_not_taken_for_typos(text):
    assert LEXICON.restore([text]) == [text]


@given(
    st.lists(
        st.lists(st.sampled_from(["stupd", "clwon", "soip", "warm", "Gardn", "#", "\u200b", " "])).map(
            " ".join
        )
    )
)
def test_a_text_is_corrected_alike_in_any_batch(texts):
    assert LEXICON.restore(texts) == [LEXICON.restore([text])[0] for text in texts]


@given(st.lists(st.text(), max_size=5))
def test_any_texts_can_be_learned_from_and_corrected(texts):
    assert len(Lexicon.fit([*texts, "a b"] * 2, correct_typos=True).restore(texts)) == len(texts)


@pytest.mark.parametrize("corrects", [True, False])
def test_a_saved_lexicon_corrects_only_if_it_did(corrects, tmp_path):
    Lexicon.fit([*SENTENCES, "counts pairs"] * 20, corrects).save(tmp_path)
    assert Lexicon.load(tmp_path).restore(["stupix clowx"]) == [
        "stupid clown" if corrects else "stupix clowx"
    ]
    assert ("clown" in json.loads((tmp_path / FILE).read_text())) != corrects


@pytest.mark.parametrize("family", ["linear", "ensemble", "fast"])
def test_a_model_scores_a_misspelt_text_as_the_plain_one(family):
    plain, misspelt = trained(family).predict_proba(["really idiot clown today", "reallu idiit clowm todsy"])
    assert misspelt == pytest.approx(plain)


@pytest.mark.parametrize("before", ["", "Well. ", "@sam ", "well, ", '"', "well\n"])
@pytest.mark.parametrize(
    ("word", "kept"),
    [
        ("Clownsville", False),
        ("Clownsville's", False),
        ("Clowns", True),
        ("Clownsoup", True),
        ("CLOWNVIL", True),
    ],
)
def test_a_leading_name_is_dropped_and_a_form_of_known_words_is_not(before, word, kept):
    texts = [f"{before}{word} wrote this"]
    assert (word in LEXICON.without_names(texts, leading=True)[0]) == kept
    assert LEXICON.without_names(texts) == texts


@pytest.mark.parametrize("family", ["linear", "ensemble", "fast"])
def test_a_leading_name_scores_the_same_whatever_it_holds(family):
    rude, plain = trained(family).predict_proba(["Clownsville really", "Brackenridge really"])
    assert rude == pytest.approx(plain)


def test_a_stored_bundle_corrects_typos_and_drops_names_as_it_did():
    folder = ROOT / "tests/stored/format-4"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["fast-typos"]["misspelt"]
    scores = modsift.load(folder / "fast-typos").predict_proba(list(expected))[:, 1]
    assert scores == pytest.approx(list(expected.values()), abs=1e-5)


def test_a_lexicon_keeps_no_word_or_pair_that_one_text_repeats():
    lexicon = Lexicon.fit(["old mill old mill lane lane", "", "mill old town", "the old town"], True)
    assert lexicon.counts == {"old": 4, "mill": 3, "town": 2}
    assert lexicon.following == {"mill": {"old": 2}, "old": {"town": 2}}
