"""One score from 0 to 1 for how well a memory answers a query, from keywords and vectors."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

FREQUENCY_CAP = 100
"""Memories holding a term are counted up to here, so that a common term costs no more."""
FLOOR = 0.1
"""A candidate that scores less is unrelated, and is dropped."""

_UNRELATED_COSINE = 0.15
_CERTAIN_COSINE = 0.8
_VECTOR_SHARE = 0.6


@dataclass(frozen=True)
class Candidate:
    id: UUID
    similarity: float | None
    """The best passage's cosine, or None without vectors."""
    matched: frozenset[str]
    """The query's terms that this memory holds."""


def rank(
    query_terms: Sequence[str],
    frequencies: Mapping[str, int],
    total: int,
    candidates: Iterable[Candidate],
    *,
    multilingual: bool = False,
) -> list[tuple[UUID, float]]:
    """Best first; ties keep their order. With no `query_terms`, vectors alone decide."""
    weights = {term: _rarity(frequencies.get(term, 0), total) for term in query_terms}
    whole = sum(weights.values()) or 1.0
    share = _VECTOR_SHARE if weights else 1.0
    if weights and not multilingual:
        share *= sum(term[0] < "\u0250" for term in weights) / len(weights)
    scored = []
    for candidate in candidates:
        score = sum(weights.get(term, 0.0) for term in candidate.matched) / whole
        if candidate.similarity is not None:
            score += share * (_meaning(candidate.similarity) - score)
        if score >= FLOOR:
            scored.append((candidate.id, round(min(score, 1.0), 6)))
    return sorted(scored, key=lambda hit: -hit[1])


def _rarity(frequency: int, total: int) -> float:
    return math.log(1 + (max(total, frequency) + 1) / (max(frequency, 1) + 0.5))


def _meaning(cosine: float) -> float:
    return min(max((cosine - _UNRELATED_COSINE) / (_CERTAIN_COSINE - _UNRELATED_COSINE), 0.0), 1.0)
