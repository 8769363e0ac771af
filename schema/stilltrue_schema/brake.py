"""The brake: a wave of contradictions is more likely our mistake than theirs."""

from sqlalchemy import ColumnElement, func, or_, select, update

from stilltrue_core import gc
from stilltrue_core.clock import now
from stilltrue_schema import history
from stilltrue_schema.database import Transaction
from stilltrue_schema.memories import in_repo
from stilltrue_schema.tables import Memory, Repo


def apply_brake(tx: Transaction, repo: Repo) -> list[Memory]:
    """Hold back the repo's recent contradictions if they are too many. Return those newly held."""
    since = max(filter(None, (now() - gc.BRAKE_WINDOW, repo.brake_released_at)))
    recent = Memory.repo == repo.name, Memory.contradicted_at > since
    if not (_count(tx, 1, *_held(repo.name)) or _is_wave(tx, repo.name, *recent)):
        return []
    caught = list(
        tx.scalars(select(Memory).where(*recent, Memory.held_back.is_distinct_from("brake")))
    )
    reason = "Too many of the repo's memories were contradicted in a day; an admin must confirm."
    for memory in caught:
        memory.held_back = "brake"
        history.record(tx, memory, "held back", reason)
        # gc may have run while the wave was still too small to tell.
        if memory.archive_cause == "contradicted":
            history.unarchive(tx, memory, reason)
    return caught


def release_brake(tx: Transaction, repo: str, actor: str) -> list[Memory]:
    released = list(tx.scalars(select(Memory).where(*_held(repo))))
    for memory in released:
        memory.held_back = None
        history.record(tx, memory, "confirmed", "An admin released the brake.", actor=actor)
    if released:
        tx.execute(update(Repo).where(Repo.name == repo).values(brake_released_at=now()))
    return released


def braked_repos(tx: Transaction, only: str | None = None) -> dict[str, int]:
    held = Memory.contradicted_at.is_not(None), Memory.held_back == "brake", *in_repo(only)
    counts = tx.execute(select(Memory.repo, func.count()).where(*held).group_by(Memory.repo))
    return {repo: count for repo, count in counts if repo}


def _held(repo: str) -> list[ColumnElement[bool]]:
    return [Memory.repo == repo, Memory.contradicted_at.is_not(None), Memory.held_back == "brake"]


def _is_wave(tx: Transaction, repo: str, *recent: ColumnElement[bool]) -> bool:
    contradicted = _count(tx, None, *recent)
    if contradicted <= gc.BRAKE_COUNT:
        return False
    standing = or_(Memory.status.in_(("live", "stale")), recent[-1])
    enough = contradicted * gc.BRAKE_ONE_IN
    return gc.trips_brake(contradicted, _count(tx, enough, Memory.repo == repo, standing))


def _count(tx: Transaction, up_to: int | None, *conditions: ColumnElement[bool]) -> int:
    rows = select(Memory.id).where(*conditions).limit(up_to).subquery()
    return tx.execute(select(func.count()).select_from(rows)).scalar_one()
