"""The real discord.py, between a stand-in for Discord and a real server."""

import base64
import os
import re
import signal
import socket
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
import requests

from chat import GENERAL, GUILD, LOCKED, OLD_THREAD, THREAD, TOKEN, Chat, snowflake, user
from helpers import trained
from modsift.queue.store.accounts import add_account
from modsift.queue.store.database import Database
from queues import bearer
from services import Receiver, free_ports, serving, until

SECRET = "whsec_" + base64.b64encode(b"a secret of over 24 bytes").decode()
RULES = """
rules:
  - {name: No spam, text: Do not post *discount* codes., words: [coinblast], action: remove}
  - {name: Ask first, words: [raffle]}
  - {name: No newcomers' links, patterns: ['https?://'], author: {age_days_below: 2}}
"""


def soon(condition):
    return until(condition, 60)


def id_of(message):
    return f"{message['channel_id']}-{message['id']}"


class World:
    def __init__(self, folder):
        self.folder, self.chat, (self.port, self.hook) = folder, Chat(), free_ports(2)
        self.url, self._queue = f"http://127.0.0.1:{self.port}", f"sqlite:///{folder}/queue.db"
        self.server, self.running = ExitStack(), ExitStack()
        trained("linear").save(folder / "m")
        (folder / "rules.yaml").write_text(RULES)
        with Database(self._queue, create=True) as database:
            self.key = add_account(database, "site", "site")
            self._moderator = bearer(add_account(database, "moderator", "moderator"))

    def serve(self):
        options = f"--port {self.port} --queue {self._queue} --audit-rate 0 --rules rules.yaml"
        options += f" --webhook http://127.0.0.1:{self.hook}"
        self.server.enter_context(serving("m", self.folder, options, MODSIFT_WEBHOOK_SECRET=SECRET))

    def another_bot(self, chat, options, **changes):
        variables = {"MODSIFT_URL": self.url, "MODSIFT_SITE_KEY": self.key, "MODSIFT_WEBHOOK_SECRET": SECRET}
        return chat.bot(self.folder, options, **variables | changes)

    def start(self, options="", **changes):
        self.bot = self.running.enter_context(
            self.another_bot(self.chat, f"--port {self.hook} {options}", **changes)
        )
        soon(lambda: "Moderating" in self.bot.log())

    def stop(self):
        with self.running:
            self.bot.process.send_signal(signal.SIGTERM)
            assert self.bot.process.wait(60) == 0
        log = self.bot.log()
        assert not any(
            each in log for each in ("Traceback", "Unclosed", "coinblast", "raffle", TOKEN, self.key)
        )

    def item(self, message):
        """Return what the queue has of a message's latest text, if anything."""
        found = requests.get(f"{self.url}/v1/comments/{id_of(message)}", headers=bearer(self.key), timeout=60)
        if found.status_code == 404:
            return None
        url = f"{self.url}/v1/decisions/{found.json()['decision_id']}"
        return requests.get(url, headers=self._moderator, timeout=60).json()

    def review(self, route, message, **fields):
        body = {"ids": [soon(lambda: self.item(message))["decision_id"]], **fields}
        url = f"{self.url}/v1/review/{route}"
        requests.post(url, json=body, headers=self._moderator, timeout=60).raise_for_status()

    def decide(self, message, action):
        self.review("decide", message, action=action)

    def problems(self, message, kind):
        return [each["note"] for each in self.item(message)["history"] if each["kind"] == kind]

    def not_in_effect(self):
        found = requests.get(f"{self.url}/v1/review/notices", headers=self._moderator, timeout=60).json()
        return {each["comment_id"] for each in found["notices"]}

    def deleted(self, message):
        return soon(lambda: self.chat.deleted.get(message["id"]))

    def told(self, message, times=1):
        """Return the titles of the author's notices, once there are so many."""
        soon(lambda: len(self.chat.notices(message)) >= times)
        return [each["content"].split("**")[1] for each in self.chat.notices(message)]

    def settle(self):
        """Wait until a later message has been through the queue, the webhook and Discord."""
        later = self.chat.post(f"raffle {os.urandom(8).hex()}")
        self.decide(later, "remove")
        self.told(later)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("discord"))
    with world.chat, world.server, world.running:
        world.serve()
        world.start()
        yield world


