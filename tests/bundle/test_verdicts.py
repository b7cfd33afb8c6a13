"""Markup, quotes, and the forms in which comments come."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import modsift
from helpers import ROOT, SPACES, removing, trained
from modsift.bundle.band import Band
from modsift.bundle.rule import DecisionRule
from modsift.bundle.settings import DecisionSettings
from modsift.bundle.verdicts import Verdicts
from modsift.models.families import FAMILIES

INSULT, POLITE = "idiot fool clown", "really a new photo today"
QUOTES = [
    "> {}\n\n{}",
    "[quote=someone]{}[/quote] {}",
    "<blockquote><p>{}</p></blockquote><p>{}</p>",
    '<aside class="quote"><blockquote>{}</blockquote></aside><p>{}</p>',
]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_same_words_score_the_same_in_any_markup(family):
    forms = ["a new idiot", "<p>a new id<b></b>iot</p>", "a **new** idiot", "a [i]new[/i] id[b][/b]iot"]
    scores = trained(family).predict_proba(forms)
    np.testing.assert_allclose(scores, scores[[0] * len(forms)], atol=1e-6)


@pytest.mark.parametrize("family", ["linear", "fast"])
@pytest.mark.parametrize("form", QUOTES)
def test_a_quote_alone_leads_to_review_and_excuses_nothing(family, form):
    model = removing(family)
    texts = [
        form.format(*parts) for parts in [(INSULT, POLITE), (INSULT, ""), (POLITE, INSULT), (POLITE, POLITE)]
    ]
    verdicts = model.judge([INSULT, *texts])
    assert verdicts.actions() == ["remove", "review", "review", "remove", "allow"]
    assert verdicts.in_quote.tolist() == [False, True, True, False, False]
    assert "remove" not in model.act(model.predict_proba(texts[:2]))


@given(
    st.sampled_from(list(SPACES)),
    st.integers(0, 1000),
    st.floats(0.1, 0.9),
    st.floats(0, 0.09),
    st.floats(0, 0.09),
)
def test_a_quote_never_removes_and_never_hides(task, seed, threshold, below, above):
    random, space = np.random.default_rng(seed), SPACES[task]
    shape, columns = (2, 50, len(space.labels)), 1 if space.exclusive else len(space.labels)
    own, whole = random.dirichlet(np.ones(shape[2]), shape[:2]) if space.exclusive else random.random(shape)
    rule = DecisionRule(
        space,
        DecisionSettings(harmless="ok" if space.exclusive else None),
        {"ok": 1 - threshold} if space.exclusive else dict.fromkeys(space.labels, threshold),
        Band(review=[threshold - below] * columns, remove=[threshold + above] * columns),
    )
    scores, in_quote = rule.with_quote(own, whole)
    actions = np.array(Verdicts(rule, scores, in_quote, *np.zeros((2, 50), dtype=bool)).actions())
    assert ((actions == "remove") == (rule.severity(own) == 2)).all()
    assert ((actions == "allow") == (rule.severity(own) + rule.severity(whole) == 0)).all()
    assert not space.exclusive or np.allclose(scores.sum(axis=1), 1)


def test_a_stored_bundle_keeps_its_text_path_when_it_is_saved_again(tmp_path):
    texts = ["<p>you fo<b></b>ol</p>", "you fool", "> you fool\n\nhello"]
    (stored := modsift.load(ROOT / "tests/stored/format-3/linear")).save(tmp_path / "again")
    again = modsift.load(tmp_path / "again")
    for model in (stored, again):
        np.testing.assert_array_equal(model.predict_proba(texts), stored.whole_scores(texts))
    assert stored.predict_proba(texts)[0, 1] != stored.predict_proba(texts)[1, 1]


@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_a_table_is_scored_by_its_text_column(form):
    model, texts = trained("linear"), [INSULT, POLITE, None]
    assert model.predict(form({"id": [1, 2, 3], "Text": texts})) == model.predict([INSULT, POLITE, ""])
    with pytest.raises(modsift.ModsiftError, match="no column 'text'"):
        model.predict(form({"body": texts}))


def test_what_is_no_list_of_texts_is_refused():
    for texts in (INSULT, {"text": INSULT}, [{"text": INSULT}]):
        with pytest.raises(TypeError):
            trained("linear").predict(texts)
    assert trained("linear").predict(pd.Series([INSULT], index=[7])) == ["flagged"]


def test_a_lone_quote_is_not_removed_by_a_model_that_removes_texts_with_no_words():
    model = trained("linear")
    band = Band(review=[1e-9], remove=[0.002])
    strict = replace(model, manifest=model.manifest.model_copy(update={"band": band}))
    assert strict.actions(["...", f"> {INSULT}"]) == ["remove", "review"]
