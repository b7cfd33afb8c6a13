"""A comment on its way in: judging it, and the row that the queue stores of it."""

import hashlib
import json
import random
import secrets
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from modsift.bundle.model import Model
from modsift.bundle.verdicts import Reason, Verdict
from modsift.models.context.model import Context
from modsift.queue.records import Version, priority
from modsift.text.characters import unescape
from modsift.text.markup.reading import read_markup

MAX_ID = 200


class Comment(NamedTuple):
    """Every protocol makes this of what it is sent."""

    text: str
    """As a reader sees it, and so as the queue keeps it."""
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
    html: str | None = None
    """The text with its tags, if it came as HTML."""
    trust: int | None = None
    """The author's level of trust on the site."""
    age_days: float | None = None
    """That of the author's account."""

    def as_html(self) -> Self:
        """Return the comment, with its text taken for HTML."""
        (shown,) = unescape(read_markup([self.text]).whole)
        return self._replace(text=shown, html=self.text)

    def given_to(self, model: Model) -> str:
        """A model that reads markup needs the tags, to tell a quote from the author's own words."""
        return self.html if self.html and model.manifest.text.markup else self.text


def judge(model: Model, texts: list[str], context: Context | None = None) -> list[Verdict]:
    """A model with no band sends what it flags to review, and removes nothing."""
    return list(model.judge(texts, *context or ()))


class Arrival(NamedTuple):
    """A verdict, and what the queue's tables gain by it."""

    verdict: Verdict
    version: Version
    row: dict[str, Any]
    comment: Comment
    in_order: bool

    def linked(self, **links: object) -> Self:
        """Link the row to other items. That says much of its text, so it needs the leave to store one."""
        return self._replace(row=self.row | links) if self.comment.store else self

    def overruled(self, action: str, reason: Reason, rule: str | None) -> Self:
        """Return the arrival with another action than the one that it came with."""
        own = self.verdict.model_action or self.verdict.action
        verdict = self.verdict._replace(action=action, reason=reason, rule=rule, model_action=own)
        acted = _acted(self.comment, verdict, self.row["audit_rate"] is not None, self.in_order)
        return self._replace(verdict=verdict, row=self.row | acted)


def _is_readable(comment: Comment) -> bool:
    return comment.store and bool(comment.text.strip())


def _acted(comment: Comment, verdict: Verdict, audited: bool, in_order: bool) -> dict[str, Any]:
    """The text is kept of what goes to people, of what is removed, and of the audit sample."""
    kept = audited or (verdict.action != "allow" and _is_readable(comment))
    held = verdict.action == "review"
    return {
        "action": verdict.action,
        "model_action": verdict.model_action,
        "reason": verdict.reason,
        "rule": verdict.rule,
        "text": comment.text if kept else None,
        "parent": comment.parent if kept else None,
        "features": comment.features if kept else None,
        "author": comment.author if kept else None,
        "trust": comment.trust if kept else None,
        "age_days": comment.age_days if kept else None,
        "url": comment.url if kept else None,
        "waiting": audited or (kept and held),
        "priority": priority(held, verdict.harm, audited, in_order),
    }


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
    verdicts: Iterable[Verdict],
    audit_rate: float = 0,
    in_order: bool = False,
) -> list[Arrival]:
    """Each comment whose text may be kept is drawn for the audit sample by chance."""
    now, found = time.time(), []
    for comment, verdict in zip(comments, verdicts, strict=True):
        audited = _is_readable(comment) and random.random() < audit_rate
        row = {
            "id": decision_id(community, comment),
            "community": community,
            "caller_id": comment.id and comment.id[:MAX_ID],
            "editable": comment.editable and comment.id is not None,
            "revision": comment.revision,
            "time": now,
            "version": version.key,
            "scores": verdict.scores,
            "harm": verdict.harm,
            "prediction": verdict.prediction,
            "flagged": verdict.flagged,
            "review_from": verdict.review_from,
            "audit_rate": audit_rate if audited else None,
            "precedent": None,
            "follows": False,
            "wave": None,
            **_acted(comment, verdict, audited, in_order),
        }
        found.append(Arrival(verdict, version, row, comment, in_order))
    return found