def test_a_removed_message_is_deleted_and_its_author_told_once(world):
    text = "coinblast for @everyone and <@123456789012345678>, **now** https://shop.example"
    message = world.chat.post(text)
    assert world.deleted(message) == "Removed by modsift (rule): No spam"
    world.chat.dispatch("MESSAGE_CREATE", message | {"guild_id": GUILD})
    world.decide(message, "remove")
    world.settle()
    (notice,) = world.chat.notices(message)
    assert r'"No spam": Do not post \*discount\* codes.' in notice["content"]
    assert notice["content"].endswith(f"```\n{text}\n```")
    assert notice["sent"]["allowed_mentions"] == {"parse": []}


def test_what_the_server_gets_of_a_reply(world):
    parent = world.chat.post("Ask <@&123456789012345678> about the photo")
    reference = {"channel_id": GENERAL, "message_id": parent["id"], "guild_id": GUILD}
    text = "<@!123456789012345678> a raffle in <#123456789012345678> <a:idiot_dance:123456789012345678>"
    reply = world.chat.post(text, type=19, message_reference=reference, referenced_message=parent)
    item = soon(lambda: world.item(reply))
    assert (item["text"], item["parent"]) == ("@user a raffle in #channel", "Ask @role about the photo")
    assert item["author"] == reply["author"]["id"]
    assert item["url"] == f"https://discord.com/channels/{GUILD}/{GENERAL}/{reply['id']}"
    young = world.chat.post("a photo at https://photos.example", user(snowflake(timedelta(days=1))))
    assert soon(lambda: world.item(young))["rule"] == "No newcomers' links"


def test_only_peoples_texts_in_the_server_are_judged(world):
    chat, old = world.chat, timedelta(days=30)
    left = [
        chat.post("coinblast", user(snowflake(), bot=True)),
        chat.post("coinblast", webhook_id=snowflake()),
        chat.post("coinblast", type=18),
        chat.post(""),
        chat.post("https://tenor.com/view/cat-dance-gif-123456"),
        chat.post("<:coinblast:123456789012345678>"),
        direct := chat.post("coinblast", channel=snowflake(), unseen=True),
        unfurled := chat.post("coinblast", id=snowflake(old), unseen=True),
        pinned := chat.post("coinblast", id=snowflake(old), unseen=True),
    ]
    chat.dispatch("MESSAGE_CREATE", direct)
    chat.update(unfurled, embeds=[{"type": "link", "title": "A page"}])
    chat.update(pinned, pinned=True, edited_timestamp=(datetime.now(UTC) - old).isoformat())
    original = {"type": 0, "content": "coinblast", "embeds": [], "attachments": [], "edited_timestamp": None}
    snapshot = {"message": original | {"timestamp": "2026-01-01T00:00:00+00:00"}}
    answers = [{"answer_id": 1, "poll_media": {"text": "coinblast"}}]
    poll = {"question": {"text": "Which?"}, "answers": answers, "expiry": "2099-01-01T00:00:00+00:00"}
    edited = chat.post("a photo", id=snowflake(old), unseen=True)
    chat.edit(edited, "now coinblast")
    for message in [
        edited,
        chat.post("", message_snapshots=[snapshot]),
        chat.post("", poll=poll),
        chat.post("coinblast", channel=THREAD),
        chat.post("coinblast", channel=OLD_THREAD),
    ]:
        assert world.told(message) == ["Removed"]
    assert [world.item(each) for each in left] == [None] * len(left)


def test_a_held_message_stays_up_until_a_moderator_decides(world):
    kept, dropped = world.chat.post("a raffle for the roof"), world.chat.post("raffle", channel=OLD_THREAD)
    world.decide(kept, "allow")
    assert soon(lambda: world.item(dropped))["waiting"]
    assert dropped["id"] not in world.chat.deleted
    world.decide(dropped, "remove")
    assert world.told(dropped) == ["Removed"]
    assert "A moderator made this decision." in world.chat.notices(dropped)[0]["content"]
    assert kept["id"] not in world.chat.deleted
    assert (world.chat.notices(kept), world.problems(kept, "failed")) == ([], [])

    world.review("undo", dropped)
    assert "cannot restore" in soon(lambda: world.problems(dropped, "failed"))[0]
    world.decide(dropped, "allow")
    assert world.told(dropped, 2) == ["Removed", "Allowed"]


