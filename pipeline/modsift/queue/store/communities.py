"""Which site each community is, so that servers which share a queue never speak for each other."""

import hashlib
import time
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Row, or_, select, update

from modsift.queue.records import ConflictError
from modsift.queue.store.database import Database
from modsift.queue.store.schema import communities

RENEW_SECONDS, _LEASE_SECONDS, _STARTING_SECONDS = 2, 8, 30
"""A server says this often that it runs, and is believed for so long. At first it needs longer."""
_c = communities.c


class Claim(NamedTuple):
    """What a server knows of the community that one of its models serves."""

    name: str
    """From the command line, or empty."""
    dataset: str | None = None
    """For a model from the registry."""
    url: str | None = None
    """Where decisions go."""
    targets: Collection[str] = ()
    """Those of the outbox that the server delivers to."""

    @property
    def site(self) -> str | None:
        """A URL may hold a token, so only its hash is stored."""
        return self.url and hashlib.sha256(self.url.encode()).hexdigest()


def _row(database: Database, name: str) -> Row[Any] | None:
    with database.reading() as connection:
        return connection.execute(select(communities).where(_c.name == name)).first()


def _is_served(database: Database, row: Row[Any]) -> bool:
    """Wait until the lease is renewed or runs out, since its server may have stopped a moment ago."""
    deadline = time.monotonic() + min(row.served_until - time.time(), _STARTING_SECONDS)
    while time.monotonic() < deadline:
        time.sleep(0.2)
        now = _row(database, row.name)
        if now and now != row:  # another worker of this server may have taken the community
            return (now.site, now.dataset) == (row.site, row.dataset)
    return False


def _differ(ours: str | None, theirs: str | None) -> bool:
    return bool(ours and theirs and ours != theirs)


def _is_anothers(database: Database, row: Row[Any], claim: Claim) -> bool:
    """A site may get another webhook or another model, but not both at once, and not while it runs."""
    if claim.site and claim.site == row.site:
        return False
    moved, remodelled = _differ(claim.site, row.site), not row.name and _differ(claim.dataset, row.dataset)
    return (moved and remodelled) or ((moved or remodelled) and _is_served(database, row))


def _choose(database: Database, claim: Claim) -> tuple[str, Row[Any] | None]:
    """A model with no name has the unnamed community. If that is another's, its dataset names it."""
    name = claim.name
    if not name and claim.dataset and _row(database, claim.dataset):
        name = claim.dataset
    row = _row(database, name)
    if not row or not _is_anothers(database, row, claim):
        return name, row
    if not name and claim.dataset and claim.dataset != row.dataset:
        return claim.dataset, None
    whose = f"the community {name}" if name else "a model with no name"
    raise ConflictError(
        f"Another server of {database.url} serves {whose}, and sends its decisions elsewhere. "
        "If this is another site, give its model a name of its own: modsift serve NAME=MODEL. "
        "If the site's address has changed, stop the other server first."
    )


def join(database: Database, claim: Claim) -> str:
    """Return the name of the server's community."""
    while True:
        name, row = _choose(database, claim)
        values: dict[str, object] = {}
        # A server that is only for moderators leaves the site as it is.
        if claim.site or not (row and row.site):
            values = {"site": claim.site, "targets": list(claim.targets)}
            values["served_until"] = time.time() + _STARTING_SECONDS
        values["dataset"] = claim.dataset or (row and row.dataset)
        with database.writing() as connection:
            if row:
                unchanged = (
                    _c.site.is_not_distinct_from(row.site),
                    _c.dataset.is_not_distinct_from(row.dataset),
                )
                change = update(communities).where(_c.name == name, *unchanged).values(values)
                joined = connection.execute(change.returning(_c.name)).first()
            else:
                new = database.insert_new(communities).values(name=name, **values)
                joined = connection.execute(new.returning(_c.name)).first()
        if joined:  # or else another server came first
            return name


def renew(database: Database, name: str, claim: Claim) -> bool:
    """Say that the server still runs. Return whether the community is still its own."""
    own = _c.name == name, _c.site.is_not_distinct_from(claim.site)
    with database.writing(flush=False) as connection:
        change = update(communities).where(*own).values(served_until=time.time() + _LEASE_SECONDS)
        return bool(connection.execute(change).rowcount) or not claim.site


def inherited(database: Database, claims: Collection[Claim]) -> list[str]:
    """Return the unnamed community, if it is this site's from before its models had names."""
    same = [_c.site == each.site for each in claims if each.site]
    same += [_c.site.is_(None) & (_c.dataset == (each.dataset or each.name)) for each in claims]
    query = select(_c.name).where(_c.name == "", _c.served_until < time.time(), or_(*same))
    with database.reading() as connection:
        return list(connection.execute(query).scalars())


def named(database: Database) -> list[str]:
    with database.reading() as connection:
        return list(connection.execute(select(_c.name).where(_c.name != "").order_by(_c.name)).scalars())


def of_dataset(database: Database, dataset: str, community: str | None) -> list[str]:
    """Return the communities whose items a dataset reads. Rows to label come under their dataset's name."""
    if community:
        return [dataset, community]
    unnamed = _row(database, "")
    if unnamed and _differ(unnamed.dataset, dataset) and _row(database, dataset):
        return [dataset]
    return [dataset, ""]


def learning_of(database: Database, name: str) -> dict[str, Any] | None:
    row = _row(database, name)
    return row.learning if row else None


def store_learning(database: Database, name: str, learning: dict[str, Any]) -> None:
    with database.writing() as connection:
        connection.execute(update(communities).where(_c.name == name).values(learning=learning))
