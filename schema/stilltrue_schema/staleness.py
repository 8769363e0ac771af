"""What a sync does to the memories that watch its files."""

import json
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import text

from stilltrue_schema.baselines import NAME_MARK
from stilltrue_schema.database import Transaction

_WATCHERS = text(f"""
    WITH targets AS (
        SELECT target, target AS path FROM unnest(CAST(:paths AS text[])) AS target
        UNION ALL
        SELECT '{NAME_MARK}' || name, path
        FROM files, unnest((SELECT names FROM blobs WHERE hash = files.hash)) AS name
        WHERE repo = :repo AND path = ANY(:paths)
          AND EXISTS (
              SELECT FROM watches WHERE repo = :repo AND starts_with(target, '{NAME_MARK}'))
    )
    SELECT memory_id, min(path) FROM targets,
    LATERAL (
        SELECT memory_id FROM watches WHERE repo = :repo AND target = targets.target OFFSET 0
    ) AS watcher
    GROUP BY memory_id ORDER BY 2
""")

# An unmerged memory is only looked at, in case its code has arrived. One that is stale already
# keeps its verdict until a new check replaces it.
_FRESH = "stale_since IS NULL AND unmerged_since IS NULL"
_TOUCH = "touched_revision = :revision, check_pending = check_pending OR :checking"
_GO_STALE = text(f"""
    WITH again AS (
        UPDATE memories SET {_TOUCH} WHERE id = ANY(:ids) AND NOT ({_FRESH}) RETURNING status
    ), first AS (
        UPDATE memories
        SET {_TOUCH}, stale_since = clock_timestamp(), verdict = NULL,
            reason = CAST(:reasons AS jsonb) ->> CAST(id AS text)
        WHERE id = ANY(:ids) AND {_FRESH}
        RETURNING id, reason, status
    ), recorded AS (
        INSERT INTO events (memory_id, at, event, reason, actor, revision)
        SELECT id, clock_timestamp(), 'stale', reason, :actor, :revision FROM first
    )
    SELECT count(*) FROM (SELECT status FROM again UNION ALL SELECT status FROM first) AS touched
    WHERE status = 'stale'
""")


def make_watchers_stale(
    tx: Transaction, repo: str, paths: Sequence[str], *, revision: str, actor: str, checking: bool
) -> tuple[list[UUID], int]:
    """Return the watchers, those of one file side by side, and how many of them show as stale."""
    db = tx.connection()
    watchers = db.execute(_WATCHERS, {"repo": repo, "paths": list(paths)}).all()
    if not watchers:
        return [], 0
    ids = [memory_id for memory_id, _ in watchers]
    reasons = json.dumps({str(memory_id): f"{path} changed." for memory_id, path in watchers})
    arguments = {"revision": revision, "actor": actor, "checking": checking}
    return ids, db.execute(_GO_STALE, arguments | {"ids": ids, "reasons": reasons}).scalar_one()
