"""Noting each decision, and taking the latest one back."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ConfigDict
from sqlalchemy import delete, func, or_, select, update

from stilltrue_api.access import Caller
from stilltrue_api.operations.labels import label_pair
from stilltrue_api.views import present_in_detail
from stilltrue_core.belief import is_trusted
from stilltrue_core.clock import now
from stilltrue_core.errors import Conflict
from stilltrue_core.vocabulary import ArchiveCause, DecisionKind, Relation, Review, Verdict
from stilltrue_core.wire.memories import MemoryDetail
from stilltrue_core.wire.review import Decided
from stilltrue_schema import history, indexing
from stilltrue_schema.baselines import watch
from stilltrue_schema.beliefs import resettle
from stilltrue_schema.blobs import missing_blobs
from stilltrue_schema.database import Transaction
from stilltrue_schema.freshness import present_evidence
from stilltrue_schema.ledger.queue import enqueue_batches
from stilltrue_schema.memories import lock_memory, read_memory
from stilltrue_schema.tables import Decision, Judgement, LogEntry, Memory
from stilltrue_schema.tables.base import Json

_NAMES: dict[DecisionKind, str] = {
    "restore": "restore",
    "promote": "promotion",
    "dismiss": "dismissal",
    "retract": "retraction",
    "correct": "correction",
}


class _Copy(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class _Freshness(_Copy):
    """What a restore overwrites, and two fields that show whether a sync or a check came after."""

    stale_since: datetime | None
    check_pending: bool
    verdict: Verdict | None
    reason: str | None
    held_back: Review | None
    accepted_evidence: str | None
    accepted_baseline: Json | None
    verified_revision: str | None
    broken_revision: str | None
    contradicted_at: datetime | None
    touched_revision: str | None
    reverified_at: datetime | None


class _Link(_Copy):
    relation: Relation | None
    reason: str | None
    key_id: UUID | None


class Before(BaseModel):
    freshness: _Freshness | None
    unmerged_since: datetime | None
    archived_at: datetime | None
    archive_cause: ArchiveCause | None
    trusted: bool
    link: _Link | None
    """How it was judged against its correction."""


def note_decision(
    tx: Transaction,
    caller: Caller,
    memory: Memory,
    kind: DecisionKind,
    entry: LogEntry | None,
    correction: Memory | None = None,
) -> None:
    """Call this before the memory's freshness or its judgements change."""
    link = correction and tx.scalar(select(Judgement).filter_by(**ends(memory, correction)))
    overrules_code = kind == "restore" and memory.stale_since is not None
    before = Before(
        freshness=_Freshness.model_validate(memory) if overrules_code else None,
        unmerged_since=memory.unmerged_since,
        archived_at=memory.archived_at,
        archive_cause=memory.archive_cause,
        trusted=memory.trusted,
        link=_Link.model_validate(link) if link else None,
    )
    tx.flush()
    tx.add(
        Decision(
            memory_id=memory.id,
            kind=kind,
            key_id=caller.key.id,
            actor=caller.key.name,
            correction_id=correction.id if correction else None,
            entry=entry.sequence if entry else None,
            before=before.model_dump(mode="json"),
            pair=label_pair(tx, memory, kind) if caller.may("admin") else None,
        )
    )


def ends(one: Memory, other: Memory) -> dict[str, UUID]:
    """The key of the judgement between two memories."""
    older, newer = sorted((one, other), key=lambda each: each.number)
    return {"older_id": older.id, "newer_id": newer.id}


def last_decision(caller: Caller, memory_id: UUID) -> Decided | None:
    """What `undo` would take back."""
    with caller.transaction() as tx:
        decision = _latest(tx, memory_id)
        return Decided.model_validate(decision) if decision else None


def undo(caller: Caller, memory_id: UUID, number: int | None = None) -> MemoryDetail:
    """A correction is undone by either memory's id. Return the memory that was decided on."""
    caller.require("writer")
    with caller.transaction() as tx:
        lock_memory(tx, memory_id)
        decision = _undoable(tx, memory_id, number)
        if decision.key_id != caller.key.id:
            caller.require("admin")
        memory = read_memory(tx, decision.memory_id)
        _take_back(tx, decision, memory, caller.key.name)
        return present_in_detail(tx, memory)


def _latest(tx: Transaction, memory_id: UUID) -> Decision | None:
    about = or_(Decision.memory_id == memory_id, Decision.correction_id == memory_id)
    standing = select(Decision).where(about, Decision.undone_at.is_(None))
    return max(tx.scalars(standing), key=lambda decision: decision.number, default=None)


