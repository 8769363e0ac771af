"""What waits for a person, each memory with what speaks against it."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import undefer

from stilltrue_api.access import Caller
from stilltrue_api.operations.browse import matching
from stilltrue_api.paging import Paging, read_page
from stilltrue_api.views import describe, present
from stilltrue_core.clock import now
from stilltrue_core.wire.memories import MemoryDetail, MemoryFilter, RecordedEvidence
from stilltrue_core.wire.review import Case, Group, Queue, QueueFilter
from stilltrue_schema.brake import braked_repos
from stilltrue_schema.database import Transaction
from stilltrue_schema.freshness import present_evidence
from stilltrue_schema.memories import in_repo, read_memories, read_memory
from stilltrue_schema.tables import Memory

ARCHIVED_LATELY = timedelta(days=30)
RIVALS_SHOWN = 3


def read_queue(caller: Caller, wanted: QueueFilter, paging: Paging) -> Queue:
    groups, scope = _groups(), in_repo(wanted.repo)
    chosen = select(Memory).where(groups[wanted.group], *scope).options(undefer(Memory.evidence))
    with caller.transaction() as tx:
        rows, cursor = read_page(tx, chosen, Memory.number, paging)
        counts = {
            name: tx.execute(select(func.count()).where(member, *scope)).scalar_one()
            for name, member in groups.items()
        }
        brakes = braked_repos(tx, wanted.repo)
        return Queue(items=_cases(tx, rows), next=cursor, counts=counts, brakes=brakes)


def read_case(caller: Caller, memory_id: UUID) -> Case:
    with caller.transaction() as tx:
        return _cases(tx, [read_memory(tx, memory_id)])[0]


def _groups() -> dict[Group, ColumnElement[bool]]:
    waiting = and_(*matching(MemoryFilter(review=True)))
    asserted = Memory.standing == "asserted"
    return {
        "waiting": waiting,
        "contradicted": waiting & asserted & Memory.contradicted_at.is_not(None),
        "held": waiting & (Memory.status == "held"),
        "unmerged": waiting & asserted & Memory.unmerged_since.is_not(None),
        # gc archives a contradicted fact within minutes, long before anyone has looked.
        "archived": and_(
            asserted,
            Memory.contradicted_at.is_not(None),
            Memory.archived_at > now() - ARCHIVED_LATELY,
        ),
    }


def _cases(tx: Transaction, memories: Sequence[Memory]) -> list[Case]:
    ids = {rival for memory in memories for rival in memory.rivals[:RIVALS_SHOWN]}
    rivals = {rival.id: rival for rival in present(tx, read_memories(tx, ids))}
    return [
        Case(
            memory=MemoryDetail(**fields, evidence=memory.evidence or _branch_diff(tx, memory)),
            rivals=[rivals[each] for each in memory.rivals[:RIVALS_SHOWN] if each in rivals],
        )
        for memory, fields in zip(memories, describe(tx, memories), strict=True)
    ]


def _branch_diff(tx: Transaction, memory: Memory) -> RecordedEvidence | None:
    """No check judges an unmerged memory, so none has recorded how the tracked line differs."""
    if memory.unmerged_since and (evidence := present_evidence(tx, memory)):
        return RecordedEvidence(revision=None, text=evidence.text, excerpts=list(evidence.excerpts))
    return None
