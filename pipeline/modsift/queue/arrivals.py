"""From scored comments to the rows that the queue stores."""

import hashlib
import json
import random
import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from modsift.bundle.model import Model
from modsift.bundle.rule import ACTIONS
from modsift.models.context.inputs import Context
from modsift.queue.records import Version, priority

MAX_ID = 200


class Comment(NamedTuple):
    text: str
    id: str | None = None
    parent: str | None = None
    features: Mapping[str, str] | None = None
    author: str | None = None
    url: str | None = None
    store: bool = True
    """Whether the text may be kept."""
    editable: bool = True
    """Whether another text under the same id is an edit. Perspective's token may be one for all comments."""
    revision: int | None = None
    """A number that grows with each edit."""


class Judged(NamedTuple):
    """What a model made of one comment."""

    scores: list[float]
    harm: float
    prediction: str
    flagged: bool
    action: str
    reason: str | None = None
    review_from: float | None = None
    """The threshold that a review budget has set."""


def judge(model: Model, texts: list[str], context: Context | None = None) -> list[Judged]:
    """A model with no band sends what it flags to review, and removes nothing."""
    verdicts, rule = model.judge(texts, *context or ()), model.rule
    scores, decisions = verdicts.scores, rule.decide(verdicts.scores)
    # A model that does not know its harmless class has no actions, and no route asks for them.
    severity = rule.acting.severity(scores, verdicts.held) if rule.knows_harm else verdicts.held.astype(int)
    columns = (
        scores.tolist(),
        rule.harm(scores).max(axis=1).tolist(),
        rule.name(decisions),
        rule.is_harmful(decisions).tolist(),
        [ACTIONS[k] for k in severity.tolist()],
        verdicts.reasons(),
    )
    return [Judged(*each) for each in zip(*columns, strict=True)]


class Arrival(NamedTuple):
    version: Version
    row: dict[str, Any]


class Receipt(NamedTuple):
    decision_id: str
    action: str
    """The one that stands for the comment: a moderator's, or else that of the first reply."""
    repeat: bool


def decision_id(community: str, comment: Comment) -> str:
    """Return an id that a repeated request gets again. Without the caller's id, no request is a repeat."""
    if comment.id is None:
        # The time comes first, so that new rows are neighbours in the index.
        return f"{time.time_ns() >> 20:012x}{secrets.token_hex(10)}"
    return hashlib.blake2b(
        json.dumps([community, comment.id, comment.text]).encode(), digest_size=16
    ).hexdigest()


def arrivals(
    community: str,
    version: Version,
    comments: Sequence[Comment],
    judged: Sequence[Judged],
    audit_rate: float = 0,
    keep_all: bool = False,
) -> list[Arrival]:
    """The text is kept of what goes to people, of what is removed, and of the audit sample."""
    now, key, found = time.time(), version.key, []
    for comment, each in zip(comments, judged, strict=True):
        readable = comment.store and bool(comment.text.strip())
        audited, held = readable and random.random() < audit_rate, each.action == "review"
        kept = audited or (readable and (keep_all or each.action != "allow"))
        row = each._asdict() | {
            "id": decision_id(community, comment),
            "community": community,
            "caller_id": comment.id and comment.id[:MAX_ID],
            "editable": comment.editable and comment.id is not None,
            "revision": comment.revision,
            "time": now,
            "version": key,
            "audit_rate": audit_rate if audited else None,
            "text": comment.text if kept else None,
            "parent": comment.parent if kept else None,
            "features": comment.features if kept else None,
            "author": comment.author if kept else None,
            "url": comment.url if kept else None,
            "waiting": audited or (kept and held),
            "priority": priority(held, each.harm, audited),
        }
        found.append(Arrival(version, row))
    return found
