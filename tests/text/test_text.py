import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift import ModsiftError
from modsift.text.settings import PRESETS, TextSettings
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import Vocabulary, contains_any


def tokens(text, language="en", **settings):
    return " ".join(Tokeniser.fit(TextSettings(**settings), language, ["you dolt"] * 5)(text))


STEPS = [
    ("unescape_html", True, "a &amp; b &#128514; c&copy=1", "a & b 😂 c & copy = 1"),
    ("normalise_unicode", True, "ｆｏｏｌ 𝐟𝐨𝐨𝐥", "fool fool"),
    ("undo_respelling", True, "you d0lt, d.o.l.t", "you dolt , dolt"),
    ("drop_names", True, "Zed the Dolt, of Doltham. Oaf @a Oaf OAFS", "Zed the Dolt , of . Oaf @ a Oaf OAFS"),
    ("drop_retweet", True, "RT @a the RT news", "@ a the RT news"),
    ("urls", "tag", "see https://example.org/a?b=1 now", "see <url> now"),
    ("mentions", "drop", "@sam_1 mail a@b", "mail a @ b"),
    ("hashtags", "tag", "so #Tired", "so <hashtag>"),
    ("drop_dates", True, "on 12/03/2020 at 9:30 pm or 9h30 bring 2", "on at or bring 2"),
    ("drop_emoji", True, "good 👍🏽 ❤️ 🇧🇷 1", "good 1"),
    (
        "expand_contractions",
        True,
        "I can’t, they're sure it isn't Sam's",
        "I can not , they are sure it is not Sam's",
    ),
    ("expand_abbreviations", True, "thx U", "thanks you"),
    ("tag_all_caps", True, "I said STOP", "I said <allcaps> STOP </allcaps>"),
    ("tag_censored", True, "you id*ot", "you <censored> id*ot </censored>"),
    ("repeats", "collapse", "sooo good!!! 1000", "so good ! 1000"),
    ("repeats", "tag", "sooo good", "<repeated> so </repeated> good"),
    ("lowercase", True, "ÓTIMO Day", "ótimo day"),
    ("drop_stop_words", True, "The soup is cold", "soup cold"),
    ("strip_accents", True, "ação йод हिंदी", "acao йод हिंदी"),
    ("drop_punctuation", True, "well, $5! 🙄", "well $ 5 🙄"),
]


@pytest.mark.parametrize(("step", "value", "text", "expected"), STEPS)
def test_each_step_can_be_switched(step, value, text, expected):
    assert tokens(text, preset="none", **{step: value}) == expected
    assert tokens(text, preset="none") != expected


FURTHER_STEPS = [
    ("correct_typos", "undo_respelling", "yoj dolz", "you dolt"),
    ("drop_leading_names", "drop_names", "Doltham wrote", "wrote"),
]


@pytest.mark.parametrize(("step", "base", "text", "expected"), FURTHER_STEPS)
def test_a_further_step_acts_with_the_one_that_it_extends(step, base, text, expected):
    assert tokens(text, preset="none", **{step: True, base: True}) == expected
    assert [tokens(text, preset="none", **{each: True}) for each in (step, base)] == [text, text]


def test_every_step_has_a_case():
    assert {step for step, *_ in STEPS + FURTHER_STEPS} == set(TextSettings.model_fields) - {
        "preset",
        "enelvo",
        "markup",
    }


def test_only_the_default_preset_reads_markup_and_the_tokeniser_never_does():
    assert [preset for preset in PRESETS if TextSettings(preset=preset).markup] == ["default"]
    assert tokens("do<b></b>ne") == "do b b ne"


def test_thesis_recipe():
    text = "RT @sam: I can't STAND the f**l, sooo rude #tired 10:30 http://example.org"
    assert tokens(text, preset="thesis") == (
        "<user> : <allcaps> stand </allcaps> <censored> f**l </censored> , "
        "<repeated> </repeated> rude <hashtag> <url>"
    )


def test_graph_paper_recipe():
    assert (
        tokens("@ana Vc eh mtooo chato 😂 https://example.org", "pt-BR", preset="graph-paper")
        == "você é muito chato"
    )


def test_a_german_noun_is_no_name():
    assert [tokens("so ein Trottel", language) for language in ("en,de-AT", "en")] == [
        "so ein trottel",
        "so ein",
    ]


def test_a_step_overrides_its_preset():
    assert tokens("You, Dolt", lowercase=False) == "You Dolt"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("привет, МИР", "привет мир"),
        ("مرحبا بالعالم", "مرحبا بالعالم"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("你好abc世界", "你 好 abc 世 界"),
        ("안녕 하세요", "안녕 하세요"),
        ("ดีมาก", "ดี ม า ก"),
        ("👩‍💻🎉", "👩‍💻 🎉"),
    ],
)
def test_any_script(text, expected):
    assert tokens(text) == expected


def test_a_language_without_lists_is_named():
    with pytest.raises(ModsiftError, match=r"drop_stop_words.*'de'"):
        tokens("", "de", preset="thesis")
    assert tokens("Guten Tag", "de") == "guten tag"


@given(st.text(), st.sampled_from(list(PRESETS)))
def test_tokens_survive_joining_with_spaces(text, preset):
    result = Tokeniser(TextSettings(preset=preset), "en,pt")(text)
    assert " ".join(result).split() == result


def test_vocabulary_counts_texts_not_repeats():
    vocabulary = Vocabulary.fit([["a", "a", "b"], ["b", "c"], ["b", "c"]], min_count=2)
    assert vocabulary.tokens == ["b", "c"]
    assert vocabulary.counts([["c", "x", "c"], []]).toarray().tolist() == [[0, 2], [0, 0]]


def test_an_empty_vocabulary_is_explained():
    with pytest.raises(ModsiftError, match="min_count"):
        Vocabulary.fit([["a"], ["b"]], min_count=2)


def test_entries_match_whole_tokens_and_phrases():
    docs = [["shut", "up"], ["shut", "it", "up"], ["foolproof"], ["a", "fool"], []]
    assert contains_any(docs, ["shut up", "fool"]).tolist() == [True, False, False, True, False]


def test_enelvo_corrects_portuguese_as_the_library_does():
    from enelvo.normaliser import Normaliser

    text = "vc eh mto legau, adorei a resseita de chocolatte"
    tokens = Tokeniser(TextSettings(preset="none", enelvo=True), "pt")(text)
    assert tokens[:3] == ["você", "é", "muito"]
    assert tokens == Normaliser().normalise(text).split()
    with pytest.raises(ModsiftError, match="language is en"):
        Tokeniser(TextSettings(enelvo=True), "en")
