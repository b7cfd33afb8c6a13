"""What decisions do to the posts of a stand-in for Discourse. `--postgresql` runs the same tests there."""

from random import Random

import pytest

from discourse_forum import FOR_ALL, FOR_BOT, FOR_MEMBER, Forum
from modsift.queue.arrivals import Comment
from modsift.queue.store import outbox
from modsift.queue.store.history import tell_discourse
from modsift.queue.store.moderating import Moderation
from modsift.serve.discourse import Discourse
from queues import age, send

HARM = {"fine": 0.1, "doubtful": 0.5, "rude": 0.95}


class World:
    def __init__(self, database, forum):
        self.database, self.forum, self.ids = database, forum, {}
        self.client = Discourse(forum.url, FOR_BOT, None)

    def deliver(self, after=outbox.MAX_PAUSE_SECONDS):
        """Return the problems that moderators then see."""
        age(self.database, "outbox", "due", after)
        while outbox.deliver_next(self.database, outbox.DISCOURSE, [""], self.client):
            pass
        return " ".join(each.problem for each in outbox.notices(self.database).notices)

    def score(self, post):
        comment = Comment(f"{post.raw} {post.id}", Discourse.caller_id(post.id), revision=post.version)
        (verdict,) = send(self.database, {comment: HARM[post.raw.split()[0]]})
        tell_discourse(self.database, verdict.decision_id, ["flagged"], verdict.repeat)
        self.ids[post] = [verdict.decision_id]
        return post

    def write(self, raw, **options):
        return self.score(self.forum.write(raw, **options))

    def edit(self, post, raw):
        self.forum.edit(post, raw)
        self.score(post)
        return self.deliver()

    def decide(self, post, action):
        assert Moderation(self.database).decide("one", self.ids[post], action).done
        return self.deliver()

    def undo(self, post):
        assert Moderation(self.database).undo("one", self.ids[post]).done
        return self.deliver()


@pytest.fixture
def world(database):
    with Forum() as forum:
        yield World(database, forum)


@pytest.mark.parametrize("is_first", [False, True])
def test_a_post_follows_every_removal_and_undo(world, is_first):
    post = world.write("doubtful", is_first=is_first)
    assert (world.deliver(), world.forum.requests) == ("", [])
    for _ in range(3):
        assert (world.decide(post, "remove"), post.is_shown) == ("", False)
        assert (post.topic.is_listed and not post.topic.is_deleted) != is_first
        assert (world.undo(post), post.is_shown, post.topic.is_listed) == ("", True, True)


def test_a_topic_with_replies_is_never_deleted_and_moderators_hear_of_it(world):
    post = world.write("doubtful", is_first=True)
    reply = world.forum.write("fine", post.topic)
    assert (world.decide(post, "remove"), post.is_shown, world.undo(post)) == ("", False, "")
    assert "would delete the replies" in world.decide(post, "remove")
    assert (reply.is_shown, world.undo(post)) == (True, "")


def test_a_post_that_cannot_be_flagged_is_deleted_or_moderators_hear_why_not(world):
    world.forum.allows_flags = False
    reply, first = world.write("rude one"), world.write("rude two", is_first=True)
    first.topic.is_protected = True
    assert "neither hide nor delete" in world.deliver()
    assert (reply.is_shown, first.is_shown) == (False, True)


def test_an_authors_edit_is_judged_whether_or_not_it_unhides_the_post(world):
    post = world.write("rude")
    assert (world.deliver(), post.is_shown) == ("", False)
    assert (world.edit(post, "rude as before"), post.is_shown) == ("", False)
    assert (world.edit(post, "fine at last"), post.is_shown) == ("", True)
    assert (world.edit(post, "rude once more"), post.is_shown) == ("", False)


def test_a_removal_that_was_delayed_does_not_hit_the_mended_text(world):
    post, world.forum.status = world.write("rude"), 502
    assert "status 502" in world.deliver()
    world.forum.status = None
    assert (world.edit(post, "fine"), post.is_shown, post.flags) == ("", True, {})


