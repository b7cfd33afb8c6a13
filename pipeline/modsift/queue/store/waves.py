"""Finding bursts of near-identical comments.

Each comment of enough substance leaves a sighting, which is only hashes and lasts for an hour. Sightings that
are alike make a cluster, and a cluster with enough senders is a wave.
"""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select, update

from modsift.queue.arrivals import Arrival
from modsift.queue.store.database import Database
from modsift.queue.store.items import chunks
from modsift.queue.store.precedents import ALIKE, DECIDED, NEAR, following
from modsift.queue.store.schema import items, precedents, sighting_keys, sightings
from modsift.text.fingerprints import UNMISTAKABLE, Fingerprint, hashed, similarity

WINDOW_SECONDS = 3600
AUTHORS, POSTS, REQUESTS = 3, 5, 10
"""A wave has so many authors. Where none is named it has so many posts, or requests that may be retries."""
BANDS, _MAX_COUNTED = 8, 100
_c, _s = items.c, sightings.c
_SENDERS = (
    select(_s.author, _s.exact, _c.caller_id, _c.editable)
    .join(items)
    .where(_s.cluster == bindparam("name"), _s.time > bindparam("since"))
    .order_by(_s.seq.desc())
    .limit(_MAX_COUNTED)
)
_ANY_MEMBER = select(_c.seq).where(_c.wave == bindparam("name")).limit(1)
_DECISIONS = DECIDED.where(precedents.c.wave == bindparam("name")).order_by(precedents.c.seq.desc())
_SEQS = select(_c.seq, _c.id).where(_c.id.in_(bindparam("ids", expanding=True)))


def author_key(community: str, author: str) -> int:
    return hashed(community, "author", author)


class _Sender(NamedTuple):
    author: int | None
    exact: int
    caller_id: str | None
    editable: bool


def _are_enough(senders: Sequence[_Sender]) -> bool:
    authors = {each.author for each in senders} - {None}
    unnamed = [each for each in senders if each.author is None]
    # The edits of a comment are one post.
    posts = {each.caller_id if each.editable else (each.caller_id, each.exact) for each in unnamed}
    requests = sum(each.caller_id is None for each in unnamed)
    return len(authors) * POSTS + len(posts) * AUTHORS >= AUTHORS * POSTS or requests >= REQUESTS


class _Sighted(NamedTuple):
    arrival: Arrival
    marks: Fingerprint
    sketch: bytes

    @property
    def sender(self) -> _Sender:
        row, author = self.arrival.row, self.arrival.comment.author
        key = author_key(row["community"], author) if author else None
        return _Sender(key, self.marks.exact, row["caller_id"], row["editable"])


@dataclass(eq=False)
class _Cluster:
    name: str
    is_wave: bool = False
    senders: list[_Sender] = field(default_factory=list)
    decisions: Sequence[Row[Any]] = ()
    new: list[_Sighted] = field(default_factory=list)
    absorbed: list[str] = field(default_factory=list)


def _as_member(cluster: _Cluster, sighted: _Sighted) -> Arrival:
    arrival, verdict = sighted.arrival, sighted.arrival.verdict
    if any(each.outcome == "allow" for each in cluster.decisions):
        return arrival.linked(wave=cluster.name) if verdict.action == "review" else arrival
    # A cluster can drift, step by step. Only what is like the text that was read is removed unread.
    for decided in cluster.decisions:
        if decided.sketch and similarity(sighted.sketch, decided.sketch) >= ALIKE:
            return following(arrival, decided, "wave").linked(wave=cluster.name)
    if verdict.reason not in ("rule", "precedent"):
        arrival = arrival.overruled("review", "wave", verdict.rule)
    return arrival.linked(wave=cluster.name)