def test_an_appeal_is_heard_and_answered_across_restarts(world):
    chat = world.chat
    message = chat.post("Is coinblast a fraud? My aunt has asked me about it twice now.")
    world.told(message)
    (notice,) = chat.notices(message)
    form = chat.press(notice)
    world.stop()
    world.start()
    assert "waiting for a moderator" in chat.submit(notice, form, " It was a warning. ")["content"]
    assert world.problems(message, "appeal") == ["It was a warning."]
    world.decide(message, "remove")
    world.told(message, 3)
    refusal = chat.notices(message)[-1]
    chat.submit(refusal, chat.press(refusal), "")
    world.decide(message, "allow")
    titles = ["Removed", "Appeal received", "Appeal refused", "Appeal received", "Allowed"]
    assert world.told(message, 5) == titles
    assert "post it again" in chat.notices(message)[-1]["content"]
    assert "cannot restore" in soon(lambda: world.problems(message, "failed"))[0]
    assert "Your appeal was granted" in chat.submit(notice, form, "Once more")["content"]
    again = chat.post(message["content"], message["author"])
    assert soon(lambda: world.item(again))["action"] == "allow"


def test_a_message_that_its_author_has_deleted_brings_no_notice(world):
    messages = [world.chat.post(f"a raffle for the {each}") for each in ("choir", "new library")]
    for message, action in zip(messages, ("allow", "remove"), strict=True):
        del world.chat.channels[GENERAL][message["id"]]
        world.decide(message, action)
    world.settle()
    assert [world.chat.notices(each) + world.problems(each, "failed") for each in messages] == [[], []]


def test_a_long_text_comes_back_whole(world):
    message = world.chat.post("coinblast ``` " + "é" * 3900)
    world.told(message)
    assert world.chat.notices(message)[0]["files"] == {"your-message.txt": message["content"]}


def test_closed_direct_messages_are_tried_once(world):
    chat, author = world.chat, user(snowflake(timedelta(days=9)))
    chat.closed.add(author["id"])
    chat.calls.clear()
    for message in [chat.post(f"coinblast {each}", author) for each in range(5)]:
        world.deleted(message)
    world.settle()
    assert chat.refusals() == [403]


def test_a_notice_is_retried_until_discord_takes_it(world):
    world.chat.is_failing = True
    message = world.chat.post("coinblast")
    soon(lambda: "Discord gave the status 503" in world.bot.log())
    world.chat.is_failing = False
    assert world.told(message) == ["Removed"]


def test_a_notice_that_a_stop_cuts_off_is_logged(world):
    world.chat.is_failing = True
    world.deleted(message := world.chat.post("coinblast"))
    world.stop()
    world.chat.is_failing, log = False, world.bot.log()
    world.start()
    world.settle()
    assert f"The author of the message {id_of(message)} was not told, since the bot is stopping." in log


def test_a_missing_permission_is_shown_and_costs_no_refusal(world):
    chat = world.chat
    chat.calls.clear()
    removed, held = chat.post("coinblast", channel=LOCKED), chat.post("my own raffle", channel=LOCKED)
    world.decide(held, "remove")
    for message in (removed, held):
        assert "Manage Messages in the channel" in soon(partial(world.problems, message, "delayed"))[0]
    assert {id_of(removed), id_of(held)} <= world.not_in_effect()
    assert "Manage Messages in #locked" in world.bot.log()
    assert chat.notices(removed) == chat.notices(held) == []
    chat.unlock()
    assert world.told(removed) == world.told(held) == ["Removed"]
    soon(lambda: not {id_of(removed), id_of(held)} & world.not_in_effect())
    assert world.told(removed) == ["Removed"]
    assert chat.refusals() == []


def test_rate_limits_are_obeyed(world, monkeypatch):
    chat, busy = world.chat, snowflake()
    monkeypatch.setattr(chat, "deletions_a_window", 4)
    monkeypatch.setattr(chat, "window", 0.5)
    chat.calls.clear()
    chat.surprise = True
    for message in [chat.post(f"coinblast {each}", channel=busy) for each in range(12)]:
        assert world.told(message) == ["Removed"]
    assert chat.refusals() == [429]


def test_a_message_that_waits_for_its_deletion_can_be_saved(world):
    chat = world.chat
    with chat.slow_to_delete():
        first = chat.post("coinblast")
        soon(lambda: chat.is_deleting)
        mended, allowed = chat.post("coinblast too"), chat.post("Somebody has asked me what coinblast is.")
        soon(lambda: world.item(mended))
        chat.edit(mended, "a new photo")
        later = chat.post("a photo")
        soon(lambda: world.item(later))
        world.decide(allowed, "allow")
    world.told(first)
    world.settle()
    assert not {mended["id"], allowed["id"]} & chat.deleted.keys()


@pytest.mark.parametrize("resumable", [True, False])
def test_nothing_is_missed_while_the_gateway_is_away(world, resumable):
    chat = world.chat
    edited, sessions = chat.post("a new photo"), chat.sessions
    soon(lambda: world.item(edited))
    with chat.disconnected(resumable):
        chat.edit(edited, "coinblast")
        missed = [chat.post("coinblast", channel=each) for each in (GENERAL, THREAD)]
    assert [world.told(each) for each in (edited, *missed)] == [["Removed"]] * 3
    assert chat.sessions == sessions + (not resumable)


