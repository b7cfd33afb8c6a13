"""The queue's tables. A change here needs a migration. Times are seconds since 1970."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)


def _bytea(value: bytes) -> str:
    return f"\\x{value.hex()}"


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, default=_bytea).encode


def _storable(value: str) -> str:
    return value.replace("\0", "\ufffd")


class AnyText(TypeDecorator[str]):
    """A user's text. PostgreSQL takes no NUL."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _storable(value)


def storable_json(value: object) -> str:
    """Return JSON whose strings are as `AnyText` leaves them."""
    # NUL is free to stand for an escaped backslash, since JSON has escaped every real one.
    return _encode(value).replace("\\\\", "\0").replace("\\u0000", "\ufffd").replace("\0", "\\\\")


CONVERSIONS: dict[type, Callable[[Any], str]] = {AnyText: _storable, JSON: storable_json}
_Serial = BigInteger().with_variant(Integer, "sqlite")
_Json = JSON(none_as_null=True)
metadata = MetaData()

versions = Table(
    "modsift_versions",
    metadata,
    Column("key", Text, primary_key=True),
    Column("version", _Json, nullable=False),
)

items = Table(
    "modsift_items",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("community", Text, nullable=False),
    Column("caller_id", AnyText),
    Column("editable", Boolean, nullable=False, server_default=text("false")),  # or the id is only a token
    Column("revision", BigInteger),
    Column("time", Double, nullable=False),
    # What the model made of the comment
    Column("version", Text, nullable=False),
    Column("scores", _Json, nullable=False),
    Column("harm", Double, nullable=False),
    Column("prediction", AnyText, nullable=False),
    Column("flagged", Boolean, nullable=False),
    Column("action", Text, nullable=False),
    Column("model_action", Text),  # the model's own, if a rule, a precedent or a wave acted
    Column("reason", Text),
    Column("rule", AnyText),  # the community's rule that the verdict named
    Column("first_action", Text),  # with the next, what it got on arrival, if its precedent has changed since
    Column("first_rule", AnyText),
    Column("review_from", Double),  # the threshold that a review budget had set
    Column("audit_rate", Double),  # for a comment of the audit sample, its chance of being drawn
    Column("shadow_model", AnyText),
    Column("shadow_harm", Double),
    Column("shadow_action", Text),
    # What an erasure takes away
    Column("text", AnyText),
    Column("parent", AnyText),
    Column("features", _Json),
    Column("author", AnyText),
    Column("trust", BigInteger),
    Column("age_days", Double),
    Column("url", AnyText),
    Column("explanation", _Json),
    Column("precedent", Text),  # the id of the decided item that it is a copy or a near-copy of
    Column("follows", Boolean, nullable=False, server_default=text("false")),  # it has that item's outcome
    Column("wave", Text),
    # Where it stands. The events are the record, and these columns follow from them.
    Column("waiting", Boolean, nullable=False),
    Column("edited", Boolean, nullable=False, server_default=text("false")),
    Column("erased", Boolean, nullable=False, server_default=text("false")),
    Column("priority", Double, nullable=False),
    Column("held_by", Text),
    Column("held_in", Text),  # the moderator's tab
    Column("held_until", Double),
    Column("outcome", Text),
    Column("labels", _Json),
    Column("decided_rule", AnyText),
    Column("decided_by", Text),
    Column("decided_along", Boolean, nullable=False, server_default=text("false")),  # with its wave, unread
    Column("disputed", Boolean, nullable=False, server_default=text("false")),
)

WAITING = "waiting AND NOT edited"
LIVE_TRAFFIC = "action IN ('allow', 'review', 'remove')"
UNEXPLAINED = "text IS NOT NULL AND explanation IS NULL"
"""SQLite uses a partial index only for a query that repeats its condition."""


def _partial(name: str, condition: str, *keys: ColumnElement[Any] | str) -> None:
    columns = [items.c[key] if isinstance(key, str) else key for key in keys]
    Index(f"modsift_items_{name}", *columns, sqlite_where=text(condition), postgresql_where=text(condition))


