"""Every change of a memory's status leaves an event that says why."""

from stilltrue_core.clock import now
from stilltrue_core.vocabulary import ArchiveCause
from stilltrue_schema.database import Transaction
from stilltrue_schema.tables import Event, Memory
from stilltrue_schema.tables.base import Json


def record(
    tx: Transaction,
    memory: Memory,
    event: str,
    reason: str,
    *,
    actor: str | None = None,
    revision: str | None = None,
    detail: Json | None = None,
) -> None:
    tx.append(
        Event,
        memory_id=memory.id,
        at=now(),
        event=event,
        reason=reason,
        actor=actor,
        revision=revision,
        detail=detail,
    )


def archive(tx: Transaction, memory: Memory, cause: ArchiveCause, reason: str) -> None:
    memory.archived_at, memory.archive_cause = now(), cause
    record(tx, memory, "archived", reason, actor="gc")


def unarchive(tx: Transaction, memory: Memory, reason: str) -> None:
    memory.archived_at = memory.archive_cause = None
    record(tx, memory, "returned", reason)
