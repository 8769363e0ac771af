"""Finding memories by terms and by vector, at a cost that does not grow with the tenant."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    ColumnElement,
    Double,
    cast,
    func,
    literal,
    literal_column,
    null,
    or_,
    select,
    text,
)

from stilltrue_core.search.embedding import Embedder
from stilltrue_core.search.ranking import FREQUENCY_CAP, Candidate, rank
from stilltrue_schema.database import Transaction, among
from stilltrue_schema.tables import Memory, Passage, Scope
from stilltrue_schema.tables.search import INDEXED_DIMENSIONS

CANDIDATES = 50
EXACT_UP_TO = 3000
"""Memories in scope up to which every vector is compared, as the index would be no faster."""

# Newest first, so that a value's long history cannot crowd out its present.
_POSTINGS = text("""
    SELECT term, array_agg(number)
    FROM unnest(CAST(:terms AS text[])) AS term, unnest(CAST(:scopes AS bigint[])) AS wanted,
    LATERAL (
        SELECT number FROM postings WHERE postings.term = term.term AND scope = wanted
        ORDER BY number DESC LIMIT :cap
    ) AS newest
    GROUP BY term
""")

# Row-level security filters after the index, so the scan must go on until it has enough.
_USE_HNSW = text("""
    SELECT set_config('hnsw.iterative_scan', 'strict_order', true),
           set_config('hnsw.ef_search', '100', true),
           set_config('enable_sort', 'off', true)
""")


@dataclass(frozen=True)
class Probe:
    terms: Sequence[str]
    vector: NDArray[np.float32] | None
    embedder: Embedder


def search(
    tx: Transaction,
    probe: Probe,
    scopes: Sequence[int] | None,
    *conditions: ColumnElement[bool],
    candidates: int = CANDIDATES,
) -> list[tuple[UUID, float]]:
    """Trusted memories that meet the conditions, best first. No `scopes` means all of them."""
    db = tx.connection()
    sized = select(Scope.scope, Scope.memories)
    if scopes is not None:
        sized = sized.where(among(Scope.scope, scopes))
    sizes = dict(db.execute(sized).all())
    if not (total := sum(sizes.values())):
        return []
    arguments = {"terms": list(probe.terms), "scopes": list(sizes), "cap": FREQUENCY_CAP}
    holders: dict[str, list[int]] = (
        dict(db.execute(_POSTINGS, arguments).all()) if probe.terms else {}
    )
    frequencies = {term: min(len(numbers), FREQUENCY_CAP) for term, numbers in holders.items()}
    by_terms = _best_by_terms(holders, total, candidates)
    by_vector = _nearest(tx, probe, list(sizes), total, conditions, candidates)
    chosen = or_(among(Memory.number, by_terms), among(Memory.id, by_vector))
    found = _describe(tx, probe, chosen, *conditions)
    return rank(probe.terms, frequencies, total, found, multilingual=probe.embedder.multilingual)


def _best_by_terms(holders: dict[str, list[int]], total: int, limit: int) -> list[int]:
    weights: Counter[int] = Counter()
    for numbers in holders.values():
        weights.update(dict.fromkeys(numbers, round(100 * math.log(1 + total / len(numbers)))))
    return sorted(weights, key=lambda number: (-weights[number], -number))[:limit]


def _nearest(
    tx: Transaction,
    probe: Probe,
    scopes: Sequence[int],
    total: int,
    conditions: Sequence[ColumnElement[bool]],
    limit: int,
) -> list[UUID]:
    if probe.vector is None:
        return []
    size = len(probe.vector)
    db = tx.connection()

    def scan(embedding: ColumnElement[object]) -> list[UUID]:
        ordered = (
            select(Passage.memory_id)
            .where(Passage.trusted, among(Passage.scope, scopes), *_comparable(probe, size))
            .order_by(_distance(embedding, probe))
            .offset(literal_column("0"))
            .subquery()
        )
        wanted = select(literal(True)).where(Memory.id == ordered.c.memory_id, *conditions)
        return list(db.scalars(select(ordered).where(wanted.scalar_subquery()).limit(limit)))

    if total > EXACT_UP_TO and size in INDEXED_DIMENSIONS:
        db.execute(_USE_HNSW)
        near = scan(cast(Passage.embedding, HALFVEC(size)))
        db.execute(text("SET LOCAL enable_sort = on"))
        # The index gives up after 20,000 rows, which may all be other tenants'.
        if len(near) == limit:
            return near
    return scan(Passage.embedding.expression)


def _describe(tx: Transaction, probe: Probe, *conditions: ColumnElement[bool]) -> list[Candidate]:
    similarity: ColumnElement[float | None] = null()  # type: ignore[assignment]
    if probe.vector is not None:
        similarity = (
            select(-func.min(_distance(Passage.embedding.expression, probe)))
            .where(Passage.memory_id == Memory.id, *_comparable(probe, len(probe.vector)))
            .scalar_subquery()
        )
    rows = tx.connection().execute(
        select(Memory.id, similarity, Memory.terms)
        .where(*conditions)
        .order_by(Memory.observed_at.desc())
    )
    asked = frozenset(probe.terms)
    return [Candidate(id, cosine, asked.intersection(terms)) for id, cosine, terms in rows]


def _comparable(probe: Probe, size: int) -> list[ColumnElement[bool]]:
    # The size is written out so that the planner can match it to an index.
    return [Passage.model == probe.embedder.name, Passage.dimensions == literal_column(str(size))]


def _distance(embedding: ColumnElement[object], probe: Probe) -> ColumnElement[float]:
    """The inner product, negated; the vectors have unit length."""
    return embedding.op("<#>", return_type=Double)(cast(probe.vector, HALFVEC()))
