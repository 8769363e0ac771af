"""What a sync does to the memories that watch its files."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import text

from stilltrue_schema.baselines import NAME_MARK
from stilltrue_schema.database import Transaction

_WATCHERS = text("""
    WITH targets AS (
        SELECT target, target AS path FROM unnest(CAST(:paths AS text[])) AS target
        UNION ALL
        SELECT :mark || name, path
        FROM files, unnest((SELECT names FROM blobs WHERE hash = files.hash)) AS name
        WHERE repo = :repo AND path = ANY(:paths)
          AND EXISTS (SELECT FROM watches WHERE repo = :repo AND starts_with(target, :mark))
    )
    SELECT memory_id, min(path) FROM targets,
    LATERAL (
        SELECT memory_id FROM watches WHERE repo = :repo AND target = targets.target OFFSET 0
    ) AS watcher
    GROUP BY memory_id ORDER BY 2
""")

# An unmerged memory is only looked at, in case its code has arrived. One that is stale already
# keeps its verdict until a new check replaces it.
_GO_STALE = text("""
    WITH touched AS (
        SELECT m.id, path, m.stale_since IS NULL AND m.unmerged_since IS NULL AS fresh
        FROM unnest(CAST(:ids AS uuid[]), CAST(:paths AS text[])) AS watcher (id, path),
        LATERAL (SELECT * FROM memories WHERE id = watcher.id OFFSET 0) AS m
    ), changed AS (
        UPDATE memories SET
            touched_revision = :revision,
            check_pending = check_pending OR :checking,
            stale_since = CASE WHEN fresh THEN clock_timestamp() ELSE stale_since END,
            verdict = CASE WHEN NOT fresh THEN verdict END,
            reason = CASE WHEN fresh THEN path || ' changed.' ELSE reason END
        FROM touched WHERE memories.id = touched.id AND memories.id = ANY(:ids)
        RETURNING memories.id, fresh, reason, status
    ), recorded AS (
        INSERT INTO events (memory_id, at, event, reason, actor, revision)
        SELECT id, clock_timestamp(), 'stale', reason, :actor, :revision FROM changed WHERE fresh
    )
    SELECT count(*) FROM changed WHERE status = 'stale'
""")


def make_watchers_stale(
    tx: Transaction, repo: str, paths: Sequence[str], *, revision: str, actor: str, checking: bool
) -> tuple[list[UUID], int]:
    """Return the watchers, those of one file side by side, and how many of them show as stale."""
    db = tx.connection()
    watchers = db.execute(_WATCHERS, {"repo": repo, "paths": list(paths), "mark": NAME_MARK}).all()
    if not watchers:
        return [], 0
    ids, causes = map(list, zip(*watchers, strict=True))
    arguments = {"revision": revision, "actor": actor, "checking": checking}
    return ids, db.execute(_GO_STALE, arguments | {"ids": ids, "paths": causes}).scalar_one()
