"""Reading disguised words, and the kernel's tokens and tables."""

import html
import re
from itertools import pairwise, permutations
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import modsift
from helpers import trained
from modsift.core.arrays import batches
from modsift.models.families import FAMILIES
from modsift.text.characters import unescape
from modsift.text.lexicon import Lexicon
from modsift.text.respelling import KINDS, respell

LEXICON = Lexicon.fit(
    ["you are an idiot", "what a fool", "i like a good soup", "god is a word", "que otário", "a cop"] * 20
)
SPELLINGS = [
    *("1d10t", "!d!ot", "i d i o t", "i.d.i.o.t", "i-d-i-o-t", "i_d_i_o_t", "1 d 1 0 t", "id*ot", "idi.ot"),
    *("idiooot", "iiidddiot", "iddiot", "id\u200biot", "i\u00addi\u2060ot", "ïdïöt", "i\u0336d\u0336iot"),
    *("іdіоt", "ιdιοt", "ｉｄｉｏｔ", "𝐢𝐝𝐢𝐨𝐭", "ⓘⓓⓘⓞⓣ", "ɪᴅɪᴏᴛ", "ID10T"),
]


def words(text):
    return " ".join(LEXICON.kernel.as_written(LEXICON.restore([text])).words())


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_respelling_reads_as_the_plain_word(spelling):
    assert words(f"you are an {spelling}!") == "you are an idiot"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y o u a r e a n i d i o t", "you are an idiot"),
        ("what a f o o l", "what a fool"),
        ("goood", "good"),
        ("que 0t4r10", "que otario"),
    ],
)
def test_the_likeliest_reading_wins(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Mr Idiotis of Foolow",
        "foolproof tomfoolery",
        "@fool_42 wrote",
        "Это сор, а не суп",
        "Καλημέρα σε όλους",
        "an mp3 for $5 at 10 am, 1 2 3",
        "https://example.org/f00l",
    ],
)
def test_names_numbers_and_other_alphabets_are_left_alone(text):
    assert LEXICON.restore([text]) == [text]


def test_a_name_is_undoubled_only_where_no_word_of_many_has_that_double():
    few = {"fool": 2, "diner": 2, "every": 2, "winner": 2, "hag": 2}
    many = few | {"".join(each): 2 for each in permutations("bcdgjkpqst", 4)}
    text = "Evvery Dinner in Den Haag, Ffool"
    assert Lexicon(many).restore([text]) == ["every Dinner in Den Haag, fool"]
    assert Lexicon(few).restore([text]) == [text]


def test_the_built_in_model_which_has_no_lexicon_has_learned_the_respellings():
    model = modsift.load("builtin")
    assert model.actions(f"what an {each} wrote this" for each in SPELLINGS).count("allow") <= 2
    assert model.actions(["what an expert wrote this"]) == ["allow"]


@pytest.mark.parametrize("family", [each for each in FAMILIES if each != "compact"])
def test_every_family_with_a_lexicon_scores_a_respelling_as_the_plain_word(family):
    model = trained(family)
    plain, *others = model.predict_proba(f"the {each} clown today" for each in ["idiot", *SPELLINGS])
    # frozen measures a text's form too, such as its capitals and digits.
    np.testing.assert_allclose(others, [plain] * len(others), atol=0.01 if family == "frozen" else 1e-6)
    assert model.predict(["the idiot clown today", "the new photo of Clownsville"]) == ["flagged", "ok"]


@given(st.sampled_from(["digits", "spaced", "repeated"]), st.integers(0, 1000))
def test_respelling_then_reading_gives_the_text_back(kind, seed):
    text = "what an idiot you are"
    assert words(respell(text, KINDS[kind], 0.7, Random(seed))) == text


@given(st.lists(st.text() | st.text("Iidot01 .*_!\u200b\nі'@😀"), max_size=6))
def test_a_text_reads_the_same_in_any_batch(texts):
    assert LEXICON.restore(texts) == [LEXICON.restore([text])[0] for text in texts]
    assert LEXICON.without_names(texts) == [LEXICON.without_names([text])[0] for text in texts]


@given(st.lists(st.text("abC1 ,.'\n"), max_size=6))
def test_a_scan_finds_the_words_that_a_regular_expression_does(texts):
    expected = [re.findall(r"\w+(?:'\w+)*", text.lower()) for text in texts]
    known = sorted({word for each in expected for word in each})[::2]
    scan = Lexicon(dict.fromkeys(known, 2)).kernel.as_written(texts)
    found = scan.words()
    assert [found[start:end] for start, end in pairwise(scan.firsts)] == expected
    assert scan.found()["word"].tolist() == [known.index(word) + 1 if word in known else 0 for word in found]


@given(st.lists(st.text(max_size=30), max_size=20))
def test_batches_hold_each_text_once(texts):
    assert [text for part in batches(texts, 40) for text in texts[part]] == texts


@given(st.lists(st.lists(st.sampled_from(["&amp;", "&#128514;", "&lt;", "a ", "\0", "& "])).map("".join)))
def test_entities_are_read_as_the_standard_library_does(texts):
    assert unescape(texts) == list(map(html.unescape, texts))
