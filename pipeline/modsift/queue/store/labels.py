"""The decided items, as labels for training."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, and_, case, select

from modsift.data.decided import Decided
from modsift.queue.audit import Drawn, response_weights
from modsift.queue.records import SUGGESTER, Version
from modsift.queue.store.database import Database
from modsift.queue.store.items import read_versions
from modsift.queue.store.schema import items, versions

_c = items.c
BY_MODERATOR = and_(_c.outcome.is_not(None), _c.decided_by != SUGGESTER)


def audit_sample(connection: Connection, *conditions: ColumnElement[bool]) -> list[Drawn]:
    """Return the sampled comments in the order of arrival."""
    scored = _c.seq, _c.time, _c.version, _c.action, _c.flagged, _c.audit_rate
    standing = case((BY_MODERATOR, _c.outcome == "remove")), _c.waiting & ~_c.edited
    query = select(*scored, *standing, _c.shadow_model, _c.shadow_action)
    # With ORDER BY, a database would rather walk through all items than use the sample's index.
    return sorted(map(Drawn._make, connection.execute(query.where(_c.audit_rate.is_not(None), *conditions))))


def decided_items(database: Database, communities: Collection[str]) -> Iterator[Decided]:
    """Yield each item that has a text and a verdict, in the order of arrival."""
    own = and_(_c.community.in_(communities), _c.text.is_not(None))
    with database.reading() as connection:
        weights = response_weights(audit_sample(connection, own))
        query = select(items, BY_MODERATOR.label("by_moderator")).where(own, _c.outcome.is_not(None))
        models = dict[str, Version]()
        for row in connection.execute(query.order_by(_c.seq)).all():
            if row.audit_rate and row.seq not in weights:
                continue  # it would train now, and be held out once moderators have got that far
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
            )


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