def test_the_last_edit_counts_when_the_server_is_back(world):
    chat = world.chat
    removed = chat.post("coinblast")
    world.told(removed)
    world.server.close()
    mended, spoiled = chat.post("coinblast here"), chat.post("a new photo")
    soon(lambda: "No modsift server answers" in world.bot.log())
    chat.edit(mended, "a new photo")
    chat.edit(spoiled, "coinblast there")
    (notice,) = chat.notices(removed)
    assert "did not reach" in chat.submit(notice, chat.press(notice), "Please")["content"]
    world.serve()
    assert world.told(spoiled) == ["Removed"]
    assert soon(lambda: world.item(mended))["action"] == "allow"
    assert mended["id"] not in chat.deleted


def test_a_start_catches_up_and_may_delete_what_is_held(world):
    chat, waiting = world.chat, world.chat.post("a raffle on the green")
    soon(lambda: world.item(waiting))
    world.stop()
    world.decide(waiting, "remove")
    chat.joined = datetime.now(UTC)
    earlier = chat.post("coinblast", id=snowflake(timedelta(minutes=1)))
    missed = [chat.post("") for _ in range(110)] + [chat.post("one more raffle, for the band")]
    world.start("--delete-held")
    assert world.told(waiting) == ["Removed"]
    assert world.told(missed[-1]) == ["Held"]
    world.decide(missed[-1], "allow")
    assert world.told(missed[-1], 2) == ["Held", "Allowed"]
    assert world.item(earlier) is None


def test_each_fault_of_the_set_up_gets_one_line(world):
    with ExitStack() as stack:
        taken = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        unused, other, bots = free_ports(1)[0], stack.enter_context(Receiver()).url, {}
        for cause, discord, changes in [
            ("Discord refuses MODSIFT_DISCORD_TOKEN", {"token": "another"}, {}),
            ("Turn on Message Content Intent", {"has_intent": False}, {}),
            ("Cannot connect to Discord", {"has_gateway": False}, {}),
            ("refuses MODSIFT_SITE_KEY", {}, {"MODSIFT_SITE_KEY": "msq_wrong"}),
            ("No modsift server answers", {}, {"MODSIFT_URL": f"http://127.0.0.1:{unused}"}),
            ("is no modsift server", {}, {"MODSIFT_URL": other}),
            ("has no queue for this site", {}, {"MODSIFT_URL": f"{world.url}/review"}),
            (f"port {taken}: Address already in use", {}, {}),
        ]:
            chat = stack.enter_context(Chat())
            vars(chat).update(discord)
            port = taken if "port" in cause else free_ports(1)[0]
            bots[cause] = stack.enter_context(world.another_bot(chat, f"--port {port}", **changes))
        for cause, bot in bots.items():
            assert bot.process.wait(120), cause
            *earlier, last = bot.log().splitlines()
            assert last.startswith("error: ") and cause in last, bot.log()
            assert all(re.match(r"\d{4}-\d\d-\d\d ", each) for each in earlier), bot.log()


def test_a_wrong_secret_is_shown_and_refusals_are_not_repeated(world):
    """It ends the shared bot, and so comes last."""
    chat = world.chat
    world.stop()
    chat.joined = datetime.now(UTC)
    world.start(MODSIFT_WEBHOOK_SECRET=SECRET.replace("Y", "Z"))
    held = chat.post("the last raffle of the year")
    world.decide(held, "remove")
    assert "MODSIFT_WEBHOOK_SECRET" in soon(lambda: world.problems(held, "delayed"))[0]
    assert held["id"] not in chat.deleted

    chat.forbidden.add(THREAD)
    chat.calls.clear()
    chat.post("coinblast", channel=THREAD)
    soon(lambda: "two-factor" in world.bot.log())
    chat.post("coinblast again", channel=THREAD)
    world.told(chat.post("coinblast"))
    assert chat.refusals() == [403]

    chat.is_too_fast = True
    for message in [chat.post("coinblast") for _ in range(3)]:
        world.deleted(message)
    soon(lambda: "notices to authors wait" in world.bot.log())
    assert chat.refusals() == [403, 403]

    chat.token = "reset"
    chat.post("coinblast")
    assert world.bot.process.wait(60) == 1
    assert "Discord refuses MODSIFT_DISCORD_TOKEN" in world.bot.log().splitlines()[-1]
    assert chat.refusals() == [403, 403, 401]
