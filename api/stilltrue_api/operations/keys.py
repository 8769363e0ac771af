"""Minting and revoking keys."""

from uuid import UUID

from sqlalchemy import delete, select, update

from stilltrue_api.access import Caller
from stilltrue_core.clock import now
from stilltrue_core.errors import Conflict, NotFound
from stilltrue_core.wire import tenancy as wire
from stilltrue_schema import history
from stilltrue_schema.beliefs import resettle
from stilltrue_schema.database import Transaction
from stilltrue_schema.memories import read_memories
from stilltrue_schema.tables import Decision, Judgement, Key, LogEntry, Memory
from stilltrue_schema.tenants import mint_key


def create_key(caller: Caller, wanted: wire.NewKey) -> wire.MintedKey:
    caller.require("admin")
    caller.channel(wanted.channel)
    with caller.transaction() as tx:
        key, secret = mint_key(tx, wanted)
        return wire.MintedKey(**wire.Key.model_validate(key).model_dump(), key=secret)


def list_keys(caller: Caller) -> list[wire.Key]:
    caller.require("admin")
    with caller.transaction() as tx:
        return [
            wire.Key.model_validate(key) for key in tx.scalars(select(Key).order_by(Key.created_at))
        ]


def revoke_key(caller: Caller, key_id: UUID, *, withdraw: bool) -> wire.Key:
    caller.require("admin")
    with caller.transaction() as tx:
        keys = {key.id: key for key in tx.scalars(select(Key).order_by(Key.id).with_for_update())}
        if (key := keys.pop(key_id, None)) is None:
            raise NotFound(f"There is no key {key_id}.")
        if not any(other.role == "admin" and not other.revoked_at for other in keys.values()):
            raise Conflict("This is the tenant's last admin key. Create another one first.")
        key.revoked_at = key.revoked_at or now()
        if withdraw:
            _withdraw(tx, key, caller.key.name)
        return wire.Key.model_validate(key)


def _withdraw(tx: Transaction, key: Key, actor: str) -> None:
    said = LogEntry.key_id == key.id, ~LogEntry.withdrawn
    tx.lock_repos(
        tx.scalars(
            select(Memory.repo)
            .where(Memory.id.in_(select(LogEntry.memory_id).where(*said)))
            .distinct()
        )
    )
    withdrawn = update(LogEntry).where(*said).values(withdrawn=True)
    touched = set(tx.scalars(withdrawn.returning(LogEntry.memory_id)))
    tx.execute(update(Decision).where(Decision.key_id == key.id).values(pair=None))
    corrections = delete(Judgement).where(Judgement.key_id == key.id)
    pairs = tx.execute(corrections.returning(Judgement.older_id, Judgement.newer_id))
    memories = read_memories(tx, touched | {each for pair in pairs for each in pair})
    for memory in memories:
        if memory.id in touched:
            history.record(
                tx, memory, "withdrawn", f"What key {key.name} said was withdrawn.", actor=actor
            )
    resettle(tx, memories)
