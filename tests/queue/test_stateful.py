"""Two sites and two moderators do anything, in any order. `--postgresql` runs the same test there."""

import json
import time
from contextlib import suppress
from typing import NamedTuple

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import delete, select, update

from modsift.core.errors import ModsiftError
from modsift.queue.arrivals import Comment
from modsift.queue.erasure import erase_comments
from modsift.queue.records import ConflictError, NotFoundError
from modsift.queue.store import outbox, schema, upkeep
from modsift.queue.store.communities import Claim, join
from modsift.queue.store.items import whole
from modsift.queue.store.moderating import Moderation
from queues import send, take

SEVERITY = ["allow", "review", "remove"]
SCORES = {"a kind word": 0.1, "a doubtful word": 0.4, "a sharp word": 0.6, "a rude word": 0.95}
# Only one of the two sites numbers its edits.
NUMBERS_EDITS = {"forum": False, "games": True}
ITEMS = select(schema.items).order_by(schema.items.c.seq)
MESSAGES = select(schema.outbox.c.body).filter_by(target=outbox.SITE).order_by(schema.outbox.c.seq)
communities = st.sampled_from(list(NUMBERS_EDITS))
ids, moderators, picks = st.sampled_from(["7", "77"]), st.sampled_from("ab"), st.integers(0, 7)


def states(items):
    return {each.decision_id: (each.outcome, each.state) for each in items}


class Request(NamedTuple):
    community: str
    comment: Comment


def pick(values, number):
    return values[-1 - number % len(values)]


def action_of(item):
    return item.outcome or ("remove" if item.erased and item.action == "review" else item.action)


