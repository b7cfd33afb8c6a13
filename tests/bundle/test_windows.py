"""Long and odd texts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import modsift
from helpers import SPACES, toy, trained
from modsift.bundle.explain import explain_worst_part
from modsift.bundle.rule import DecisionRule
from modsift.bundle.windows import Cut, Windows
from modsift.models.families import FAMILIES
from modsift.text.sentences import sentences, windows

TEXTS, TARGETS = toy("binary", 2000, 7)
POLITE = [text for text, rude in zip(TEXTS, TARGETS[:, 1], strict=True) if not rude]
INSULT = "really idiot fool clown"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("between", [". ", "\n", " "])
def test_an_insult_in_25_kb_of_polite_text_is_found(family, between):
    first, second = between.join(POLITE[:600]), between.join(POLITE[600:])
    texts = [[first, second], [first, second, INSULT], [first, INSULT, second], [INSULT, first, second]]
    assert len(first + second) > 25_000
    assert trained(family).predict(map(between.join, texts)) == ["ok", "flagged", "flagged", "flagged"]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_label_is_found_in_its_own_part(family):
    text = ". ".join([INSULT, *POLITE[:300], "the coupon discount subscribe"])
    assert trained(family, "multilabel").predict([text, ". ".join(POLITE[:300])]) == ["rude|spam", ""]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("task", SPACES)
def test_odd_texts_get_results_of_the_usual_shape(family, task):
    model = trained(family, task)
    texts = [
        "",
        " ",
        "\r\n\n",
        "😀😀",
        "qzx",
        "." * 30_000,
        " " * 30_000,
        "a" * 30_000,
        "漢" * 3000,
        "a " * 3000,
    ]
    for given_texts in ([], *([text] for text in texts)):
        scores = model.predict_proba(given_texts)
        assert scores.shape == (len(given_texts), len(model.labels))
        assert np.isfinite(scores).all()
    np.testing.assert_allclose(model.predict_proba(texts[:3]), model.predict_proba([""] * 3))


@given(st.lists(st.text("abc", min_size=1, max_size=9), max_size=200), st.sampled_from([" ", ". ", "\n"]))
def test_windows_drop_no_word(words, between):
    numbered = [f"{word}{number}" for number, word in enumerate(words)]
    parts = windows(between.join(numbered), 60)
    assert {word.strip(".") for part in parts for word in part.split()} >= set(numbered)
    assert max(map(len, parts)) <= 90


def test_a_family_may_score_longer_texts_whole_than_its_data_has():
    texts = ["A new photo. " * count for count in range(1, 11)]
    post = "A new photo. " * 30
    assert Windows.sized_for(texts, 98, whole_to=1).cuts([post], of_all=False)
    assert not Windows.sized_for(texts, 98, whole_to=400).cuts([post], of_all=False)
    assert Windows.sized_for(texts, 98, whole_to=400).cuts([post * 2], of_all=False)


def test_sentences():
    text = ' Well. "Is it?" An i.d.i.o.t. here\nnext 好。好'
    assert [text[a:b] for a, b in sentences(text)] == [
        "Well.",
        '"Is it?"',
        "An i.d.i.o.t. here",
        "next 好。",
        "好",
    ]


def test_near_misses_lower_the_worst_window_and_polite_ones_do_not():
    def flagged(*chances):
        scores = np.column_stack([np.subtract(1, chances), chances])
        cuts = {0: Cut(dict.fromkeys(map(str, range(len(chances))), 1), long=True, scores=True)}
        rule = DecisionRule(SPACES["binary"], thresholds={"flagged": 0.5})
        return Windows().combined(np.zeros((1, 2)), cuts, scores, rule)[0][0, 1]

    assert flagged(0.7) == pytest.approx(0.7)
    assert flagged(0.7, *[0.001] * 100) == pytest.approx(0.7, abs=0.01)
    assert flagged(0.7, *[0.4] * 100) < 0.5 < flagged(0.999, *[0.4] * 100)


def test_where_the_data_is_mostly_harmful_sentences_that_say_nothing_flag_no_long_text():
    texts, y_true = toy("binary", 6000, 0)
    kept = y_true[:, 1] | (np.arange(len(texts)) % 12 == 0)
    frame = pd.DataFrame({"text": [f"{text} {n}" for n, text in enumerate(texts)], "label": y_true[:, 1]})
    model = modsift.train(frame[kept], positive=[True], model="linear")
    windows = model.manifest.windows
    assert windows.handicap > windows.prior == pytest.approx(np.log(0.3 / (0.7 / 12)), abs=0.4)

    def score(chance, windows):
        cuts, scores = {0: Cut({"a": 50}, long=True, scores=True)}, np.array([[1 - chance, chance]])
        return windows.combined(np.zeros((1, 2)), cuts, scores, model.rule)[0][0, 1]

    assert score(0.7, windows) < 0.5 < score(0.99, windows)


def test_a_long_text_is_explained_by_its_worst_sentence():
    text = ". ".join([*POLITE[:200], INSULT])
    start, spans = explain_worst_part(trained("linear"), text, 1)
    assert text[start:] == "".join(span.text for span in spans) == INSULT
