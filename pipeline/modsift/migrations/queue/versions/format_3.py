"""Queue format 3: a community's rules, the rule of each verdict and decision, reports, and precedents."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from modsift.text.fingerprints import Fingerprint

revision, down_revision = "3", "2"

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_DECISION = (
    "community version action outcome decided_by shadow_model shadow_action model_action decided_along"
)
_WIDENED_INDEXES = {
    "audit": ("audit_rate IS NOT NULL", f"time audit_rate waiting edited seq flagged {_DECISION}"),
    "decided": ("outcome IS NOT NULL", f"seq time disputed {_DECISION}"),
}
_STEPS = "SELECT item, seq, kind FROM modsift_events WHERE kind IN ('decision', 'undo') ORDER BY seq"
_DECIDED = """
    SELECT seq, community, text, parent, outcome FROM modsift_items
    WHERE outcome IS NOT NULL AND text IS NOT NULL AND action != 'label' AND seq > :after
    ORDER BY seq LIMIT 2000
"""


def _index_items(name: str, condition: str, *columns: str) -> None:
    where = sa.text(condition)
    op.create_index(
        f"modsift_items_{name}", "modsift_items", list(columns), sqlite_where=where, postgresql_where=where
    )


def _add_columns() -> None:
    for name in ("rule", "decided_rule", "model_action", "first_action", "first_rule", "precedent", "wave"):
        op.add_column("modsift_items", sa.Column(name, sa.Text))
    for name in ("follows", "decided_along"):
        op.add_column(
            "modsift_items", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.text("false"))
        )
    op.add_column("modsift_items", sa.Column("trust", sa.BigInteger))
    op.add_column("modsift_items", sa.Column("age_days", sa.Double))
    for name in ("rule", "reporter"):
        op.add_column("modsift_events", sa.Column(name, sa.Text))
    op.add_column("modsift_events", sa.Column("along", sa.BigInteger))
    op.add_column("modsift_communities", sa.Column("learning", sa.JSON))
    op.add_column("modsift_communities", sa.Column("expired_until", sa.Double))


def _goes_with(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.seq", ondelete="CASCADE")


def _add_keys(table: str) -> sa.Table:
    return op.create_table(
        f"{table}_keys",
        sa.Column("key", sa.BigInteger, primary_key=True),
        sa.Column("seq", _SERIAL, _goes_with(table), primary_key=True, index=True),
        sqlite_with_rowid=False,
    )


def _standing_decisions(connection: sa.Connection) -> dict[int, int]:
    """Return the event of each item's latest decision that was not undone."""
    made = defaultdict[int, list[int]](list)
    for item, seq, kind in connection.execute(sa.text(_STEPS)):
        if kind == "decision":
            made[item].append(seq)
        else:
            made[item].pop()
    return {item: seqs[-1] for item, seqs in made.items() if seqs}


def _make_precedents(connection: sa.Connection, precedents: sa.Table, keys: sa.Table) -> None:
    decisions, after = _standing_decisions(connection), 0
    while rows := connection.execute(sa.text(_DECIDED), {"after": after}).all():
        after, new, new_keys = rows[-1].seq, [], []
        for row in rows:
            if seq := decisions.get(row.seq):  # or else it has only a client's suggestion
                marks = Fingerprint.of(row.community, row.text, row.parent)
                new.append({"seq": seq, "item": row.seq, "exact": marks.exact, "sketch": marks.sketch})
                own = {marks.exact, *(marks.bands if row.outcome == "remove" else ())}
                new_keys += [{"key": key, "seq": seq} for key in own]
        if new:
            connection.execute(precedents.insert(), new)
            connection.execute(keys.insert(), new_keys)


def _add_precedents() -> None:
    precedents = op.create_table(
        "modsift_precedents",
        sa.Column("seq", _SERIAL, primary_key=True, autoincrement=False),
        sa.Column("item", _SERIAL, _goes_with("modsift_items"), nullable=False, index=True),
        sa.Column("exact", sa.BigInteger, nullable=False),
        sa.Column("sketch", sa.LargeBinary),
        sa.Column("wave", sa.Text, index=True),
    )
    _make_precedents(op.get_bind(), precedents, _add_keys("modsift_precedents"))


def _add_sightings() -> None:
    op.create_table(
        "modsift_sightings",
        sa.Column("seq", _SERIAL, _goes_with("modsift_items"), primary_key=True),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("cluster", sa.Text, nullable=False, index=True),
        sa.Column("author", sa.BigInteger),
        sa.Column("exact", sa.BigInteger, nullable=False),
        sa.Column("sketch", sa.LargeBinary, nullable=False),
    )
    _add_keys("modsift_sightings")


def upgrade() -> None:
    _add_columns()
    for name in ("author", "precedent", "wave"):
        _index_items(name, f"{name} IS NOT NULL", name)
    for name, (condition, columns) in _WIDENED_INDEXES.items():
        op.drop_index(f"modsift_items_{name}")
        _index_items(name, condition, *columns.split())
    _add_precedents()
    _add_sightings()
    op.create_table(
        "modsift_rulebooks",
        sa.Column("seq", _SERIAL, primary_key=True),
        sa.Column("community", sa.Text, nullable=False, index=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("by", sa.Text, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("rules", sa.JSON, nullable=False),
    )
