"""Filling a review queue with comments whose scores a test chooses."""

import json
from pathlib import Path

from sqlalchemy import update

from modsift.bundle.band import Band
from modsift.bundle.verdicts import Verdict
from modsift.data.space import LabelSpace
from modsift.queue.arrivals import Comment, arrivals
from modsift.queue.records import Version
from modsift.queue.store import outbox, schema
from modsift.queue.store.intake import Intake
from modsift.queue.store.items import Filter, find_items
from modsift.queue.store.moderating import Tab, take_next

SECRET = "whsec_" + "c2VzYW1l" * 4


def version(task="binary", labels=("ok", "flagged"), name="forum@1"):
    return Version(
        name=name,
        digest="0" * 64,
        space=LabelSpace(task=task, labels=labels),
        harmless=None if task == "multilabel" else labels[0],
        thresholds=dict.fromkeys(labels if task == "multilabel" else labels[-1:], 0.5),
        band=Band(review=[0.3], remove=[0.9]),
    )


def judged(harm, labels=("ok", "flagged")):
    action = "remove" if harm >= 0.9 else "review" if harm >= 0.3 else "allow"
    scores, flagged = [1 - harm] * (len(labels) - 1) + [harm], harm >= 0.5
    prediction = labels[-1] if flagged else labels[0]
    return Verdict(scores, [label == prediction for label in labels], prediction, flagged, harm, action)


def send(database, scored, model=None, community="", audit_rate=0):
    """Add comments or texts, each with its score. Return the verdicts as they stand."""
    model, scored = model or version(), list(scored.items() if isinstance(scored, dict) else scored)
    comments = [Comment(each) if isinstance(each, str) else each for each, _ in scored]
    verdicts = [judged(harm, model.space.labels) for _, harm in scored]
    return Intake(database).add(arrivals(community, model, comments, verdicts, audit_rate))


def put(*arguments, **options):
    return [each.decision_id for each in send(*arguments, **options)]


def waiting(database, **only):
    return [each.text for each in find_items(database, "waiting", Filter(**only), 200)]


def age(database, table, column, seconds):
    table = getattr(schema, table)
    with database.writing() as connection:
        connection.execute(update(table).values({column: table.c[column] - seconds}))


def take(database, moderator, tab=""):
    return take_next(database, Tab(moderator, tab), Filter())[0]


def delivered(database, community="", target=outbox.SITE):
    """Deliver all that is due, and return the data of each message."""
    sent = []
    while outbox.deliver_next(database, target, [community], sent.append):
        pass
    return [json.loads(each.body)["data"] for each in sent]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def on_disk(database):
    path = Path(database.url.removeprefix("sqlite:///"))
    return (
        b"".join(each.read_bytes() for each in path.parent.glob("queue.db*")) if database.is_sqlite else b""
    )