def _undoable(tx: Transaction, memory_id: UUID, number: int | None) -> Decision:
    if (decision := _latest(tx, memory_id)) is None:
        raise Conflict("No decision on this memory is left to undo.")
    if number not in (None, decision.number):
        raise Conflict("That decision was undone already, or a later one has followed it.")
    for other in {decision.memory_id, decision.correction_id} - {memory_id}:
        if other and _latest(tx, other) is not decision:
            raise Conflict(f"A later decision was made on memory {other}. Undo that first.")
    return decision


def _take_back(tx: Transaction, decision: Decision, memory: Memory, actor: str) -> None:
    before = Before.model_validate(decision.before)
    correction = read_memory(tx, decision.correction_id) if decision.correction_id else None
    touched = [memory, correction] if correction else [memory]
    said = f"The {_NAMES[decision.kind]} by {decision.actor} was undone by {actor}."
    for each in touched:
        history.record(tx, each, "undo", said, actor=actor)
    decision.undone_at = now()
    memory.decisions += 1
    entry = LogEntry.memory_id == touched[-1].id, LogEntry.sequence == decision.entry
    tx.execute(update(LogEntry).where(*entry).values(withdrawn=True))
    if correction:
        _unlink(tx, memory, correction, before.link)
    if decision.kind == "restore":
        _unrestore(tx, memory, before)
    if before.archive_cause == "superseded":
        _archive_again(tx, memory, before)
    resettle(tx, touched)
    # Only now: the rivals that its trust had displaced are found through it.
    if memory.trusted and not before.trusted and not _is_vouched_for(tx, memory):
        indexing.stop_trusting(tx, memory)


def _unlink(tx: Transaction, memory: Memory, correction: Memory, link: _Link | None) -> None:
    change = update(Judgement).values(link.model_dump()) if link else delete(Judgement)
    tx.execute(change.filter_by(**ends(memory, correction)))
    seen = LogEntry.memory_id == correction.id, LogEntry.kind == "observe", ~LogEntry.withdrawn
    last_seen = tx.scalar(select(func.max(LogEntry.at)).where(*seen))
    correction.observed_at = last_seen or correction.observed_at


def _unrestore(tx: Transaction, memory: Memory, before: Before) -> None:
    if memory.unmerged_since:
        memory.unmerged_since = before.unmerged_since
    if (then := before.freshness) is None:
        return
    since = memory.stale_since, memory.touched_revision, memory.reverified_at
    if since == (None, then.touched_revision, then.reverified_at):
        _put_back(tx, memory, then)
        _archive_again(tx, memory, before)
    else:
        _doubt_again(tx, memory)
    watch(tx, [(memory, present_evidence(tx, memory))])
    if memory.check_pending:
        enqueue_batches(tx, "verify", {memory.repo: [memory.id]})


def _put_back(tx: Transaction, memory: Memory, then: _Freshness) -> None:
    for name, value in then:
        setattr(memory, name, value)
    # Nothing has held the files of an earlier restore since, so they may have been purged.
    if then.accepted_baseline and missing_blobs(tx, list(then.accepted_baseline["files"].values())):
        memory.accepted_baseline = None
    history.record(tx, memory, then.verdict or "stale", then.reason or "It is stale again.")
    if then.held_back == "brake":
        history.record(tx, memory, "held back", "The brake holds it again.")


def _doubt_again(tx: Transaction, memory: Memory) -> None:
    """The code has moved on, so the overruled verdict may no longer be the right one."""
    memory.accepted_evidence = memory.accepted_baseline = None
    memory.check_pending = True
    if memory.stale_since is None:
        memory.stale_since, memory.verdict = now(), None
        memory.reason = "Its restore was undone, and the code has changed since."
        history.record(tx, memory, "stale", memory.reason)


def _archive_again(tx: Transaction, memory: Memory, before: Before) -> None:
    if before.archived_at and not memory.archived_at:
        memory.archived_at, memory.archive_cause = before.archived_at, before.archive_cause
        history.record(tx, memory, "archived", "It is archived as it was before.")


def _is_vouched_for(tx: Transaction, memory: Memory) -> bool:
    said = LogEntry.memory_id == memory.id, LogEntry.kind.in_(("observe", "promote"))
    best = tx.scalar(select(func.max(LogEntry.reliability)).where(*said, ~LogEntry.withdrawn))
    return is_trusted(best or 0)