def test_what_discourses_staff_have_restored_takes_a_moderator_to_remove_again(world):
    post = world.write("rude")
    world.deliver()
    world.forum.unhide(post)
    assert "may have restored it" in world.edit(post, "rude")
    assert (post.is_shown, world.decide(post, "remove"), post.is_shown) == (True, "", False)


@pytest.mark.parametrize(
    ("deed", "problem"),
    [
        (lambda forum, post: forum.flag("admin", post, take_action=True), "Other people's flags"),
        (lambda forum, post: forum.delete("admin", post), "staff have deleted"),
        (lambda forum, post: forum.posts.pop(post.id), "no longer has"),
        (lambda forum, post: setattr(post, "user_deleted", True), ""),
    ],
)
def test_what_others_have_taken_down_counts_as_removed_and_stays_down(world, deed, problem):
    post = world.write("doubtful")
    deed(world.forum, post)
    assert world.decide(post, "remove") == ""
    shown = world.decide(post, "allow")
    assert (problem in shown, bool(shown)) == (True, bool(problem))
    assert {method for method, _, _ in world.forum.requests} == {"GET"}


def test_a_post_that_discourse_deleted_for_being_long_hidden_comes_back(world):
    post = world.write("rude")
    world.deliver()
    world.forum.delete("system", post)
    assert (world.decide(post, "allow"), post.is_shown) == ("", True)


def test_a_rate_limit_is_waited_out(world):
    posts, world.forum.status = [world.write(f"rude {each}") for each in ("one", "two")], 429
    assert "no more requests" in world.deliver()
    world.forum.status = None
    assert (bool(world.deliver(after=20)), len(world.forum.requests)) == (True, 1)
    assert (world.deliver(after=21), [each.is_shown for each in posts]) == ("", [False, False])


@pytest.mark.parametrize(
    ("key", "user", "flagger"),
    [(FOR_BOT, None, "bot"), (FOR_BOT, "Bot", "bot"), (FOR_ALL, None, "system"), (FOR_ALL, "admin", "admin")],
)
def test_both_kinds_of_key_work(world, key, user, flagger):
    world.client, post = Discourse(world.forum.url, key, user), world.write("rude")
    assert (world.deliver(), post.is_shown, list(post.flags)) == ("", False, [flagger])


@pytest.mark.parametrize(
    ("path", "key", "user", "problem"),
    [
        ("", "unknown", None, "refuses the API key"),
        ("", FOR_BOT, "system", "must be the key's user"),
        ("", FOR_MEMBER, None, "not staff"),
        ("/elsewhere", FOR_BOT, None, "Check the URL"),
    ],
)
def test_a_wrong_setting_is_named_and_loses_no_decision(world, path, key, user, problem):
    right, world.client = world.client, Discourse(world.forum.url + path, key, user)
    post = world.write("rude")
    assert problem in world.deliver()
    world.client = right
    assert not post.flags
    assert (world.deliver(), post.is_shown) == ("", False)


def test_a_revoked_key_is_told_from_a_post_that_it_may_not_see(world):
    world.write("rude one").is_private = True
    assert "may not see" in world.deliver()
    del world.forum.keys[FOR_BOT]
    world.write("rude two")
    assert "refuses the API key" in world.deliver()
    assert [each.retried for each in outbox.notices(world.database).notices] == [False, True]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_steps_and_outages_a_post_is_shown_unless_it_is_removed(world, seed):
    random, moderation = Random(seed), Moderation(world.database)
    post = world.write("doubtful", is_first=seed == 0)
    actions = ["review"]
    for step in range(30):
        world.forum.status = random.choice([None, None, 429, 502])
        deed = random.choice(["edit", "undo", "decide"])
        if deed == "edit" and not post.deleted_by:
            word = random.choice(list(HARM))
            world.edit(post, f"{word} {'x' * (step + 1)}")
            actions = [{"fine": "allow", "doubtful": "review", "rude": "remove"}[word]]
        elif deed == "undo" and moderation.undo("one", world.ids[post]).done:
            actions.pop()
        else:
            actions.append("allow" if actions[-1] == "remove" else "remove")
            moderation.decide("one", world.ids[post], actions[-1])
        problems = world.deliver()
        if not world.forum.status:
            assert (problems, post.is_shown) == ("", actions[-1] != "remove"), (step, deed)
