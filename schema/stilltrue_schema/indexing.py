"""Keeping the keyword postings and the embeddings in step with the memories."""

import logging
from collections.abc import Sequence

from sqlalchemy import delete, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from stilltrue_core.errors import Unavailable
from stilltrue_core.search.embedding import Embedder, Vectors
from stilltrue_schema.database import Transaction, among
from stilltrue_schema.tables import Memory, Passage, Posting, Scope

EMBED_JOB = {"embed": True}

log = logging.getLogger(__name__)


def try_embedding(embedder: Embedder, texts: Sequence[str]) -> Vectors | None:
    """None while the embedder is down: keywords then carry writes and recall."""
    try:
        return embedder.embed(texts)
    except Unavailable as error:
        log.warning("Going on without the embedder: %s", error)
        return None


def store_vectors(tx: Transaction, memory: Memory, model: str, vectors: Vectors) -> None:
    shared = {"memory_id": memory.id, "scope": memory.scope, "trusted": memory.trusted}
    rows = [
        shared | {"part": part, "model": model, "dimensions": len(vector), "embedding": vector}
        for part, vector in enumerate(vectors)
    ]
    tx.connection().execute(insert(Passage), rows)


def drop_vectors(tx: Transaction, memory: Memory) -> bool:
    """Return whether it had any."""
    return (
        tx.connection().execute(delete(Passage).where(Passage.memory_id == memory.id)).rowcount > 0
    )


def add_postings(tx: Transaction, memory: Memory) -> None:
    """Only for trusted memories, so that no flood of others can crowd or skew a search."""
    terms = select(func.unnest(Memory.terms), Memory.scope, Memory.number).where(
        Memory.id == memory.id
    )
    tx.connection().execute(insert(Posting).from_select(["term", "scope", "number"], terms))
    _count_in_scope(tx, memory.scope, 1)


def drop_postings(tx: Transaction, memory: Memory) -> None:
    own = Posting.scope == memory.scope, Posting.number == memory.number
    tx.connection().execute(delete(Posting).where(among(Posting.term, memory.terms), *own))
    _count_in_scope(tx, memory.scope, -1)


def start_trusting(tx: Transaction, memory: Memory) -> None:
    memory.trusted = True
    add_postings(tx, memory)
    _mark_passages(tx, memory)


def stop_trusting(tx: Transaction, memory: Memory) -> None:
    memory.trusted = False
    drop_postings(tx, memory)
    _mark_passages(tx, memory)


def _mark_passages(tx: Transaction, memory: Memory) -> None:
    tx.connection().execute(
        update(Passage).where(Passage.memory_id == memory.id).values(trusted=memory.trusted)
    )


def _count_in_scope(tx: Transaction, scope: int, change: int) -> None:
    tx.connection().execute(
        insert(Scope)
        .values(scope=scope, memories=change)
        .on_conflict_do_update(
            index_elements=["tenant_id", "scope"],
            set_={"memories": Scope.memories + literal(change)},
        )
    )
