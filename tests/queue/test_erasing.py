"""Erasing from the queue. `--postgresql` runs the same tests there."""

import pytest
from sqlalchemy import select, update

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Comment
from modsift.queue.erasure import NO_AUTHOR, erase_comments
from modsift.queue.store import schema
from modsift.queue.store.moderating import Moderation
from queues import delivered, put
from stored_words import everything

TEXT = "My neighbour keeps a zebra in the garden shed"
ITEMS = schema.items.c


def erase(database, ids=(), texts=(), authors=(), community=None, confirm=len):
    return "\n".join(erase_comments(database.url, ids, texts, authors, confirm, community=community))


def column(database, name, *conditions):
    with database.reading() as connection:
        return connection.execute(select(ITEMS[name]).where(*conditions).order_by(ITEMS.seq)).scalars().all()


def waiting(database):
    return column(database, "text", ITEMS.waiting, ~ITEMS.edited)


def test_an_erasure_takes_all_of_a_comment_and_a_repeat_does_not_bring_it_back(database):
    comment = Comment("The zebra again", "7", author="zebra-fan", url="https://forum.example/zebra")
    id, _ = put(database, {comment: 0.5, Comment("a reply", parent=comment.text): 0.5})
    Moderation(database).remark("a", id, "note", "It says zebra.")
    assert "1 such comments, and 1 replies" in erase(database, ["7"])
    put(database, {comment: 0.5})
    assert waiting(database) == ["a reply"]
    assert "zebra" not in everything(database)
    assert [(each["id"], each["action"]) for each in delivered(database)] == [("7", "remove")]


def test_other_peoples_copies_keep_their_text_and_their_place(database):
    others = [f"@user{n} {TEXT}" for n in range(20)] + [TEXT, f"{TEXT.upper()}!", f"{TEXT} too", "thanks"]
    put(database, [(Comment(text, f"b{n}", author="bob"), 0.5) for n, text in enumerate(others)])
    put(database, [(Comment(text, text[:3], author="ann"), 0.5) for text in (TEXT, f"@cy {TEXT}", "thanks")])
    assert "keeps 23 other comments" in erase(database, authors=["ann"])
    assert (waiting(database), column(database, "erased")) == (others, [False] * 24 + [True] * 3)


def test_a_text_is_erased_whoever_wrote_it_and_a_near_copy_is_not(database):
    put(database, {Comment(TEXT, "1"): 0.5, Comment(f"@cy {TEXT}", "2"): 0.5}, community="forum")
    for community in ("shop", "wiki"):
        put(database, {Comment(TEXT.replace(" ", "\n"), "1"): 0.5}, community=community)
    erase(database, texts=[TEXT], community="shop")
    assert column(database, "community", ITEMS.erased) == ["shop"]
    erase(database, texts=[TEXT])
    assert waiting(database) == [f"@cy {TEXT}"]


@pytest.mark.parametrize("named", [{"ids": ["77"]}, {"authors": ["ann"]}])
@pytest.mark.parametrize("own", ["forum", ""])
def test_an_id_or_an_author_is_one_communitys(database, named, own):
    for community in (own, "shop"):
        comments = Comment(TEXT, "77", author="ann"), Comment("Really?", "78", parent=TEXT)
        put(database, dict.fromkeys(comments, 0.5), community=community)
    with pytest.raises(
        ModsiftError, match=f"several communities: '{own}', 'shop'. Choose one with --community"
    ):
        erase(database, **named)
    with pytest.raises(ModsiftError, match="community 'wiki' has nothing"):
        erase(database, **named, community="wiki")
    erase(database, **named, community=own)
    assert column(database, "text") == [None, "Really?", TEXT, "Really?"]
    assert column(database, "parent") == [None, None, None, TEXT]


@pytest.mark.parametrize("name", ["id", "decision id", "author"])
def test_every_text_of_an_edited_comment_goes(database, name):
    texts = {"A zebra, at first": 0.5, "A zebra that was allowed": 0.1, "The last zebra": 0.5}
    ids = [put(database, {Comment(text, "7", author="ann"): harm})[0] for text, harm in texts.items()]
    put(database, {Comment(f"reply {n}", parent=text): 0.5 for n, text in enumerate(texts)})
    named = {"id": {"ids": ["7"]}, "decision id": {"ids": ids[-1:]}, "author": {"authors": ["ann"]}}[name]
    assert "1 such comments, and 3 replies" in erase(database, **named)
    assert "zebra" not in everything(database)


def test_a_token_that_all_comments_share_is_no_id(database):
    ids = put(database, {Comment(text, "token", editable=False): 0.5 for text in (TEXT, "stays")})
    erase(database, ids[:1])
    assert waiting(database) == ["stays"]


@pytest.mark.parametrize("id", ["7", "7" * 300, "discourse:7"])
@pytest.mark.parametrize("reply", [Comment("No.", parent=TEXT), Comment(f"> {TEXT}\n\nNo.")])
def test_an_allowed_comment_is_found_in_replies_by_its_decision_id(database, reply, id):
    other = Comment("Yes.", parent="Another comment that was allowed")
    put(database, {Comment(TEXT, id): 0.1, reply: 0.5, other: 0.5})
    assert "did not keep" not in erase(database, [id.removeprefix("discourse:")])
    assert "zebra" not in everything(database)
    assert column(database, "parent")[-1] == other.parent


def test_an_erasure_says_what_it_cannot_find(database):
    quote = Comment("> keeps a zebra in the garden shed\n\nNo.")
    put(database, {Comment(TEXT, "7", author="ann"): 0.1, quote: 0.5, Comment("hm", author="bob"): 0.5})
    with pytest.raises(ModsiftError, match=r"nothing was erased\. The queue keeps no author"):
        erase(database, authors=["ann"])
    assert NO_AUTHOR in erase(database, authors=["bob"])
    assert "did not keep 1 of the texts" in erase(database, ["7"])
    erase(database, ["7"], [TEXT])
    assert "zebra" not in everything(database)


def test_a_quote_leaves_a_reply_its_explanation_its_notes_and_replies_to_it(database):
    reply = Comment("> a zebra\n\nYou made that up.", "8", parent=TEXT)
    _, id, _ = put(database, {Comment(TEXT, "7"): 0.5, reply: 0.5, Comment("Quite.", parent=reply.text): 0.5})
    Moderation(database).remark("a", id, "note", f'This answers "{TEXT}".')
    with database.writing() as connection:
        connection.execute(
            update(schema.items).where(ITEMS.id == id).values(explanation={"words": ["zebra"]})
        )
    erase(database, ["7"])
    assert waiting(database) == ["> [erased]\n\nYou made that up.", "Quite."]
    assert "zebra" not in everything(database)


def test_what_comes_while_the_user_is_asked_goes_too(database):
    put(database, {Comment(TEXT, "7"): 0.5})
    later = {Comment("An edited zebra", "7"): 0.5, Comment("No.", parent=TEXT): 0.5}
    erase(database, ["7"], confirm=lambda _: put(database, later))
    assert "zebra" not in everything(database)


@pytest.mark.parametrize(
    "named", [{}, {"ids": [""]}, {"texts": [" "]}, {"ids": ["7", "8"]}, {"ids": ["\0\ud800"]}]
)
def test_a_request_with_a_fault_erases_nothing(database, named):
    put(database, {Comment(TEXT, "7"): 0.5})
    with pytest.raises(ModsiftError):
        erase(database, **named)
    assert waiting(database) == [TEXT]