class Sites(RuleBasedStateMachine):
    def __init__(self, database):
        super().__init__()
        with database.writing() as connection:
            connection.execute(delete(schema.items))
            connection.execute(delete(schema.outbox))
        self.database, self.moderation = database, Moderation(database)
        self.before = []  # the items, as the last step left them
        self.texts = {}  # what each comment says on its site
        self.views = {}  # what its site does with it, from replies and webhooks alone
        self.requests, self.screens, self.undoable, self.steps, self.times = [], [], [], [], [time.time()]

    def items(self):
        with self.database.reading() as connection:
            return whole(connection, connection.execute(ITEMS).all())

    def score(self, request, audited=False):
        community, comment = request
        (receipt,) = send(self.database, {comment: SCORES[comment.text]}, None, community, float(audited))
        self.views[community, comment.id] = receipt.action
        return receipt

    @initialize(texts=st.permutations(list(SCORES)))
    def start_with_an_edited_comment_on_each_site(self, texts):
        for community, text in zip([*NUMBERS_EDITS] * 2, texts, strict=True):
            self.write_or_edit(community, "7", text, False)

    @rule(community=communities, id=ids, text=st.sampled_from(list(SCORES)), audited=st.booleans())
    def write_or_edit(self, community, id, text, audited):
        revision = len(self.times) if NUMBERS_EDITS[community] else None
        self.requests.append(Request(community, Comment(text, id, revision=revision)))
        decision_id = self.score(self.requests[-1], audited).decision_id
        self.texts[community, id] = decision_id
        self.screens += [each for each in self.items() if each.decision_id == decision_id and each.text]
        self.times.append(time.time())

    @precondition(lambda self: self.requests)
    @rule(number=picks)
    def repeat_a_request(self, number):
        waited = {each.decision_id for each in self.before if each.waiting}
        assert self.score(pick(self.requests, number)).repeat
        assert waited <= {each.decision_id for each in self.items() if each.waiting}

    @rule(moderator=moderators, tab=st.sampled_from("12"))
    def look(self, moderator, tab):
        self.screens += filter(None, [take(self.database, moderator, tab)])

    @rule()
    def search(self):
        self.screens += [each for each in self.before if each.text]

    def change(self, step, seen):
        """Only the items that the answer names have changed, and none whose state was not the one seen."""
        before, changes = states(self.before), step()
        after = states(self.items())
        changed = {id for id, state in after.items() if state != before[id]}
        assert changed == {id for id in changes.done if before[id][1] == seen[id]}
        assert (step(), states(self.items())) == (changes, after)
        self.steps.append((step, seen))
        return changes

    @precondition(lambda self: self.screens)
    @rule(moderator=moderators, numbers=st.lists(picks, min_size=1, max_size=3), removes=st.booleans())
    def decide(self, moderator, numbers, removes):
        seen = {each.decision_id: each.state for each in (pick(self.screens, n) for n in numbers)}
        outcome = "remove" if removes else "allow"
        changes = self.change(lambda: self.moderation.decide(moderator, seen, outcome), seen)
        for item in self.items():
            if item.decision_id in changes.states:
                assert (item.outcome, item.edited, item.waiting) == (outcome, False, False)
        if changes.done:
            self.undoable.append((moderator, {id: changes.states[id] for id in changes.done}))

    @precondition(lambda self: self.undoable)
    @rule(number=picks)
    def undo(self, number):
        moderator, seen = pick(self.undoable, number)
        self.change(lambda: self.moderation.undo(moderator, seen), seen)

    @precondition(lambda self: self.steps)
    @rule(number=picks)
    def repeat_a_step_late(self, number):
        self.change(*pick(self.steps, number))

    @precondition(lambda self: self.screens)
    @rule(number=picks, reason=st.sampled_from(["It was a quote.", "We are friends."]))
    def appeal(self, number, reason):
        with suppress(ConflictError, NotFoundError):
            item = self.moderation.appeal("site", pick(self.screens, number).decision_id, reason, None)
            assert item.waiting
            assert reason in [each.note for each in item.history]

    @rule(community=communities, number=picks)
    def expire(self, community, number):
        upkeep.expire(self.database, [community], pick(self.times, number))
        left = {each.decision_id for each in self.items()}
        for item in (each for each in self.before if each.decision_id not in left):
            assert (item.community, item.waiting) == (community, False)
            self.texts.pop((community, item.id), None)
        self.requests = [each for each in self.requests if (each.community, each.comment.id) in self.texts]
        # A text that is sent again brings its id back, as an item that nobody has seen.
        self.screens = [each for each in self.screens if each.decision_id in left]
        self.steps = [(step, seen) for step, seen in self.steps if seen.keys() <= left]

    @precondition(lambda self: self.texts)
    @rule(number=picks)
    def erase(self, number):
        community, id = pick(list(self.texts), number)
        with suppress(ModsiftError):  # the queue may have kept nothing of it
            erase_comments(self.database.url, [id], [], [], lambda _: True, community=community)
        for old, new in zip(self.before, self.items(), strict=True):
            assert new.text is None if (new.community, new.id) == (community, id) else new == old

    @rule(community=communities, is_acknowledged=st.booleans())
    def send_a_message(self, community, is_acknowledged):
        self.deliver(community, is_acknowledged)

    def deliver(self, community, is_acknowledged):
        def receive(message):
            data = json.loads(message.body)["data"]
            assert data["community"] == community
            self.views[community, data["id"]] = data["action"]
            if not is_acknowledged:
                raise ModsiftError("No reply.")

        with self.database.writing() as connection:
            connection.execute(update(schema.outbox).values(due=0))
        return outbox.deliver_next(self.database, outbox.SITE, [community], receive)

    @invariant()
    def each_site_agrees_with_the_queue_once_it_has_its_messages(self):
        with self.database.reading() as connection:
            bodies = connection.execute(MESSAGES).scalars()
            pending = [json.loads(each)["data"] for each in bodies]
        views = self.views | {(each["community"], each["id"]): each["action"] for each in pending}
        items = self.before = self.items()
        for key, decision_id in self.texts.items():
            current = [each for each in items if (each.community, each.id) == key and not each.edited]
            assert views[key] == max(map(action_of, current), key=SEVERITY.index)
            assert decision_id in [each.decision_id for each in current], "the site's text is not judged"
            assert len(current) == 1 or not NUMBERS_EDITS[key[0]]
            assert views[key] != "review" or any(each.waiting for each in current), "stranded"

    def teardown(self):
        with self.database.writing() as connection:
            connection.execute(update(schema.items).values(held_until=0))
        while item := take(self.database, "a"):
            assert self.moderation.decide("a", {item.decision_id: item.state}, "allow").done
        for community in NUMBERS_EDITS:
            while self.deliver(community, True):
                pass
        self.each_site_agrees_with_the_queue_once_it_has_its_messages()
        assert "review" not in self.views.values()


def test_each_sites_view_ends_equal_to_the_queues_and_no_held_comment_is_stranded(database):
    for name in NUMBERS_EDITS:
        join(database, Claim(name, url=f"https://{name}.example", targets=[outbox.SITE]))
    run_state_machine_as_test(
        lambda: Sites(database),
        settings=settings(max_examples=40, stateful_step_count=40, suppress_health_check=list(HealthCheck)),
    )