_partial("caller", "caller_id IS NOT NULL", "caller_id")
_partial("author", "author IS NOT NULL", "author")
_partial("precedent", "precedent IS NOT NULL", "precedent")
_partial("wave", "wave IS NOT NULL", "wave")
_partial("held", "held_by IS NOT NULL", "held_by")
_partial("unexplained", UNEXPLAINED, "seq")
# These hold every column that the dashboard counts by, so that it need not read a million items.
_DECISION = "community", "version", "action", "outcome", "decided_by", "shadow_model", "shadow_action"
_WHOSE = "model_action", "decided_along"
_WAIT = "time", "audit_rate", "waiting", "edited"
_partial("waiting", WAITING, items.c.priority.desc(), "seq", "community", *_WAIT)
_partial("audit", "audit_rate IS NOT NULL", *_WAIT, "seq", "flagged", *_DECISION, *_WHOSE)
_partial("decided", "outcome IS NOT NULL", "seq", "time", "disputed", *_DECISION, *_WHOSE)
_partial("traffic", LIVE_TRAFFIC, "community", "action", "time", "version")
_PAIR = "community", "version", "action", "shadow_action", "time"
_partial("shadow", "shadow_model IS NOT NULL", "shadow_model", *_PAIR)

events = Table(
    "modsift_events",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("item", ForeignKey(items.c.seq, ondelete="CASCADE"), nullable=False, index=True),
    Column("time", Double, nullable=False),
    Column("by", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("action", Text),
    Column("labels", _Json),
    Column("rule", AnyText),
    Column("note", AnyText),
    Column("reporter", Text),  # a hash that tells one item's reporters apart
    Column("along", BigInteger),  # the decision on the member of its wave that the moderator read
    sqlite_autoincrement=True,  # a webhook's receiver orders events by this number, so none is used twice
)

# The hashes of each text that a moderator has read and decided
precedents = Table(
    "modsift_precedents",
    metadata,
    Column("seq", _Serial, primary_key=True, autoincrement=False),  # that of the decision's event
    Column("item", ForeignKey(items.c.seq, ondelete="CASCADE"), nullable=False, index=True),
    Column("exact", BigInteger, nullable=False),
    Column("sketch", LargeBinary),
    Column("wave", Text, index=True),
)

# The hashes of the latest comments, among which a wave may form
sightings = Table(
    "modsift_sightings",
    metadata,
    Column("seq", _Serial, ForeignKey(items.c.seq, ondelete="CASCADE"), primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("cluster", Text, nullable=False, index=True),  # the name that its wave has, or would have
    Column("author", BigInteger),
    Column("exact", BigInteger, nullable=False),
    Column("sketch", LargeBinary, nullable=False),
)


def _keys_of(table: Table) -> Table:
    """Return the table that finds the rows of another by their hashes."""
    return Table(
        f"{table.name}_keys",
        metadata,
        Column("key", BigInteger, primary_key=True),
        Column("seq", ForeignKey(table.c.seq, ondelete="CASCADE"), primary_key=True, index=True),
        sqlite_with_rowid=False,
    )


precedent_keys, sighting_keys = _keys_of(precedents), _keys_of(sightings)

accounts = Table(
    "modsift_accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("key_hash", Text, nullable=False, unique=True),
)

outbox = Table(
    "modsift_outbox",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("community", Text, nullable=False, server_default=""),
    Column("subject", AnyText, nullable=False, index=True),  # messages about one subject go out in order
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Double, nullable=False),
    Column("problem", Text),
    Index("modsift_outbox_due", "target", "community", "due"),
)

communities = Table(
    "modsift_communities",
    metadata,
    Column("name", Text, primary_key=True),
    Column("dataset", Text),  # of its latest model from the registry
    Column("site", Text),  # a hash of the URL that its decisions go to
    Column("targets", _Json, nullable=False),  # those of the outbox that its server delivers to
    Column("served_until", Double, nullable=False),
    Column("expired_until", Double),  # retention has deleted comments from before this time
    Column("learning", _Json),  # what `modsift start` has learned, and waits for
)

rulebooks = Table(
    "modsift_rulebooks",
    metadata,
    Column("seq", _Serial, primary_key=True),
    Column("community", Text, nullable=False, index=True),
    Column("time", Double, nullable=False),
    Column("by", Text, nullable=False),
    Column("note", AnyText),
    Column("rules", _Json, nullable=False),  # all of them: the latest row is in force
)

alerts = Table(
    "modsift_alerts",
    metadata,
    Column("community", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("message", Text, nullable=False),
)