class Waves:
    """The clusters that the comments of one transaction fall into."""

    def __init__(
        self, database: Database, connection: Connection, comments: Sequence[tuple[Arrival, Fingerprint]]
    ) -> None:
        self._database, self._connection = database, connection
        self._since, self._clusters = time.time() - WINDOW_SECONDS, dict[str, _Cluster]()
        sighted = [
            _Sighted(arrival, marks, marks.sketch)
            for arrival, marks in comments
            if marks.sketch and marks.substance >= UNMISTAKABLE
        ]
        keys = {band for each in sighted for band in each.marks.bands[:BANDS]}
        latest = database.latest_by_key(connection, sightings, keys)
        self._buckets = {
            key: (row.cluster, row.sketch) for key, row in latest.items() if row.time > self._since
        }
        self._passing = list[tuple[_Cluster, _Sighted]]()
        for each in sighted:
            self._add(each)

    def _cluster(self, name: str) -> _Cluster:
        if name not in self._clusters:
            cluster, named = _Cluster(name), {"name": name}
            cluster.is_wave = self._connection.execute(_ANY_MEMBER, named).first() is not None
            if cluster.is_wave:
                cluster.decisions = self._connection.execute(_DECISIONS, named).all()
            else:
                senders = self._connection.execute(_SENDERS, named | {"since": self._since})
                cluster.senders = list(map(_Sender._make, senders))
            self._clusters[name] = cluster
        return self._clusters[name]

    def _joined(self, clusters: list[_Cluster]) -> _Cluster:
        """Return the first that a moderator has decided, or else make one of them all."""
        for cluster in clusters:
            if cluster.decisions:
                return cluster
        first, *others = sorted(clusters, key=lambda each: not each.is_wave)
        for other in others:
            first.senders += other.senders
            first.new += other.new
            first.absorbed += [other.name, *other.absorbed]
            self._clusters |= dict.fromkeys([other.name, *other.absorbed], first)
        return first

    def _add(self, sighted: _Sighted) -> None:
        bands = sighted.marks.bands[:BANDS]
        met = {self._buckets[band] for band in bands if band in self._buckets}
        ranked = sorted(((similarity(sighted.sketch, sketch), name) for name, sketch in met), reverse=True)
        alike = list(dict.fromkeys(self._cluster(name) for closeness, name in ranked if closeness >= NEAR))
        if not sighted.arrival.comment.store:  # it is held with a wave, and leaves no trace
            self._passing += [(cluster, sighted) for cluster in alike if cluster.is_wave][:1]
            return
        cluster = self._joined(alike) if alike else _Cluster(secrets.token_hex(8))
        self._clusters[cluster.name] = cluster
        cluster.new.append(sighted)
        cluster.senders.append(sighted.sender)
        self._buckets |= dict.fromkeys(bands, (cluster.name, sighted.sketch))

    def members(self) -> list[Arrival]:
        """Return the comments that are part of a wave, as that leaves them. Earlier ones are joined to it."""
        found = [_as_member(cluster, sighted) for cluster, sighted in self._passing]
        for cluster in dict.fromkeys(self._clusters.values()):
            if cluster.absorbed:
                renamed = update(sightings).where(_s.cluster.in_(cluster.absorbed))
                self._connection.execute(renamed.values(cluster=cluster.name))
            begins = not cluster.is_wave and len(cluster.senders) > 1 and _are_enough(cluster.senders)
            if begins or (cluster.is_wave and cluster.absorbed):
                earlier = _c.seq.in_(select(_s.seq).where(_s.cluster == cluster.name))
                for condition in (earlier, _c.wave.in_(cluster.absorbed)):
                    self._connection.execute(update(items).where(condition).values(wave=cluster.name))
            if begins or cluster.is_wave:
                found += [_as_member(cluster, sighted) for sighted in cluster.new]
        return found

    def store(self) -> None:
        """Store the sightings, once their items are."""
        new = {
            sighted.arrival.row["id"]: (cluster.name, sighted)
            for cluster in dict.fromkeys(self._clusters.values())
            for sighted in cluster.new
        }
        rows, keys, now = [], [], time.time()
        stored = [row for ids in chunks(new) for row in self._connection.execute(_SEQS, {"ids": ids}).all()]
        for seq, id in stored:
            name, sighted = new[id]
            hashes = {"author": sighted.sender.author, "exact": sighted.marks.exact, "sketch": sighted.sketch}
            rows.append({"seq": seq, "time": now, "cluster": name} | hashes)
            keys += [{"key": band, "seq": seq} for band in sighted.marks.bands[:BANDS]]
        if rows:
            self._database.insert_many(self._connection, sightings, rows)
            self._database.insert_many(self._connection, sighting_keys, keys)
