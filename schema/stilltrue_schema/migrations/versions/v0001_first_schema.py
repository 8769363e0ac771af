"""The first schema: tables, vector indexes and row-level security."""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None

# The subquery hides the tenant from the planner, which takes one that is new to its statistics
# for empty and would then read all of its rows to find one.
TENANT = "(SELECT NULLIF(current_setting('stilltrue.tenant', true), '')::uuid)"
OWNED = (
    "category_lists",
    *("belief_log", "blobs", "categories", "definitions", "events", "failures", "files"),
    *("idempotent_writes", "jobs", "judgements", "keys", "memories", "passages", "postings"),
    *("repos", "scopes", "scores", "turns", "usage", "watches"),
    *("decisions", "sign_ins", "tallies"),
)
SEEN_BY_SYSTEM = ("jobs", "keys", "tenants", "turns")


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    op.execute(Path(__file__).with_name("0001_tables.sql").read_text(encoding="utf-8"))
    for size in (384, 768, 1024, 1536, 3072):
        op.execute(f"""
            CREATE INDEX passages_hnsw_{size} ON passages
            USING hnsw ((embedding::halfvec({size})) halfvec_ip_ops)
            WHERE dimensions = {size} AND trusted
        """)
    for table in OWNED:
        _confine(table, "tenant_id")
        # Plan for a large tenant, however many small ones there are.
        op.execute(f"ALTER TABLE {table} ALTER tenant_id SET (n_distinct = 2)")
    _confine("tenants", "id")
    for table in SEEN_BY_SYSTEM:
        op.execute(f"CREATE POLICY every_tenant ON {table} TO stilltrue_system USING (true)")
        op.execute(f"GRANT SELECT, UPDATE ON {table} TO stilltrue_system")


def _confine(table: str, column: str) -> None:
    op.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    op.execute(f"CREATE POLICY own ON {table} TO stilltrue_tenant USING ({column} = {TENANT})")
    # Not ALL: TRUNCATE ignores row-level security.
    op.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO stilltrue_tenant")
