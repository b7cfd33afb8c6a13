"""Queue format 2: each message has a community, each community a site, and each hold a tab."""

import json

import sqlalchemy as sa
from alembic import op

revision, down_revision = "2", "1"

# Format 1 did not note which ids were Perspective's tokens. Only those had several unedited texts.
_MARK_EDITABLE = """
    UPDATE modsift_items SET editable = true
    WHERE caller_id IS NOT NULL AND action != 'label' AND (community, caller_id) NOT IN (
        SELECT community, caller_id FROM modsift_items
        WHERE caller_id IS NOT NULL AND action != 'label' AND NOT edited
        GROUP BY community, caller_id HAVING count(*) > 1
    )
"""
_LATEST_VERSIONS = """
    SELECT community, v.version FROM modsift_items i JOIN modsift_versions v ON v.key = i.version
    WHERE seq IN (SELECT max(seq) FROM modsift_items WHERE action != 'label' GROUP BY community)
"""
_MESSAGES = """
    SELECT o.seq, o.subject, o.body, i.community, i.caller_id, i.editable
    FROM modsift_outbox o LEFT JOIN modsift_items i ON i.id = o.subject
"""
_AUDIT_IN_ORDER = """
    UPDATE modsift_items SET priority = 4.5
    WHERE audit_rate IS NOT NULL AND action = 'review' AND priority < 5
"""
_DECISION = "community, version, action, outcome, decided_by, shadow_model, shadow_action"
_WIDENED_INDEXES = {
    "waiting": ("waiting AND NOT edited", "priority DESC, seq, community, time, audit_rate, waiting, edited"),
    "audit": ("audit_rate IS NOT NULL", f"time, audit_rate, waiting, edited, seq, flagged, {_DECISION}"),
    "decided": ("outcome IS NOT NULL", f"seq, time, disputed, {_DECISION}"),
}
_NEW_INDEXES = {
    "traffic": ("action IN ('allow', 'review', 'remove')", "community, action, time, version"),
    "shadow": ("shadow_model IS NOT NULL", "shadow_model, community, version, action, shadow_action, time"),
}


def _index_for_the_dashboard() -> None:
    for name in _WIDENED_INDEXES:
        op.drop_index(f"modsift_items_{name}")
    for name, (condition, columns) in (_WIDENED_INDEXES | _NEW_INDEXES).items():
        op.create_index(
            f"modsift_items_{name}",
            "modsift_items",
            list(map(sa.text, columns.split(", "))),
            sqlite_where=sa.text(condition),
            postgresql_where=sa.text(condition),
        )


def _add_communities(connection: sa.Connection) -> None:
    table = op.create_table(
        "modsift_communities",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("dataset", sa.Text),
        sa.Column("site", sa.Text),
        sa.Column("targets", sa.JSON, nullable=False),
        sa.Column("served_until", sa.Double, nullable=False),
    )
    for name, version in connection.execute(sa.text(_LATEST_VERSIONS).columns(version=sa.JSON)).all():
        dataset, at, number = version["name"].partition("@")
        values = {"name": name, "dataset": dataset if at and number.isdecimal() else None}
        connection.execute(table.insert().values(**values, targets=[], served_until=0))


def _address_messages(connection: sa.Connection) -> None:
    op.add_column("modsift_outbox", sa.Column("community", sa.Text, nullable=False, server_default=""))
    op.drop_index("ix_modsift_outbox_due")
    op.create_index("modsift_outbox_due", "modsift_outbox", ["target", "community", "due"])
    change = sa.text("UPDATE modsift_outbox SET community = :community, subject = :subject WHERE seq = :seq")
    for row in connection.execute(sa.text(_MESSAGES)).all():
        community = json.loads(row.body)["data"].get("community", row.community or "")
        subject = f"id {row.caller_id}" if row.editable else row.subject
        connection.execute(change, {"community": community, "subject": subject, "seq": row.seq})


def upgrade() -> None:
    for name in ("editable", "erased"):
        op.add_column(
            "modsift_items", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.text("false"))
        )
    op.add_column("modsift_items", sa.Column("revision", sa.BigInteger))
    op.add_column("modsift_items", sa.Column("held_in", sa.Text))
    op.execute(_MARK_EDITABLE)
    op.execute(_AUDIT_IN_ORDER)
    _index_for_the_dashboard()
    _add_communities(op.get_bind())
    _address_messages(op.get_bind())
