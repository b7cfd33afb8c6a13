"""Queue format 1."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "1", None

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_PARTIAL_INDEXES = {
    "waiting": ("waiting AND NOT edited", "priority DESC", "seq"),
    "caller": ("caller_id IS NOT NULL", "caller_id"),
    "held": ("held_by IS NOT NULL", "held_by"),
    "audit": ("audit_rate IS NOT NULL", "time"),
    "decided": ("outcome IS NOT NULL", "seq"),
    "unexplained": ("text IS NOT NULL AND explanation IS NULL", "seq"),
}


def upgrade() -> None:
    op.create_table(
        "modsift_versions",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("version", sa.JSON, nullable=False),
    )
    op.create_table(
        "modsift_items",
        sa.Column("seq", _SERIAL, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("community", "version", "prediction", "action")
        ),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("time", "harm", "priority")),
        *(sa.Column(name, sa.Boolean, nullable=False) for name in ("flagged", "waiting")),
        *(
            sa.Column(name, sa.Boolean, nullable=False, server_default=sa.text("false"))
            for name in ("edited", "disputed")
        ),
        *(sa.Column(name, sa.Double) for name in ("review_from", "audit_rate", "shadow_harm", "held_until")),
        *(
            sa.Column(name, sa.Text)
            for name in ("caller_id", "reason", "shadow_model", "shadow_action", "held_by")
        ),
        *(sa.Column(name, sa.Text) for name in ("outcome", "decided_by", "author", "url")),
        sa.Column("scores", sa.JSON, nullable=False),
        *(sa.Column(name, sa.JSON) for name in ("labels", "features", "explanation")),
        # Last, so that SQLite reads the other columns without following a long text's overflow pages.
        *(sa.Column(name, sa.Text) for name in ("text", "parent")),
    )
    for name, (condition, *columns) in _PARTIAL_INDEXES.items():
        op.create_index(
            f"modsift_items_{name}",
            "modsift_items",
            list(map(sa.text, columns)),
            sqlite_where=sa.text(condition),
            postgresql_where=sa.text(condition),
        )
    op.create_table(
        "modsift_events",
        sa.Column("seq", _SERIAL, primary_key=True),
        sa.Column(
            "item",
            _SERIAL,
            sa.ForeignKey("modsift_items.seq", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("time", sa.Double, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("by", "kind")),
        sa.Column("action", sa.Text),
        sa.Column("labels", sa.JSON),
        sa.Column("note", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "modsift_accounts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("key_hash", sa.Text, nullable=False, unique=True),
    )
    op.create_table(
        "modsift_outbox",
        sa.Column("seq", _SERIAL, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("id", "target", "body")),
        sa.Column("subject", sa.Text, nullable=False, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due", sa.Double, nullable=False, index=True),
        sa.Column("problem", sa.Text),
    )
    op.create_table(
        "modsift_alerts",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("community", "version", "kind")),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
    )
