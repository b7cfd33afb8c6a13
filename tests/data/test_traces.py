"""What an erasure cuts out of other people's comments, and what it leaves."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift.data.erasure.traces import Traces

TEXT = "My neighbour keeps a zebra in the shed. It isn't a pony, I checked."


@pytest.mark.parametrize(
    ("reply", "left"),
    [
        (f"> {TEXT}\n\nNo.", "> [erased]\n\nNo."),
        (f"&gt; {TEXT}", "&gt; [erased]"),
        ("> My neighbour keeps a zebra in the shed.\n> I checked.\n\nNo.", "> [erased]\n> [erased]\n\nNo."),
        ("> my neighbour keeps a **zebra** in … a pony\n\nNo.", "> [erased]…[erased]\n\nNo."),
        (f'[quote="ann, post:2"]\n{TEXT}\n[/quote]\nNo.', '[quote="ann, post:2"]\n[erased]\n[/quote]\nNo.'),
        (
            "<blockquote><p>in the shed. It isn&#39;t a pony, I checked</p></blockquote><p>No.</p>",
            "<blockquote><p>[erased]</p></blockquote><p>No.</p>",
        ),
        (
            "> My neighbour keeps a zebra in the shed. It isn't a pony, I think.\n\nNo.",
            "> [erased] think.\n\nNo.",
        ),
        ("You wrote “keeps a zebra in the shed”. No.", "You wrote “[erased]”. No."),
        (f"Ann said: {TEXT}", "Ann said: [erased]."),
        (f"{TEXT} That is what she told the council.", "[erased]. That is what she told the council."),
    ],
)
def test_a_quote_is_cut_and_the_replys_own_words_stay(reply, left):
    assert Traces([TEXT]).without(reply, None) == (left, None)
    assert Traces([TEXT]).without("Quite.", reply)[1] in (left, None)
    assert Traces([TEXT]).without(left, None) == (left, None)


@pytest.mark.parametrize(
    "other",
    [
        TEXT,
        f"@cy @di: {TEXT.upper()} https://forum.example/a/long/address",
        f"{TEXT} lol",
        "My neighbour keeps a zebra in the shed too, and a goat.",
        "> in the shed\n\nWhich shed?",
        "> Her neighbour keeps a zebra in the shed.\n\nNo.",
        'The setting is "my-neighbour-keeps-a-zebra".',
        'It is "a pony".',
        "",
    ],
)
def test_the_same_words_that_are_no_quote_stay(other):
    assert Traces([TEXT]).without(other, "Something else") == (other, "Something else")


def test_a_few_words_are_a_quote_only_with_another_sign():
    traces = Traces([TEXT, "thanks"])
    assert traces.without("> a pony\n\nNo.", TEXT) == ("> [erased]\n\nNo.", None)
    assert traces.without("> thanks\n\nWhat for?", None)[0] == "> [erased]\n\nWhat for?"
    assert traces.without("> thanks\n\nWhat for?", "Many thanks")[0] == "> thanks\n\nWhat for?"
    assert traces.without("thanks to you", "thanks") == ("thanks to you", None)


def test_what_the_author_quoted_is_not_theirs():
    cited = "the council meets on Tuesday evenings"
    traces = Traces([f"> {TEXT}\n\nI doubt it.", f'The paper says "{cited}".'])
    for other in (f"> {TEXT}\n\nHow lovely.", f'I read "{cited}" too.'):
        assert traces.without(other, TEXT) == (other, TEXT)


def test_a_parent_is_known_under_other_markup():
    assert Traces([TEXT]).include(f"<p>{TEXT.replace('zebra', '<b>zebra</b>')}</p>")


def test_a_script_without_spaces():
    assert (
        Traces(["我的邻居在棚子里养了一匹斑马"]).without("> 在棚子里养了一匹斑马\n\n不会吧", None)[0]
        == "> [erased]\n\n不会吧"
    )


ODD = st.lists(
    st.sampled_from(["&amp", "&#39;", "e\u0301", "ﬁ", "İ", "ß", "한", "\n> ", '"', "…"]) | st.characters()
)


@given(ODD.map("".join), ODD.map("".join))
def test_any_characters_around_a_quote_leave_none_of_it(before, after):
    text = f"{before} {TEXT} {after}"
    reply = "".join(f"> {line}\n" for line in f"{text} I think".split("\n")) + "\nNo."
    assert "zebra" not in Traces([text, TEXT]).without(reply, text)[0]
