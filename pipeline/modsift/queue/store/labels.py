"""The decided items, as labels for training."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, case, func, select

from modsift.data.decided import Decided
from modsift.queue.audit import Drawn, pooled_weights, response_weights
from modsift.queue.records import SUGGESTER, Version
from modsift.queue.store.database import Database
from modsift.queue.store.items import read_versions
from modsift.queue.store.rules import renames
from modsift.queue.store.schema import events, items, versions

_c = items.c
BY_MODERATOR = and_(_c.outcome.is_not(None), _c.decided_by != SUGGESTER)
_IS_SAMPLED = _c.audit_rate.is_not(None)


def _can_train(communities: Collection[str]) -> ColumnElement[bool]:
    """A wave is one decision, or its copies would vouch for each other."""
    return and_(_c.community.in_(communities), _c.text.is_not(None), ~_c.decided_along)


def _drawn(
    connection: Connection, action: ColumnElement[str], *conditions: ColumnElement[bool]
) -> list[Drawn]:
    scored = _c.seq, _c.time, _c.version, action, _c.flagged, _c.audit_rate
    standing = case((BY_MODERATOR, _c.outcome == "remove")), _c.waiting & ~_c.edited
    query = select(*scored, *standing, _c.shadow_model, _c.shadow_action)
    # With ORDER BY, a database would rather walk through all items than use the sample's index.
    return sorted(map(Drawn._make, connection.execute(query.where(*conditions))))


def audit_sample(connection: Connection, *conditions: ColumnElement[bool]) -> list[Drawn]:
    """Return the sampled comments in the order of arrival, each with the model's own action."""
    return _drawn(connection, func.coalesce(_c.model_action, _c.action), _IS_SAMPLED, *conditions)


def decided_items(database: Database, communities: Collection[str]) -> Iterator[Decided]:
    """Yield each item that has a text and a verdict, in the order of arrival."""
    own = _can_train(communities)
    with database.reading() as connection:
        sample, held = (
            _drawn(connection, _c.action, own, each) for each in (_IS_SAMPLED, _c.action == "review")
        )
        renamed = {community: renames(connection, community) for community in communities}
        weights, pooled = response_weights(sample), pooled_weights(sample, held)
        query = select(items, BY_MODERATOR.label("by_moderator")).where(own, _c.outcome.is_not(None))
        models = dict[str, Version]()
        for row in connection.execute(query.order_by(_c.seq)).all():
            if row.version not in models:
                models |= read_versions(connection, [row.version])
            yield Decided(
                id=row.caller_id or row.id,
                text=row.text,
                parent=row.parent,
                features=row.features,
                time=datetime.fromtimestamp(row.time, UTC).isoformat(timespec="seconds"),
                harmful=row.outcome == "remove",
                labels=row.labels,
                offered=models[row.version].space.labels,
                weight=weights.get(row.seq),
                disputed=row.disputed,
                feedback=not row.by_moderator,
                rule=renamed[row.community].get(row.decided_rule, row.decided_rule),
                audited=row.audit_rate is not None,
                pooled=pooled.get(row.seq),
            )


class Tally(NamedTuple):
    """Of the moderators' decisions that can train."""

    removed: int
    allowed: int
    new: int
    """Those that were made after some event."""
    event: int
    """The latest event."""


def tally(database: Database, communities: Collection[str], after: int) -> Tally:
    own = _can_train(communities), BY_MODERATOR
    recent = select(events.c.item).where(events.c.seq > after, events.c.kind == "decision")
    with database.reading() as connection:
        event = connection.execute(select(func.max(events.c.seq))).scalar() or 0
        outcomes = connection.execute(select(_c.outcome, func.count()).where(*own).group_by(_c.outcome))
        counts = dict(outcomes.all())
        new = connection.execute(select(func.count()).where(*own, _c.seq.in_(recent))).scalar_one()
    return Tally(counts.get("remove", 0), counts.get("allow", 0), new, event)


def latest_version(database: Database, communities: Collection[str]) -> Version | None:
    last = (
        select(versions.c.version)
        .join(items, _c.version == versions.c.key)
        .where(_c.community.in_(communities))
    )
    with database.reading() as connection:
        found = connection.execute(last.order_by(_c.seq.desc()).limit(1)).scalar()
    return Version.model_validate(found) if found else None


def all_communities(database: Database) -> list[str]:
    with database.reading() as connection:
        return list(connection.execute(select(_c.community).distinct().order_by(_c.community)).scalars())
